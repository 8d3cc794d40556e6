package dev.millrace.cluster;

import static dev.millrace.cluster.Pipelines.below;
import static dev.millrace.cluster.Pipelines.sorted;
import static dev.millrace.cluster.WireClient.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.data.DispatcherLink;
import dev.millrace.cluster.data.DispatcherMethods;
import dev.millrace.cluster.data.StreamFolder;
import dev.millrace.cluster.rpc.Transport;
import dev.millrace.data.Dataset;
import dev.millrace.format.snapshot.DistributedSnapshot;
import dev.millrace.format.snapshot.ElementWriter;
import dev.millrace.fs.FileOps;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.snapshot.Components;
import dev.millrace.proto.service.GetSnapshotSplitRequest;
import dev.millrace.proto.service.GetSnapshotSplitResponse;
import dev.millrace.proto.service.SnapshotTaskDef;
import dev.millrace.proto.service.SnapshotTaskProgress;
import dev.millrace.proto.service.StreamState;
import dev.millrace.proto.service.WorkerHeartbeatRequest;
import dev.millrace.proto.service.WorkerUpdateRequest;
import dev.millrace.types.Cancellation;
import dev.millrace.types.Compression;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The test plays a worker that stops at the worst moments, and wakes up later. */
@Timeout(120)
class FencingTest {
  private final String address = ServerProcess.freeAddress();
  private final Cancellation never = new Cancellation();
  @TempDir Path folder;
  private LocalService service;
  private DispatcherLink dispatcher;
  private Snapshot snapshot;
  private StreamFolder stream;
  private SnapshotTaskDef task;

  @BeforeEach
  void takeAStream() {
    service = new LocalService(folder.resolve("work"), 0);
    dispatcher = new DispatcherLink(service.address, Transport.DEFAULT, Duration.ofMinutes(1));
    snapshot = service.client.save(Dataset.range(10), folder.resolve("snapshot"), Compression.NONE);
    task = beat(heartbeat(1)).getFirst();
    stream = new StreamFolder(new DistributedSnapshot(snapshot.path()), task.getStreamIndex());
  }

  @AfterEach
  void stop() {
    dispatcher.close();
    service.close();
  }

  private WorkerHeartbeatRequest.Builder heartbeat(long uid) {
    return WorkerHeartbeatRequest.newBuilder()
        .setWorkerAddress(address)
        .setWorkerUid(uid)
        .setIsMillrace(true);
  }

  private List<SnapshotTaskDef> beat(WorkerHeartbeatRequest.Builder request) {
    return dispatcher
        .call(DispatcherMethods.WORKER_HEARTBEAT, request.build(), never)
        .getSnapshotTasksList();
  }

  private GetSnapshotSplitResponse takeSplits(int count) {
    return dispatcher.call(
        DispatcherMethods.GET_SNAPSHOT_SPLIT,
        GetSnapshotSplitRequest.newBuilder()
            .setWorkerAddress(address)
            .setBasePath(task.getBasePath())
            .setLease(task.getLease())
            .setMaxCount(count)
            .build(),
        never);
  }

  /** Writes the draft of a last chunk, with the numbers below {@code count}. */
  private StreamState draft(int count) {
    String name = StreamFolder.newDraft(task.getLease());
    try (var chunk = new ElementWriter(stream.chunk(name, 0), Compression.NONE, Components.CODEC)) {
      below(count).forEach(number -> chunk.write(HostTensor.scalar(number.longValue())));
      chunk.commit();
    }
    return StreamState.newBuilder()
        .setLease(task.getLease())
        .setCommits(1)
        .setDraft(name)
        .addElements(count)
        .setChunks(1)
        .setIsComplete(true)
        .build();
  }

  private void commit(StreamState state) {
    var request = WorkerUpdateRequest.newBuilder().setWorkerAddress(address);
    request.getCommitBuilder().setBasePath(task.getBasePath()).setState(state);
    dispatcher.call(DispatcherMethods.WORKER_UPDATE, request.build(), never);
  }

  private void assertOthersFinishIt() {
    service.addWorker();
    snapshot.await();
    assertThat(sorted(Dataset.load(snapshot.path()))).isEqualTo(below(10));
  }

  @Test
  void splitsThatWereNeverCommittedAreWrittenByTheNextOwner() {
    assertThat(takeSplits(4).getRun().getCount()).isEqualTo(4);
    service.restartDispatcher();
    assertThat(takeSplits(1).getLocalSplitIndex()).isEqualTo(4);
    var _ = draft(5);
    assertOthersFinishIt();
  }

  @Test
  void aCommitThatWasNeverPublishedIsPublishedOnce() {
    var _ = takeSplits(10);
    StreamState state = draft(10);
    commit(state);
    service.restartDispatcher();
    commit(state); // As if the answer had been lost.
    assertThat(snapshot.progress().chunks()).isZero();
    assertOthersFinishIt();
    stream.publish(state);
    assertThat(snapshot.progress().elements()).isEqualTo(10);
  }

  @Test
  void aFormerOwnerCanNeitherCommitNorTakeSplitsNorEndTheSnapshot() {
    var _ = takeSplits(3);
    StreamState late = draft(3);
    SnapshotTaskDef successor = beat(heartbeat(2)).getFirst();
    assertThat(successor.getLease()).isGreaterThan(task.getLease());
    service.restartDispatcher();

    assertFails(StatusCode.ABORTED, "no longer belongs", () -> commit(late));
    assertFails(StatusCode.ABORTED, "no longer belongs", () -> takeSplits(1));
    var report = SnapshotTaskProgress.newBuilder().setSnapshotTask(task).setCompleted(true);
    report.getStatusBuilder().setCodeValue(StatusCode.NOT_FOUND.number());
    var _ = beat(heartbeat(2).putSnapshotTaskProgress(task.getBasePath(), report.build()));
    assertThat(snapshot.progress().state()).isEqualTo(Snapshot.State.WRITING);
    assertOthersFinishIt();
  }

  @Test
  void aChunkThatHasBeenRemovedFailsTheSnapshot() {
    var _ = takeSplits(10);
    StreamState first = draft(4).toBuilder().setIsComplete(false).build();
    commit(first);
    stream.publish(first);
    FileOps.deleteFile(snapshot.path().resolve("chunks/chunk_0_0_4"));
    assertFails(StatusCode.DATA_LOSS, "chunk_0_0_4", () -> stream.publish(first));
    commit(draft(6).toBuilder().setCommits(2).build());
    var report = SnapshotTaskProgress.newBuilder().setSnapshotTask(task).setCompleted(true);
    assertThat(beat(heartbeat(1).putSnapshotTaskProgress(task.getBasePath(), report.build())))
        .isEmpty();
    assertFails(StatusCode.DATA_LOSS, "committed 2 chunks", snapshot::await);
  }

  @Test
  void commitsFormOneChain() {
    var _ = takeSplits(10);
    assertFails(
        StatusCode.ABORTED,
        "cannot follow",
        () -> commit(draft(10).toBuilder().setCommits(2).build()));
    assertFails(
        StatusCode.INVALID_ARGUMENT,
        "draft",
        () -> commit(draft(10).toBuilder().setDraft("../owner_worker").build()));
    commit(draft(10));
    assertFails(StatusCode.ABORTED, "cannot follow", () -> commit(draft(10)));
    assertOthersFinishIt();
  }
}
