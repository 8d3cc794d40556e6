package dev.millrace.serving;

import static java.lang.System.Logger.Level.INFO;
import static java.lang.System.Logger.Level.WARNING;

import dev.millrace.host.Limits;
import dev.millrace.model.ModelLoader;
import dev.millrace.serving.VersionStatus.State;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One version number of a model: what is loaded under it, and when to try again if nothing is. */
final class VersionSlot {
  private static final long FIRST_RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long LAST_RETRY_NANOS = TimeUnit.MINUTES.toNanos(1);

  /** All that decides the outcome of a load. */
  private record Attempt(VersionFiles files, ModelLoader loader, Batching batching) {}

  private final long number;
  private final VersionMeters meters;
  private volatile State state = State.LOADING;
  private volatile @Nullable MillraceException failure;
  private @Nullable Version loaded;
  private @Nullable Attempt succeeded;
  private @Nullable Attempt failed;
  private long retryDelay;
  private long retryAt;

  VersionSlot(long number, VersionMeters meters) {
    this.number = number;
    this.meters = meters;
  }

  /**
   * Loads the version unless it is loaded from these very files, or has failed on them a moment
   * ago. What was loaded before stays if the load fails.
   */
  void update(ModelSource source, Path folder, @Nullable Version serving) {
    Attempt attempt = null;
    try {
      attempt = new Attempt(VersionFiles.of(folder), source.loader(), source.batching());
      if (attempt.equals(succeeded)) {
        failure = null;
      } else if (!attempt.equals(failed) || System.nanoTime() - retryAt >= 0) {
        load(source, attempt, serving);
      }
    } catch (MillraceException e) {
      fail(attempt, e);
    } catch (OutOfMemoryError e) {
      fail(attempt, Limits.outOfHeap("The model " + folder, e));
    } catch (RuntimeException | StackOverflowError | LinkageError e) {
      fail(attempt, StatusCode.INTERNAL.error(e, "Loading %s failed: %s", folder, e));
    }
  }

  private void load(ModelSource source, Attempt attempt, @Nullable Version serving) {
    state = state == State.RETIRED ? State.LOADING : state;
    long start = System.nanoTime();
    loaded = Version.load(source, number, attempt.files(), meters, serving);
    succeeded = attempt;
    failed = null;
    failure = null;
    meters.loaded(null);
    VersionWatcher.LOG.log(
        INFO,
        "Loaded %s from %s in %d ms."
            .formatted(
                meters,
                attempt.files().folder(),
                TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start)));
  }

  private void fail(@Nullable Attempt attempt, MillraceException cause) {
    boolean isRepeated = attempt != null && attempt.equals(failed);
    retryDelay = isRepeated ? Math.min(2 * retryDelay, LAST_RETRY_NANOS) : FIRST_RETRY_NANOS;
    retryAt = System.nanoTime() + retryDelay;
    failed = attempt;
    MillraceException last = failure;
    if (last == null || !last.getMessage().equals(cause.getMessage())) {
      VersionWatcher.LOG.log(
          WARNING, "Cannot load " + meters + ", and will try again: " + cause.getMessage());
    }
    failure = cause;
    state = loaded == null ? State.FAILED : state;
    meters.loaded(cause);
  }

  void retryAtOnce() {
    retryAt = System.nanoTime();
  }

  /** Is called once calls can reach what is loaded, so that the status never runs ahead of that. */
  void markAvailable() {
    state = State.AVAILABLE;
  }

  void retire() {
    if (loaded != null) {
      loaded = null;
      succeeded = null;
      failure = null;
      state = State.RETIRED;
    }
  }

  void removeMeters() {
    meters.remove();
  }

  @Nullable Version loaded() {
    return loaded;
  }

  @Nullable MillraceException failure() {
    return failure;
  }

  VersionStatus status() {
    State now = state;
    return new VersionStatus(
        number, now, Optional.ofNullable(now == State.FAILED ? failure : null));
  }
}
