package dev.millrace.cluster.data.worker;

import dev.millrace.cluster.rpc.Payload;
import dev.millrace.proto.service.SnapshotTaskDef;
import dev.millrace.proto.service.SnapshotTaskProgress;
import dev.millrace.proto.service.TaskDef;
import dev.millrace.proto.service.WorkerHeartbeatResponse;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.concurrent.CompletableFuture;

/** The tasks and streams that the dispatcher has given to a worker. */
final class Assignments {
  private static final int ENDED_TASKS_KEPT = 10_000;

  private final Map<Long, ReadTask> tasks = new HashMap<>();
  private final SequencedSet<Long> endedTasks = new LinkedHashSet<>();
  private final List<StreamJob> streams = new ArrayList<>();
  private final List<StreamJob> stopping = new ArrayList<>();
  private boolean isClosed;

  /** Adds a task that was sent between heartbeats, and so may come late. */
  synchronized void offer(TaskDef task, Setting setting) {
    if (!isClosed && !endedTasks.contains(task.getTaskId())) {
      tasks.putIfAbsent(task.getTaskId(), new ReadTask(task, setting));
    }
  }

  /** Starts and stops work as the answer to a heartbeat says. */
  synchronized void follow(WorkerHeartbeatResponse orders, Setting setting) {
    if (isClosed) {
      return;
    }
    for (TaskDef task : orders.getNewTasksList()) {
      endedTasks.remove(task.getTaskId());
      offer(task, setting);
    }
    orders.getTasksToDeleteList().forEach(this::endTask);
    keepStreams(orders.getSnapshotTasksList());
    for (SnapshotTaskDef task : orders.getSnapshotTasksList()) {
      if (streams.stream().noneMatch(job -> job.isFor(task))) {
        streams.add(new StreamJob(task, setting, stopping));
      }
    }
  }

  private void endTask(long id) {
    ReadTask task = tasks.remove(id);
    if (task != null) {
      task.cancel();
      endedTasks.add(id);
      if (endedTasks.size() > ENDED_TASKS_KEPT) {
        endedTasks.removeFirst();
      }
    }
  }

  private void keepStreams(List<SnapshotTaskDef> wanted) {
    for (StreamJob job : List.copyOf(streams)) {
      if (wanted.stream().noneMatch(job::isFor)) {
        job.cancel();
        streams.remove(job);
        stopping.add(job);
      }
    }
    stopping.removeIf(job -> job.ended().isDone());
  }

  CompletableFuture<Payload> element(long taskId, int maxMore) {
    ReadTask task;
    synchronized (this) {
      task = tasks.get(taskId);
      if (task == null && endedTasks.contains(taskId)) {
        return CompletableFuture.completedFuture(ReadTask.END);
      }
    }
    if (task == null) {
      throw StatusCode.UNAVAILABLE.error("The worker has not been given task %d yet.", taskId);
    }
    return task.next(maxMore);
  }

  synchronized List<ReadTask> tasks() {
    return List.copyOf(tasks.values());
  }

  synchronized List<SnapshotTaskProgress> progress() {
    return streams.stream().map(StreamJob::progress).toList();
  }

  /** Stops all work, and returns a future that completes when no stream is being written. */
  synchronized CompletableFuture<?> close() {
    isClosed = true;
    tasks.values().forEach(ReadTask::cancel);
    tasks.clear();
    keepStreams(List.of());
    return CompletableFuture.allOf(
        stopping.stream().map(StreamJob::ended).toArray(CompletableFuture<?>[]::new));
  }
}
