package dev.millrace.serving;

import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.host.Limits;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Metrics;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * The models of a service. It watches their folders for new versions, and shares the processors
 * among their calls. A process needs only one.
 *
 * {@snippet :
 * try (var models = ModelRepository.create()) {
 *   ServedModel churn = models.watch("churn", Path.of("models/churn"));
 *   Tensor score = churn.call(features);
 * }
 * }
 */
public final class ModelRepository implements AutoCloseable {
  /** Sets the limits of a repository. */
  public static final class Builder {
    /** Each running call needs room for its intermediate tensors. */
    private static final long HEAP_PER_RUNNING_CALL = 128 << 20;

    private int concurrency =
        Math.clamp(
            Limits.HEAP_BYTES / HEAP_PER_RUNNING_CALL,
            1,
            Runtime.getRuntime().availableProcessors());
    private boolean isStrict;
    private Duration maxWait = Duration.ofSeconds(5);
    private int maxQueuedCalls = 10_000;
    private long maxQueuedBytes = Limits.HEAP_BYTES / 8;
    private Duration pollInterval = Duration.ofSeconds(1);
    private MeterRegistry registry = Metrics.globalRegistry;

    private Builder() {}

    /**
     * Limits the calls or batches that run at once. The default is one for each processor, and at
     * most one for each 128 MiB of heap. Only under that default, calls of a few microseconds do
     * not count: their callers run them at once.
     */
    @CanIgnoreReturnValue
    public Builder concurrency(int count) {
      require(count >= 1, "At least 1 call must be able to run, not %d.", count);
      concurrency = count;
      isStrict = true;
      return this;
    }

    /**
     * Refuses a call that would wait longer than this, judged by the time that earlier calls took.
     * While calls keep being refused, the limit is a tenth of it, so that those that get in are
     * answered quickly. The default is 5 seconds.
     */
    @CanIgnoreReturnValue
    public Builder maxWait(Duration time) {
      require(time.isPositive(), "The longest wait must be positive, not %s.", time);
      maxWait = time;
      return this;
    }

    /** Limits the calls that wait for one signature of one version. The default is 10,000. */
    @CanIgnoreReturnValue
    public Builder maxQueuedCalls(int count) {
      require(count >= 0, "A queue cannot hold %d calls.", count);
      maxQueuedCalls = count;
      return this;
    }

    /**
     * Limits the size of the inputs of all waiting calls. The first call that waits for a signature
     * is exempt, so that a busy model cannot lock the others out. The default is an eighth of the
     * heap.
     */
    @CanIgnoreReturnValue
    public Builder maxQueuedBytes(long bytes) {
      require(bytes >= 0, "A queue cannot hold %d bytes.", bytes);
      maxQueuedBytes = bytes;
      return this;
    }

    /**
     * Sets the time between two looks at the models' folders. With zero, only {@link #refresh}
     * looks. The default is 1 second.
     */
    @CanIgnoreReturnValue
    public Builder pollInterval(Duration time) {
      require(!time.isNegative(), "The time between polls cannot be %s.", time);
      pollInterval = time;
      return this;
    }

    /** Sets where the metrics go. The default is Micrometer's global registry. */
    @CanIgnoreReturnValue
    public Builder metrics(MeterRegistry meters) {
      registry = meters;
      return this;
    }

    /** Creates the repository, with no model yet. */
    public ModelRepository build() {
      return new ModelRepository(this);
    }
  }

  private final ConcurrentNavigableMap<String, VersionWatcher> watchers =
      new ConcurrentSkipListMap<>();
  private final Scheduler scheduler;
  private final MeterRegistry registry;
  private final ScheduledExecutorService poller =
      Executors.newSingleThreadScheduledExecutor(Scheduler.daemons("millrace-repository-"));

  private ModelRepository(Builder settings) {
    var limits =
        new QueueLimits(
            settings.concurrency,
            settings.isStrict,
            settings.maxQueuedCalls,
            settings.maxQueuedBytes,
            TimeUnit.NANOSECONDS.convert(settings.maxWait));
    scheduler = new Scheduler(limits);
    registry = settings.registry;
    long interval = TimeUnit.NANOSECONDS.convert(settings.pollInterval);
    if (interval > 0) {
      var _ = poller.scheduleWithFixedDelay(this::poll, interval, interval, TimeUnit.NANOSECONDS);
    }
  }

  /** Creates a repository with the default limits. */
  public static ModelRepository create() {
    return builder().build();
  }

  /** Starts a repository with other limits. */
  public static Builder builder() {
    return new Builder();
  }

  /** Like {@link #watch(ModelSource)}, with the defaults of {@link ModelSource#of}. */
  @CanIgnoreReturnValue
  public ServedModel watch(String name, Path base) {
    return watch(ModelSource.of(name, base));
  }

  /**
   * Loads and warms up a model, and from then on its new versions. If a model of that name is here
   * already, this changes its source, and its calls go on without a gap.
   *
   * @throws MillraceException if the source has no version that can be loaded; nothing has changed
   *     then
   */
  @CanIgnoreReturnValue
  public synchronized ServedModel watch(ModelSource source) {
    VersionWatcher known = watchers.get(source.name());
    ModelSource before = known == null ? null : known.source();
    VersionWatcher watcher = put(source);
    MillraceException problem = watcher.problem();
    if (problem == null) {
      return new ServedModel(watcher, scheduler);
    }
    if (before == null) {
      remove(source.name());
    } else {
      watcher.change(before);
    }
    throw problem;
  }

  /**
   * Like {@link #watch(ModelSource)}, but accepts a source that has no good version yet. Calls fail
   * with UNAVAILABLE until one appears.
   */
  @CanIgnoreReturnValue
  public synchronized ServedModel watchEvenIfEmpty(ModelSource source) {
    return new ServedModel(put(source), scheduler);
  }

  private VersionWatcher put(ModelSource source) {
    scheduler.requireOpen();
    VersionWatcher watcher =
        watchers.computeIfAbsent(source.name(), _ -> new VersionWatcher(source, registry));
    watcher.change(source);
    return watcher;
  }

  /** Stops serving a model, if it is here. The calls that it has taken are finished. */
  public synchronized void remove(String name) {
    VersionWatcher watcher = watchers.remove(name);
    if (watcher != null) {
      watcher.close();
    }
  }

  /**
   * Returns a model by its name.
   *
   * @throws MillraceException with NOT_FOUND, listing the models that there are
   */
  public ServedModel model(String name) {
    VersionWatcher watcher = watchers.get(name);
    if (watcher == null) {
      throw StatusCode.NOT_FOUND.error(
          "There is no model '%s'. The models are %s.", name, watchers.keySet());
    }
    return new ServedModel(watcher, scheduler);
  }

  /** Returns the models, sorted by name. */
  public List<ServedModel> models() {
    return watchers.values().stream().map(watcher -> new ServedModel(watcher, scheduler)).toList();
  }

  /** Looks at every model's folder now, and returns once what is new there has been tried. */
  public void refresh() {
    watchers.values().forEach(VersionWatcher::refresh);
  }

  private void poll() {
    watchers.values().forEach(VersionWatcher::poll);
  }

  /**
   * Refuses new calls with UNAVAILABLE, waits for those that have been taken, and lets the models
   * go. If this thread is interrupted meanwhile, the remaining calls end with CANCELLED.
   */
  @Override
  public void close() {
    poller.shutdownNow();
    scheduler.close();
    watchers.keySet().forEach(this::remove);
  }
}
