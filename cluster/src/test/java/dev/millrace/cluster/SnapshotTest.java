package dev.millrace.cluster;

import static dev.millrace.cluster.Pipelines.below;
import static dev.millrace.cluster.Pipelines.records;
import static dev.millrace.cluster.Pipelines.slowed;
import static dev.millrace.cluster.Pipelines.sorted;
import static dev.millrace.cluster.Pipelines.sortedIds;
import static dev.millrace.cluster.Pipelines.waitUntil;
import static dev.millrace.cluster.WireClient.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import dev.millrace.Raw;
import dev.millrace.Tf;
import dev.millrace.data.Dataset;
import dev.millrace.data.DatasetIterator;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import dev.millrace.types.Compression;
import dev.millrace.types.StatusCode;
import java.nio.file.FileSystem;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Distributed snapshots, with every server in this process. */
@Timeout(120)
class SnapshotTest {
  @TempDir Path folder;
  private LocalService service;
  private Path path;

  @BeforeEach
  void start() {
    service = new LocalService(folder.resolve("work"), 2);
    path = folder.resolve("snapshot");
  }

  @AfterEach
  void stop() {
    service.close();
  }

  private static CompletableFuture<List<Long>> readWhileWritten(Path path) {
    return CompletableFuture.supplyAsync(
        () -> sortedIds(Dataset.load(path, true)), Thread.ofPlatform().daemon()::start);
  }

  private static void awaitMore(Snapshot snapshot) throws InterruptedException {
    long before = snapshot.progress().elements();
    waitUntil(
        "more has been committed",
        () ->
            snapshot.progress().elements() > before
                || snapshot.progress().state() != Snapshot.State.WRITING);
  }

  @Test
  @DisplayName("CLU-37 a save returns once it is accepted, and workers write in the background")
  void savingDoesNotWaitForWorkers() {
    service.workers.forEach(DataWorker::close);
    Snapshot snapshot;
    try (var client = DataService.connect(service.address)) {
      snapshot = client.save(records(Dataset.range(100)), path);
    }
    assertThat(snapshot.progress().state()).isEqualTo(Snapshot.State.WRITING);
    assertThat(snapshot.progress().streams()).isEmpty();
    service.addWorker();
    assertThat(snapshot.await().elements()).isEqualTo(100);
    assertThat(sortedIds(Dataset.load(path))).isEqualTo(below(100));
  }

  @ParameterizedTest
  @EnumSource
  void everyCompressionIsReadBack(Compression compression) {
    Dataset data = records(Dataset.range(500));
    Snapshot.Progress done = service.client.save(data, path, compression).await();
    assertThat(done.elements()).isEqualTo(500);
    assertThat(done.streams()).allMatch(Snapshot.StreamProgress::isDone);
    assertThat(Dataset.load(path).elementSpec()).isEqualTo(data.elementSpec());
    assertThat(sortedIds(Dataset.load(path))).isEqualTo(below(500));
    assertThat(FileOps.list(path.resolve("streams/stream_0")))
        .containsExactly("DONE", "owner_worker", "splits", "state");
  }

  @Test
  @DisplayName("CLU-38 a reader gets chunks while the rest is being written")
  void chunksAndProgressShowBeforeTheEnd() throws Exception {
    Snapshot snapshot = service.client.save(slowed(Dataset.range(1L << 40), 1), path);
    try (DatasetIterator reader = Dataset.load(path, true).iterator()) {
      assertThat(reader.hasNext()).isTrue();
    }
    awaitMore(snapshot);
    Snapshot.Progress progress = snapshot.progress();
    assertThat(progress.state()).isEqualTo(Snapshot.State.WRITING);
    assertThat(progress.bytes()).isPositive();
    assertThat(progress.fraction().orElseThrow()).isStrictlyBetween(0.0, 0.01);
  }

  @Test
  @DisplayName("CLU-40 a failure of the pipeline reaches a waiting reader")
  void aFailureIsNotAShortDataset() {
    Dataset failing = Dataset.range(100).map(e -> Tf.tensor(1L).floorDiv(e.tensor().sub(70)));
    Snapshot snapshot = service.client.save(slowed(failing, 1), path);
    assertFails(StatusCode.INVALID_ARGUMENT, "by zero", () -> sorted(Dataset.load(path, true)));
    assertFails(StatusCode.INVALID_ARGUMENT, "by zero", snapshot::await);
    assertThat(snapshot.progress().state()).isEqualTo(Snapshot.State.FAILED);
  }

  @Test
  @DisplayName("CLU-40 a full disk, which also holds the journal, gives the reader an error")
  void aFullDiskIsNotAShortDataset() throws Exception {
    var small = Configuration.unix().toBuilder().setBlockSize(512).setMaxSize(400_000).build();
    try (FileSystem disk = Jimfs.newFileSystem(small);
        var cramped = new LocalService(disk.getPath("/work"), 2)) {
      Dataset wide =
          Dataset.range(1000).map(e -> Raw.fill(Tf.tensor(new int[] {1000}), e.tensor()));
      Path full = disk.getPath("/snapshot");
      cramped.client.save(slowed(wide, 1), full, Compression.NONE);
      assertFails(
          StatusCode.RESOURCE_EXHAUSTED, "", () -> Dataset.load(full, true).forEach(_ -> {}));
      assertThat(full.resolve("DONE")).doesNotExist();
    }
  }

  @Test
  void anEmptyDatasetGivesAnEmptySnapshot() {
    Snapshot.Progress done = service.client.save(records(Dataset.range(0)), path).await();
    assertThat(done.chunks()).isZero();
    assertThat(sortedIds(Dataset.load(path, true))).isEmpty();
  }

  @Test
  void aPathIsFreeOnlyWhileNothingIsThere() throws Exception {
    service.client.save(Dataset.range(3), path).await();
    assertFails(
        StatusCode.ALREADY_EXISTS, "snapshot", () -> service.client.save(Dataset.range(3), path));
    FileOps.deleteTree(path).orThrow();
    assertFails(StatusCode.NOT_FOUND, "snapshot", Snapshot.at(path)::progress);
    assertThat(service.client.save(Dataset.range(5), path).await().elements()).isEqualTo(5);
  }

  @Test
  void whatDependsOnPositionsIsWrittenAsOneStream() {
    Dataset pairs =
        Dataset.zip(Dataset.range(400).skip(100), Dataset.range(100, 1000, 1)).take(200);
    assertThat(service.client.save(slowed(pairs, 1), path).await().streams()).hasSize(1);
    assertThat(sorted(Dataset.load(path).map(e -> e.get(0).add(e.get(1)))))
        .isEqualTo(below(200).stream().map(i -> 200 + 2 * i).toList());
  }

  @Test
  void workersAndTheDispatcherComeAndGo() throws Exception {
    Dataset numbers = Dataset.range(0, 1500, 2).concatenate(Dataset.range(1, 1500, 2)).repeat(2);
    Dataset data = records(slowed(numbers.batch(10), 10).unbatch().shuffle(50).prefetch(7));
    CompletableFuture<List<Long>> reader = readWhileWritten(path);
    Snapshot snapshot = service.client.save(data, path);
    for (int round = 0; round < 4 && snapshot.progress().elements() < 2000; round++) {
      awaitMore(snapshot);
      service.workers.removeFirst().close();
      if (round % 2 == 0) {
        service.addWorker();
        service.restartDispatcher();
      } else {
        service.restartDispatcher();
        service.addWorker();
      }
    }
    assertThat(reader.join()).isEqualTo(below(1500, 2));
  }

  @Test
  void aSourceThatIsLeftEarlyInEachRepetitionIsResumed() throws Exception {
    Dataset data = slowed(Dataset.range(1000).prefetch(5).take(50).repeat(6), 2).prefetch(20);
    Snapshot snapshot = service.client.save(records(data), path);
    for (int round = 0; round < 3 && snapshot.progress().elements() < 200; round++) {
      awaitMore(snapshot);
      service.workers.forEach(DataWorker::close);
      service.addWorker();
    }
    snapshot.await();
    assertThat(sortedIds(Dataset.load(path))).isEqualTo(below(50, 6));
  }

  @Test
  void aSourceThatCannotBeDividedIsWrittenAsOneStream() {
    Dataset data = Dataset.range(100).snapshot(folder.resolve("cache")).shuffle(10);
    assertThat(service.client.save(data, path).await().streams()).hasSize(1);
    assertThat(sorted(Dataset.load(path))).isEqualTo(below(100));
  }

  @Test
  void largeElementsKeepSeveralChunksBusyThroughAHandover() throws Exception {
    Dataset wide = Dataset.range(600).map(e -> Raw.fill(Tf.tensor(new int[] {20_000}), e.tensor()));
    Snapshot snapshot = service.client.save(slowed(wide.batch(30), 20).unbatch(), path);
    awaitMore(snapshot);
    service.workers.removeFirst().close();
    assertThat(snapshot.await().elements()).isEqualTo(600);
    assertThat(sorted(Dataset.load(path).map(e -> e.tensor().reduceMax()))).isEqualTo(below(600));
  }

  @Test
  void aStreamGoesToAWorkerThatHasFinishedItsOwn() throws Exception {
    Snapshot snapshot = service.client.save(records(slowed(Dataset.range(150), 20)), path);
    waitUntil("both workers write", () -> snapshot.progress().streams().size() == 2);
    awaitMore(snapshot);
    service.workers.removeFirst().close();
    assertThat(snapshot.await().streams())
        .extracting(Snapshot.StreamProgress::worker)
        .containsOnly(service.workers.getFirst().address());
    assertThat(sortedIds(Dataset.load(path))).isEqualTo(below(150));
  }

  @Test
  void oneSnapshotFeedsAnotherWhileItIsWritten() throws Exception {
    service.client.save(records(slowed(Dataset.range(200), 5)), path);
    Snapshot copy = service.client.save(Dataset.load(path, true), folder.resolve("copy"));
    awaitMore(copy);
    service.restartDispatcher();
    copy.await();
    assertThat(sortedIds(Dataset.load(copy.path()))).isEqualTo(below(200));
  }

  @Test
  void severalAreWrittenAtOnceOnAnyFileSystem() {
    Path root = Schemes.path("ram://" + UUID.randomUUID());
    try (var inMemory = new LocalService(root.resolve("work"), 2)) {
      List<Snapshot> snapshots = new ArrayList<>();
      for (int i = 0; i < 5; i++) {
        snapshots.add(
            inMemory.client.save(slowed(Dataset.range(50 + i), 2), root.resolve("s" + i)));
      }
      inMemory.restartDispatcher();
      for (int i = 0; i < 5; i++) {
        snapshots.get(i).await();
        assertThat(sorted(Dataset.load(snapshots.get(i).path()))).isEqualTo(below(50 + i));
      }
    } finally {
      FileOps.deleteTree(root).orThrow();
    }
  }
}
