package dev.millrace.cluster.data.client;

import dev.millrace.cluster.data.DataWorkerMethods;
import dev.millrace.cluster.data.DispatcherLink;
import dev.millrace.cluster.data.DispatcherMethods;
import dev.millrace.cluster.data.Events;
import dev.millrace.cluster.data.Retries;
import dev.millrace.cluster.rpc.Address;
import dev.millrace.cluster.rpc.Peer;
import dev.millrace.cluster.rpc.Transport;
import dev.millrace.host.Waiting;
import dev.millrace.proto.service.ClientHeartbeatRequest;
import dev.millrace.proto.service.ClientHeartbeatResponse;
import dev.millrace.proto.service.DataTransferServerInfo;
import dev.millrace.proto.service.GetElementRequest;
import dev.millrace.proto.service.GetElementResponse;
import dev.millrace.proto.service.GetOrCreateIterationRequest;
import dev.millrace.proto.service.GetOrCreateJobRequest;
import dev.millrace.proto.service.ReleaseIterationClientRequest;
import dev.millrace.proto.service.TaskInfo;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One reader's pass over a job. A virtual thread follows the dispatcher's list of tasks, and one
 * for each task stays one answer ahead of the reader.
 */
final class JobPass {
  private static final int HEARTBEAT_MILLIS = 1000;
  private static final int MAX_MORE = 255;
  private static final int QUIET_FAILURES = 15;

  private record Delivery(long task, GetElementResponse answer) {}

  private final DispatcherLink dispatcher;
  private final Transport transport;
  private final GetOrCreateJobRequest job;
  private final long repetition;
  private final Cancellation scope = new Cancellation();
  private final Semaphore news = new Semaphore(0);
  private final Deque<Delivery> deliveries = new ArrayDeque<>();
  private final Set<Long> started = new HashSet<>();
  private volatile Set<Long> listed = Set.of();
  private @Nullable Thread follower;
  private int fetching;
  private boolean isFinished;

  JobPass(
      DispatcherLink dispatcher, Transport transport, GetOrCreateJobRequest job, long repetition) {
    this.dispatcher = dispatcher;
    this.transport = transport;
    this.job = job;
    this.repetition = repetition;
  }

  /** Waits for a worker's answer, and returns null when the pass is over. */
  synchronized @Nullable GetElementResponse next() {
    if (follower == null && !scope.isCancelled()) {
      follower = start(this::follow);
    }
    try {
      while (deliveries.isEmpty()) {
        if (isFinished && fetching == 0 && !scope.isCancelled()) {
          return null;
        }
        scope.throwIfCancelled();
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw StatusCode.CANCELLED.error(e, "The thread was interrupted waiting for an element.");
    }
    notifyAll();
    return deliveries.remove().answer;
  }

  @FunctionalInterface
  private interface Work {
    void run() throws InterruptedException;
  }

  private Thread start(Work work) {
    return Thread.ofVirtual()
        .name("millrace-service-reader")
        .start(() -> {
          try {
            work.run();
          } catch (InterruptedException | RuntimeException | Error e) {
            cancel(Waiting.failure(e));
          }
        });
  }

  private void follow() throws InterruptedException {
    long jobId = dispatcher.call(DispatcherMethods.GET_OR_CREATE_JOB, job, scope).getJobId();
    var iteration =
        GetOrCreateIterationRequest.newBuilder().setJobId(jobId).setRepetition(repetition).build();
    long client =
        dispatcher
            .call(DispatcherMethods.GET_OR_CREATE_ITERATION, iteration, scope)
            .getIterationClientId();
    try {
      var heartbeat = ClientHeartbeatRequest.newBuilder().setIterationClientId(client).build();
      // The end of a task may be that of the pass, so heartbeats are quick for a while after it.
      long millis = 50;
      while (update(dispatcher.call(DispatcherMethods.CLIENT_HEARTBEAT, heartbeat, scope))) {
        boolean hasNews = news.tryAcquire(millis, TimeUnit.MILLISECONDS);
        millis = hasNews ? 2 : Math.min(2 * millis, HEARTBEAT_MILLIS);
      }
    } finally {
      dispatcher.notifyOf(
          DispatcherMethods.RELEASE_ITERATION_CLIENT,
          ReleaseIterationClientRequest.newBuilder().setIterationClientId(client).build());
    }
  }

  /** Starts on the tasks that are new, and returns whether the pass goes on. */
  private synchronized boolean update(ClientHeartbeatResponse answer) {
    isFinished = answer.getIterationFinished();
    listed =
        isFinished
            ? Set.of()
            : answer.getTaskInfoList().stream()
                .map(TaskInfo::getTaskId)
                .collect(Collectors.toSet());
    for (TaskInfo task : answer.getTaskInfoList()) {
      if (!isFinished && started.add(task.getTaskId())) {
        fetching++;
        var _ = start(() -> fetch(task));
      }
    }
    notifyAll();
    return !isFinished;
  }

  /** A call that is under way is never given up, since its answer may hold elements. */
  private void fetch(TaskInfo task) throws InterruptedException {
    long id = task.getTaskId();
    // The readers of a shared job take one element at a time, so that none hoards.
    GetElementRequest request =
        GetElementRequest.newBuilder()
            .setTaskId(id)
            .setMaxMore(job.hasJobName() ? 0 : MAX_MORE)
            .build();
    try (var worker = new Peer("The data worker", address(task), transport)) {
      for (GetElementResponse answer;
          (answer = ask(worker, request)) != null && !answer.getEndOfSequence(); ) {
        deliver(new Delivery(id, answer));
      }
    }
    synchronized (this) {
      fetching--;
      notifyAll();
    }
    news.release();
  }

  private static Address address(TaskInfo task) {
    return Address.parse(
        task.getTransferServersList().stream()
            .filter(server -> server.getProtocol().equals("grpc"))
            .map(DataTransferServerInfo::getAddress)
            .findFirst()
            .orElse(task.getWorkerAddress()));
  }

  /** Calls until the worker answers, or returns null once the dispatcher has given up on it. */
  private @Nullable GetElementResponse ask(Peer worker, GetElementRequest request) {
    var retries = new Retries(HEARTBEAT_MILLIS);
    for (int failures = 1; listed.contains(request.getTaskId()); retries.pause(scope)) {
      try {
        GetElementResponse answer =
            Waiting.await(worker.call(DataWorkerMethods.GET_ELEMENT, request), scope);
        if (!answer.getSkipTask()) {
          return answer;
        }
      } catch (MillraceException e) {
        scope.throwIfCancelled();
        if (!Retries.isOutage(e) && e.code() != StatusCode.ABORTED) {
          throw e;
        }
        if (failures++ == QUIET_FAILURES) {
          Events.warning("A reader keeps trying. %s", e.getMessage());
        }
      }
    }
    return null;
  }

  private synchronized void deliver(Delivery delivery) throws InterruptedException {
    deliveries.add(delivery);
    notifyAll();
    while (deliveries.stream().anyMatch(waiting -> waiting.task == delivery.task)) {
      scope.throwIfCancelled();
      wait();
    }
  }

  /** Ends the pass without waiting. Its reader gets what has arrived, and then this failure. */
  void cancel(MillraceException why) {
    scope.cancel(why);
    news.release();
    synchronized (this) {
      notifyAll();
    }
  }

  /** Waits until the dispatcher has been told of the end, which takes a second at most. */
  void awaitRelease() {
    Thread thread;
    synchronized (this) {
      thread = follower;
    }
    try {
      if (thread != null) {
        thread.join();
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }
}
