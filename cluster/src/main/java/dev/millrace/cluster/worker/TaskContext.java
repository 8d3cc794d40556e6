package dev.millrace.cluster.worker;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.cluster.wire.WireTensors;
import dev.millrace.format.ShapeProtos;
import dev.millrace.kernel.Rendezvous;
import dev.millrace.proto.cluster.CreateContextRequest;
import dev.millrace.proto.cluster.RemoteTensorHandle;
import dev.millrace.proto.cluster.UpdateContextRequest;
import dev.millrace.runtime.CpuDevice;
import dev.millrace.runtime.Engine;
import dev.millrace.runtime.EngineOptions;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What one task holds for one client: its tensors, its functions and its view of the cluster. */
public final class TaskContext {
  private final Task task;
  private final long id;
  private final long keepAliveNanos;
  private final WireTensors tensors;
  private final Engine engine;
  private final RegisteredFunctions functions;
  private final Operations operations;
  private final Map<Stored.Id, Stored> handles = new ConcurrentHashMap<>();
  private final Set<Long> steps = ConcurrentHashMap.newKeySet();
  private final Cancellation lifetime = new Cancellation();
  private final AtomicInteger running = new AtomicInteger();
  private volatile ClusterView view;
  private volatile long viewId;
  private volatile long lastHeard = System.nanoTime();

  TaskContext(
      Task task,
      CreateContextRequest request,
      EngineOptions options,
      List<CpuDevice> devices,
      WireTensors tensors) {
    this.task = task;
    this.id = request.getContextId();
    this.keepAliveNanos = TimeUnit.SECONDS.toNanos(request.getKeepAliveSecs());
    this.tensors = tensors;
    this.view =
        new ClusterView(task, request.getServerDef(), request.getClusterDeviceAttributesList());
    this.viewId = request.getContextViewId();
    this.engine =
        new Engine(
            options,
            devices,
            new StepRendezvous(this, id),
            new ClusterCollectives(task, this::view));
    this.functions = new RegisteredFunctions(options.kernels());
    this.operations = new Operations(this);
    steps.add(id);
  }

  public Task task() {
    return task;
  }

  public long id() {
    return id;
  }

  public long viewId() {
    return viewId;
  }

  public ClusterView view() {
    return view;
  }

  /** Returns the engine, whose sends, receives and collectives reach the whole cluster. */
  public Engine engine() {
    return engine;
  }

  public WireTensors tensors() {
    return tensors;
  }

  public RegisteredFunctions functions() {
    return functions;
  }

  Operations operations() {
    return operations;
  }

  /** Moves on to the next view. A request without devices leaves the cluster as it is. */
  public synchronized void update(UpdateContextRequest request) {
    require(
        request.getContextViewId() == viewId + 1,
        "%s has view %d of the cluster, so it cannot move on to view %d.",
        task.name(),
        viewId,
        request.getContextViewId());
    if (request.getClusterDeviceAttributesCount() > 0) {
      var next =
          new ClusterView(task, request.getServerDef(), request.getClusterDeviceAttributesList());
      view.handOver(next);
      view = next;
    }
    viewId++;
    task.groups().local().reopenGroups();
  }

  public void put(Stored.Id handle, Stored value) {
    handles.put(handle, value);
  }

  public @Nullable Stored find(Stored.Id handle) {
    return handles.get(handle);
  }

  /** Returns what a handle names, which may be on another task. */
  public Stored resolve(RemoteTensorHandle handle) {
    Stored known = handles.get(Stored.Id.of(handle));
    if (known != null) {
      return known;
    }
    String device = handle.getDevice().isEmpty() ? handle.getOpDevice() : handle.getDevice();
    if (device.isEmpty() || task.owns(device)) {
      throw missing(Stored.Id.of(handle));
    }
    return new Stored.Remote(
        Stored.Id.of(handle), device, ShapeProtos.dtype(handle.getDtypeValue()), Shape.unknown());
  }

  /** Forgets a tensor, which must be here. */
  public void release(Stored.Id handle) {
    if (handles.remove(handle) == null) {
      throw missing(handle);
    }
  }

  private MillraceException missing(Stored.Id handle) {
    return invalid(
        "%s has no output %d of op %d: that op failed or never ran here, or the handle was released.",
        task.name(), handle.output(), handle.op());
  }

  /**
   * Returns the rendezvous of one run of a partitioned function, which lasts until {@link
   * #endStep}.
   */
  public Rendezvous beginStep(long step) {
    steps.add(step);
    return new StepRendezvous(this, step);
  }

  /** Drops what was sent in a step and never fetched, and fails those who still wait. */
  public void endStep(long step) {
    steps.remove(step);
    task.transfers()
        .abort(
            transfer -> transfer.step() == step,
            () -> StatusCode.ABORTED.error("Step %d has ended on %s.", step, task.name()));
  }

  /**
   * Does work on another thread. Closing the context cancels {@code scope}; expiry waits for it.
   */
  <T> CompletableFuture<T> submit(Cancellation scope, Supplier<T> work) {
    return CompletableFuture.supplyAsync(
        () -> {
          running.incrementAndGet();
          try (var _ = lifetime.onCancel(() -> scope.cancel(lifetime.reason().orElseThrow()))) {
            lifetime.throwIfCancelled();
            return work.get();
          } finally {
            touch();
            running.decrementAndGet();
          }
        },
        task.threads());
  }

  int tensorCount() {
    return handles.size();
  }

  int callCount() {
    return running.get();
  }

  void touch() {
    lastHeard = System.nanoTime();
  }

  boolean hasExpired() {
    return keepAliveNanos > 0
        && running.get() == 0
        && System.nanoTime() - lastHeard > keepAliveNanos;
  }

  void close() {
    lifetime.cancel(StatusCode.ABORTED.error("The context has been closed on %s.", task.name()));
    steps.forEach(this::endStep);
    handles.clear();
    view.close();
  }
}
