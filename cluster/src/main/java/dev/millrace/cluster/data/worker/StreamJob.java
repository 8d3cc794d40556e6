package dev.millrace.cluster.data.worker;

import dev.millrace.cluster.data.Events;
import dev.millrace.cluster.data.Retries;
import dev.millrace.cluster.data.StreamFolder;
import dev.millrace.format.snapshot.DistributedSnapshot;
import dev.millrace.host.Waiting;
import dev.millrace.proto.service.SnapshotTaskDef;
import dev.millrace.proto.service.SnapshotTaskProgress;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The thread that writes one stream. After an outage, it starts again from the last commit. */
final class StreamJob {
  private static final int ATTEMPTS_PER_COMMIT = 10;

  private final SnapshotTaskDef task;
  private final Setting setting;
  private final Cancellation scope = new Cancellation();
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
  private volatile boolean isComplete;
  private volatile @Nullable MillraceException failure;

  /** Starts writing. Without a lease nothing fences earlier jobs out, so it waits for their end. */
  StreamJob(SnapshotTaskDef task, Setting setting, List<StreamJob> earlier) {
    this.task = task;
    this.setting = setting;
    List<StreamJob> rivals =
        earlier.stream()
            .filter(job -> task.getLease() == 0 && job.path().equals(task.getBasePath()))
            .toList();
    Thread.ofPlatform()
        .daemon()
        .name("millrace-stream-" + task.getStreamIndex())
        .start(() -> run(rivals));
  }

  private void run(List<StreamJob> rivals) {
    StreamFolder folder = null;
    try {
      rivals.forEach(rival -> rival.ended.join());
      folder =
          new StreamFolder(
              new DistributedSnapshot(setting.engine().files().forWriting(path())),
              task.getStreamIndex());
      write(folder);
      isComplete = true;
    } catch (RuntimeException | Error e) {
      if (!scope.isCancelled()) {
        fail(folder, Waiting.failure(e));
      }
    } finally {
      ended.complete(true);
      setting.report().run();
    }
  }

  private void write(StreamFolder folder) {
    var retries = new Retries(5000);
    for (int attempts = 1; ; attempts++) {
      var attempt = new Cancellation();
      var writer = new StreamWriter(task, folder, setting, attempt);
      try (var _ = scope.onCancel(attempt::cancel)) {
        scope.throwIfCancelled();
        writer.write();
        return;
      } catch (MillraceException e) {
        if (writer.hasCommitted()) {
          attempts = 1;
          retries = new Retries(5000);
        }
        boolean mayPass = e.code() == StatusCode.UNAVAILABLE || e.code() == StatusCode.ABORTED;
        if (!mayPass || attempts == ATTEMPTS_PER_COMMIT) {
          throw e;
        }
        Events.detail("Stream %d of %s starts again: %s", folder.index(), path(), e.getMessage());
      }
      setting.report().run(); // The answer ends this job if the stream has gone to another.
      retries.pause(scope);
    }
  }

  private void fail(@Nullable StreamFolder folder, MillraceException why) {
    if (folder != null && task.getLease() == 0) {
      try {
        folder.markFailed(why);
      } catch (MillraceException e) {
        Events.detail("%s", e.getMessage()); // The heartbeat carries the failure all the same.
      }
    }
    failure = why;
  }

  String path() {
    return task.getBasePath();
  }

  boolean isFor(SnapshotTaskDef other) {
    return path().equals(other.getBasePath())
        && task.getStreamIndex() == other.getStreamIndex()
        && task.getLease() == other.getLease();
  }

  SnapshotTaskProgress progress() {
    var progress =
        SnapshotTaskProgress.newBuilder()
            .setSnapshotTask(task.toBuilder().clearMetadata())
            .setCompleted(isComplete);
    MillraceException why = failure;
    if (why != null) {
      progress.getStatusBuilder().setCodeValue(why.code().number()).setMessage(why.getMessage());
    }
    return progress.build();
  }

  void cancel() {
    scope.cancel();
  }

  /** Returns a future that completes when the job touches no more files. */
  CompletableFuture<?> ended() {
    return ended;
  }
}
