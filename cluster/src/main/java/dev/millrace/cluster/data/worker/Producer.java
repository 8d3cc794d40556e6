package dev.millrace.cluster.data.worker;

import dev.millrace.cluster.data.DataWorkerMethods;
import dev.millrace.cluster.data.DispatcherLink;
import dev.millrace.cluster.data.DispatcherMethods;
import dev.millrace.cluster.data.Events;
import dev.millrace.cluster.data.Retries;
import dev.millrace.cluster.rpc.Address;
import dev.millrace.cluster.rpc.Listener;
import dev.millrace.cluster.rpc.Service;
import dev.millrace.cluster.rpc.Transport;
import dev.millrace.proto.service.GetSnapshotTaskProgressesResponse;
import dev.millrace.proto.service.GetVersionRequest;
import dev.millrace.proto.service.GetWorkerTasksResponse;
import dev.millrace.proto.service.ProcessTaskRequest;
import dev.millrace.proto.service.ProcessTaskResponse;
import dev.millrace.proto.service.WorkerHeartbeatRequest;
import dev.millrace.proto.service.WorkerHeartbeatResponse;
import dev.millrace.proto.service.WorkerUpdateRequest;
import dev.millrace.runtime.EngineOptions;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Serves {@code tensorflow.data.WorkerService}, and gets its work by heartbeats. */
public final class Producer implements AutoCloseable {
  /** The longest that a chunk stays open, unless told otherwise. */
  public static final int DEFAULT_COMMIT_SECONDS = 5;

  private static final int HEARTBEAT_MILLIS = 500;
  private static final int STOP_SECONDS = 5;

  private final long uid = DispatcherLink.newRequestId();
  private final Cancellation life = new Cancellation();
  private final Semaphore news = new Semaphore(0);
  private final Assignments assignments = new Assignments();
  private final CompletableFuture<Setting> started = new CompletableFuture<>();
  private final DispatcherLink dispatcher;
  private final Listener listener;
  private final Setting setting;
  private boolean isVersionKnown;
  private boolean isInTouch = true;
  private volatile boolean isDispatcherOurs;

  /**
   * Starts listening, and registers with the dispatcher if that can be reached. If not, it goes on
   * trying.
   *
   * @param advertised where others reach the worker, or null for where it listens
   */
  public Producer(
      Address address,
      @Nullable Address advertised,
      String dispatcherAddress,
      Transport transport,
      EngineOptions engine,
      Duration commitInterval) {
    dispatcher = new DispatcherLink(dispatcherAddress, transport, ChronoUnit.FOREVER.getDuration());
    Listener opened = null;
    try {
      listener = opened = new Listener(address, transport, List.of(service()));
      Address known = advertised != null ? advertised : reachable(listener.address());
      setting = new Setting(known.toString(), dispatcher, engine, commitInterval, news::release);
      started.complete(setting);
      beat(true);
    } catch (RuntimeException e) {
      if (opened != null) {
        opened.close();
      }
      dispatcher.close();
      throw e;
    }
    Thread.ofPlatform().daemon().name("millrace-heartbeat").start(this::keepBeating);
  }

  /** Nobody can dial the address that stands for all of a machine's. */
  private static Address reachable(Address address) {
    try {
      return InetAddress.getAllByName(address.host())[0].isAnyLocalAddress()
          ? new Address(InetAddress.getLocalHost().getHostName(), address.port())
          : address;
    } catch (UnknownHostException e) {
      throw StatusCode.FAILED_PRECONDITION.error(
          e, "This machine's name is unknown. Say where others reach the worker with --advertise.");
    }
  }

  private Service service() {
    return new Service()
        .addImmediate(DataWorkerMethods.PROCESS_TASK, this::processTask)
        .add(
            DataWorkerMethods.GET_ELEMENT,
            (request, _) -> assignments.element(request.getTaskId(), request.getMaxMore()))
        .addImmediate(DataWorkerMethods.GET_WORKER_TASKS, _ -> describeTasks())
        .addImmediate(
            DataWorkerMethods.GET_SNAPSHOT_TASK_PROGRESSES,
            _ ->
                GetSnapshotTaskProgressesResponse.newBuilder()
                    .addAllSnapshotTaskProgresses(assignments.progress())
                    .build());
  }

  private ProcessTaskResponse processTask(ProcessTaskRequest request) {
    if (request.hasTask() && started.isDone()) {
      assignments.offer(request.getTask(), started.join());
    } else {
      news.release();
    }
    return ProcessTaskResponse.getDefaultInstance();
  }

  private GetWorkerTasksResponse describeTasks() {
    var response = GetWorkerTasksResponse.newBuilder();
    for (ReadTask task : assignments.tasks()) {
      response
          .addTasksBuilder()
          .setWorkerAddress(task.definition().getWorkerAddress())
          .setTaskId(task.definition().getTaskId())
          .setIterationId(task.definition().getIterationId());
    }
    return response.build();
  }

  private void keepBeating() {
    try {
      while (!life.isCancelled()) {
        var _ = news.tryAcquire(HEARTBEAT_MILLIS, TimeUnit.MILLISECONDS);
        var _ = news.drainPermits();
        try {
          beat(false);
        } catch (OutOfMemoryError _) {
          // The pipeline that is to blame fails as well, and a later heartbeat must report that.
        }
      }
    } catch (InterruptedException _) {
      // Nothing else knows this thread.
    }
  }

  private void beat(boolean isFirst) {
    try {
      if (!isVersionKnown) {
        dispatcher.check(
            dispatcher.callOnce(
                DispatcherMethods.GET_VERSION, GetVersionRequest.getDefaultInstance(), life));
        isVersionKnown = true;
      }
      reportFinishedTasks();
      WorkerHeartbeatResponse orders =
          dispatcher.callOnce(DispatcherMethods.WORKER_HEARTBEAT, heartbeat().build(), life);
      isDispatcherOurs = orders.getIsMillrace();
      assignments.follow(orders, setting);
      isInTouch = true;
    } catch (MillraceException e) {
      if (isFirst && !Retries.isOutage(e)) {
        throw e;
      }
      if (isInTouch && !life.isCancelled()) {
        Events.warning("The worker at %s keeps trying. %s", setting.address(), e.getMessage());
      }
      isInTouch = false;
    }
  }

  private void reportFinishedTasks() {
    var update = WorkerUpdateRequest.newBuilder().setWorkerAddress(setting.address());
    for (ReadTask task : assignments.tasks()) {
      if (task.isFinished()) {
        update.addUpdatesBuilder().setTaskId(task.definition().getTaskId()).setCompleted(true);
      }
    }
    try {
      if (update.getUpdatesCount() > 0) {
        dispatcher.callOnce(DispatcherMethods.WORKER_UPDATE, update.build(), life);
      }
    } catch (MillraceException e) {
      // The heartbeat must follow all the same. A task is reported until it is taken away.
      Events.detail("%s", e.getMessage());
    }
  }

  private WorkerHeartbeatRequest.Builder heartbeat() {
    WorkerHeartbeatRequest.Builder request =
        WorkerHeartbeatRequest.newBuilder()
            .setWorkerAddress(setting.address())
            .setWorkerUid(uid)
            .setIsMillrace(true);
    request.addTransferServersBuilder().setProtocol("grpc").setAddress(setting.address());
    assignments.tasks().forEach(task -> request.addCurrentTasks(task.definition().getTaskId()));
    assignments
        .progress()
        .forEach(
            each -> request.putSnapshotTaskProgress(each.getSnapshotTask().getBasePath(), each));
    return request;
  }

  public Listener listener() {
    return listener;
  }

  /** Returns the address by which the dispatcher and readers know the worker. */
  public String address() {
    return setting.address();
  }

  /** Stops, and tells the dispatcher, so that others take over without waiting. */
  @Override
  public synchronized void close() {
    if (life.isCancelled()) {
      return;
    }
    life.cancel();
    news.release();
    listener.close();
    var _ =
        assignments
            .close()
            .thenApply(_ -> true)
            .completeOnTimeout(false, STOP_SECONDS, TimeUnit.SECONDS)
            .join();
    // TensorFlow's dispatcher would take this for a request for work.
    if (isDispatcherOurs) {
      dispatcher.notifyOf(
          DispatcherMethods.WORKER_HEARTBEAT, heartbeat().setIsLeaving(true).build());
    }
    dispatcher.close();
  }
}
