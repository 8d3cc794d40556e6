package dev.millrace.cluster.worker;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.cluster.rpc.Address;
import dev.millrace.cluster.rpc.Listener;
import dev.millrace.cluster.rpc.Transport;
import dev.millrace.cluster.wire.WireTensors;
import dev.millrace.graph.DeviceName;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Rendezvous;
import dev.millrace.proto.cluster.CreateContextRequest;
import dev.millrace.proto.cluster.DeviceAttributes;
import dev.millrace.runtime.CpuDevice;
import dev.millrace.runtime.EngineOptions;
import dev.millrace.runtime.Mailbox;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One task: its devices, the contexts of its clients, and what it holds for other tasks to fetch.
 */
public final class Task implements AutoCloseable {
  /** How many contexts a task holds at most, unless told otherwise. */
  public static final int DEFAULT_MAX_CONTEXTS = 1024;

  private static final long REPORTED_MEMORY = 256 << 20;

  /** One edge in one run of a function, or with the context's id for a step, one eager copy. */
  record Transfer(long step, Rendezvous.Key key) {}

  private final DeviceName name;
  private final EngineOptions options;
  private final Transport transport;
  private final int maxContexts;
  private final List<CpuDevice> devices;
  private final boolean ownsDevices;
  private final WireTensors sharedTensors;
  private final List<DeviceAttributes> attributes;
  private final Mailbox<Transfer, Optional<Sent>> transfers = new Mailbox<>();
  private final TaskGroups groups = new TaskGroups();
  private final Map<Long, TaskContext> contexts = new ConcurrentHashMap<>();

  /**
   * Ops are not run on virtual threads, which a few long computations would keep from all others.
   */
  private final ExecutorService threads =
      Executors.newCachedThreadPool(Thread.ofPlatform().daemon().name("millrace-op-", 0).factory());

  private final Thread reaper;

  /** A tensor that was sent, and how its context writes resource handles. */
  record Sent(HostTensor value, WireTensors codec) {}

  /** Creates a task with as many new devices as {@code options} says. */
  public Task(String job, int index, EngineOptions options, Transport transport, int maxContexts) {
    this(job, index, options, transport, maxContexts, List.of());
  }

  /** Creates a task on devices that bear its name and outlive it, or with none given, new ones. */
  public Task(
      String job,
      int index,
      EngineOptions options,
      Transport transport,
      int maxContexts,
      List<CpuDevice> borrowed) {
    require(
        job.matches("[a-zA-Z]\\w*"),
        "'%s' cannot name a job: use a letter, and then letters, digits and underscores.",
        job);
    require(index >= 0, "A task's index cannot be negative, but is %d.", index);
    require(maxContexts > 0, "The limit on contexts must be positive, but is %d.", maxContexts);
    this.name = new DeviceName(job, 0, index, null, null);
    // Clients have checked placements, and function bodies may still name devices of other types.
    this.options = options.withSoftPlacement(true);
    this.transport = transport;
    this.maxContexts = maxContexts;
    this.ownsDevices = borrowed.isEmpty();
    this.devices = ownsDevices ? newDevices(name, options) : borrowed;
    this.sharedTensors = new WireTensors(devices);
    this.attributes = devices.stream().map(Task::describe).toList();
    this.reaper = Thread.ofVirtual().name("millrace-keep-alive").start(this::expireContexts);
  }

  private static List<CpuDevice> newDevices(DeviceName task, EngineOptions options) {
    return IntStream.range(0, options.cpuDevices())
        .mapToObj(i ->
            CpuDevice.of(
                Objects.requireNonNull(task.job()), Objects.requireNonNull(task.task()), i))
        .toList();
  }

  private static DeviceAttributes describe(CpuDevice device) {
    return DeviceAttributes.newBuilder()
        .setName(device.name().toString())
        .setDeviceType("CPU")
        .setMemoryLimit(REPORTED_MEMORY)
        .setIncarnation(UUID.randomUUID().getLeastSignificantBits())
        .setXlaGlobalId(-1)
        .build();
  }

  /** Starts serving on an address. If that fails, the task is closed. */
  public Listener listen(Address address) {
    try {
      return new Listener(
          address,
          transport,
          List.of(new EagerService(this).service(), new WorkerService(this).service()));
    } catch (MillraceException e) {
      close();
      throw e;
    }
  }

  public DeviceName name() {
    return name;
  }

  /** Returns the devices, with the resources that contexts share unless they are isolated. */
  public List<CpuDevice> devices() {
    return devices;
  }

  public List<DeviceAttributes> attributes() {
    return attributes;
  }

  /** Tells whether this full name is that of one of the task's devices. */
  public boolean owns(String device) {
    return attributesOf(device) != null;
  }

  @Nullable DeviceAttributes attributesOf(String device) {
    for (DeviceAttributes own : attributes) {
      if (own.getName().equals(device)) {
        return own;
      }
    }
    return null;
  }

  /** Throws unless a peer means one of this task's devices, and not its predecessor. */
  void checkIncarnation(String device, long incarnation) {
    DeviceAttributes own = attributesOf(device);
    if (own == null) {
      throw invalid(
          "%s was asked for a tensor of '%s', which is not one of its devices.", name, device);
    }
    if (own.getIncarnation() != incarnation) {
      throw StatusCode.ABORTED.error(
          "%s has been restarted since the caller learned of it. Update the cluster.", device);
    }
  }

  /** Creates a context, in place of any with the same id that is not newer. */
  public synchronized TaskContext createContext(CreateContextRequest request) {
    TaskContext old = contexts.get(request.getContextId());
    if (old == null && contexts.size() >= maxContexts) {
      throw StatusCode.RESOURCE_EXHAUSTED.error(
          "%s already holds its limit of %d client contexts. See --max-contexts.",
          name, maxContexts);
    }
    require(
        old == null || old.viewId() <= request.getContextViewId(),
        "%s has a newer view of this context already.",
        name);
    boolean isIsolated = request.getServerDef().getDefaultSessionConfig().getIsolateSessionState();
    List<CpuDevice> own = isIsolated ? newDevices(name, options) : devices;
    var context =
        new TaskContext(
            this, request, options, own, isIsolated ? new WireTensors(own) : sharedTensors);
    if (old != null) {
      closeContext(old);
    }
    contexts.put(context.id(), context);
    groups.local().reopenGroups();
    return context;
  }

  /** Returns a context, and counts that as a sign of life from its client; or throws ABORTED. */
  public TaskContext context(long id) {
    TaskContext context = contexts.get(id);
    if (context == null) {
      throw StatusCode.ABORTED.error(
          "%s has no context %s: the task was restarted, or the context was closed or has expired.",
          name, Long.toUnsignedString(id));
    }
    context.touch();
    return context;
  }

  /** Closes a context, unless the client means an older view of it, or it is gone already. */
  public void closeContext(long id, long viewId) {
    TaskContext context = contexts.get(id);
    if (context != null && context.viewId() <= viewId) {
      closeContext(context);
    }
  }

  private void closeContext(TaskContext context) {
    if (contexts.remove(context.id(), context)) {
      context.close();
    }
  }

  private void expireContexts() {
    try {
      while (true) {
        Thread.sleep(Duration.ofMillis(500));
        contexts.values().stream().filter(TaskContext::hasExpired).forEach(this::closeContext);
      }
    } catch (InterruptedException _) {
      // The task has been closed.
    }
  }

  /** What a task holds and does for its clients at one moment. */
  public record Load(int contexts, int tensors, int calls) {}

  public Load load() {
    List<TaskContext> open = List.copyOf(contexts.values());
    return new Load(
        open.size(),
        open.stream().mapToInt(TaskContext::tensorCount).sum(),
        open.stream().mapToInt(TaskContext::callCount).sum());
  }

  Mailbox<Transfer, Optional<Sent>> transfers() {
    return transfers;
  }

  TaskGroups groups() {
    return groups;
  }

  Transport transport() {
    return transport;
  }

  /** Returns the threads for work that computes or waits. */
  public ExecutorService threads() {
    return threads;
  }

  /** Cancels all work, and destroys the shared resources. */
  @Override
  public void close() {
    reaper.interrupt();
    contexts.values().forEach(this::closeContext);
    if (ownsDevices) {
      devices.forEach(device -> device.resources().clear());
    }
    threads.shutdown();
  }
}
