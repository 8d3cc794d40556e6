package dev.millrace.data;

import static dev.millrace.data.FilePasses.assertReadsAndResumes;
import static dev.millrace.data.FilePasses.longs;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.ALREADY_EXISTS;
import static dev.millrace.types.StatusCode.CANCELLED;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static dev.millrace.types.StatusCode.PERMISSION_DENIED;
import static dev.millrace.types.StatusCode.RESOURCE_EXHAUSTED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Tf;
import dev.millrace.format.snapshot.Chunk;
import dev.millrace.format.snapshot.DistributedSnapshot;
import dev.millrace.format.snapshot.ElementSpecs;
import dev.millrace.format.snapshot.ElementWriter;
import dev.millrace.format.snapshot.TensorCodec;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Waiting;
import dev.millrace.types.Cancellation;
import dev.millrace.types.Compression;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Loading a distributed snapshot, whose writer the test plays. */
@Timeout(60)
class GrowingSnapshotTest {
  @TempDir Path folder;
  private DistributedSnapshot snapshot;

  /** A call on another thread, which has come to wait. */
  private record Blocked<T>(Thread thread, CompletableFuture<T> result) {
    static <T> Blocked<T> in(Supplier<T> call) {
      var thread = new Thread[1];
      CompletableFuture<T> result =
          CompletableFuture.supplyAsync(call, task -> thread[0] = Thread.ofPlatform().start(task));
      while (thread[0].getState() != Thread.State.WAITING && !result.isDone()) {
        LockSupport.parkNanos(1_000_000);
      }
      assertThat(result).isNotDone();
      return new Blocked<>(thread[0], result);
    }

    T get() {
      return Waiting.await(result, new Cancellation());
    }
  }

  @BeforeEach
  void name() {
    snapshot = new DistributedSnapshot(folder.resolve("snapshot"));
  }

  private void start() {
    snapshot.create(ElementSpecs.tensor(DType.INT64, Shape.scalar()), Compression.SNAPPY);
  }

  private void commit(int stream, int index, long... values) {
    Path draft = snapshot.streamFolder(stream).resolve("draft");
    try (var writer = new ElementWriter(draft, Compression.SNAPPY, TensorCodec.PLAIN)) {
      Arrays.stream(values).forEach(value -> writer.write(HostTensor.scalar(value)));
      writer.commit();
    }
    snapshot.commit(draft, new Chunk(stream, index, values.length));
  }

  @Test
  @DisplayName("CLU-38: loading waits for a snapshot, gives each chunk once, and ends with it")
  void followsTheWriter() {
    Blocked<Dataset> loading = Blocked.in(() -> Dataset.load(snapshot.root(), true));
    start();
    DatasetIterator pass = loading.get().iterator();
    commit(1, 5, 10);
    assertThat(pass.next().tensor().toLong()).isEqualTo(10);
    Blocked<Element> reading = Blocked.in(pass::next);
    commit(0, 0, 20, 21);
    assertThat(reading.get().tensor().toLong()).isEqualTo(20);
    assertThat(pass.next().tensor().toLong()).isEqualTo(21);
    Blocked<Boolean> ending = Blocked.in(pass::hasNext);
    snapshot.markDone();
    assertThat(ending.get()).isFalse();
  }

  @Test
  @DisplayName("CLU-38: loading waits for a save to finish")
  void waitsForASave() {
    Blocked<Dataset> loading = Blocked.in(() -> Dataset.load(folder, true));
    Dataset.range(2).save(folder);
    assertThat(longs(loading.get())).containsExactly(0L, 1L);
  }

  @Test
  @DisplayName("CLU-38: each wait can be cancelled")
  void waitsCanBeCancelled() {
    var scope = new Cancellation();
    Blocked<Dataset> cancelled =
        Blocked.in(() -> Tf.cancellable(scope, () -> Dataset.load(snapshot.root(), true)));
    scope.cancel();
    assertFails(CANCELLED, cancelled::get);
    start();
    Blocked<Boolean> interrupted = Blocked.in(Dataset.load(snapshot.root()).iterator()::hasNext);
    interrupted.thread().interrupt();
    assertFails(CANCELLED, interrupted::get);
    DatasetIterator pass = Dataset.load(snapshot.root()).iterator();
    Blocked<Boolean> closed = Blocked.in(pass::hasNext);
    pass.close();
    assertFails(CANCELLED, closed::get);
  }

  @Test
  @DisplayName("CLU-39: without wait, a missing snapshot is NOT_FOUND")
  void nothingThere() {
    assertFails(NOT_FOUND, () -> Dataset.load(snapshot.root())).hasMessageContaining("not exist");
    assertFails(NOT_FOUND, () -> Dataset.load(folder)).hasMessageContaining("snapshot.metadata");
  }

  @Test
  @DisplayName("CLU-40: a waiting reader gets the writer's error")
  void theWritersError() {
    Blocked<Dataset> loading = Blocked.in(() -> Dataset.load(folder, true));
    new DistributedSnapshot(folder).markFailed(PERMISSION_DENIED.error("Not \"here\"."));
    assertFails(PERMISSION_DENIED, loading::get).hasMessageContaining("Not \"here\".");
    start();
    commit(0, 0, 1);
    Dataset loaded = Dataset.load(snapshot.root(), true);
    var reading = Blocked.in(() -> longs(loaded));
    snapshot.markFailed(RESOURCE_EXHAUSTED.error("The disk is full."));
    assertFails(RESOURCE_EXHAUSTED, reading::get).hasMessageContaining("The disk is full.");
    assertFails(RESOURCE_EXHAUSTED, () -> Dataset.load(snapshot.root()));
  }

  @Test
  @DisplayName("CLU-40: an error marker without its text is still an error")
  void anEmptyMarker() throws IOException {
    start();
    Files.createFile(snapshot.root().resolve("ERROR"));
    assertFails(RESOURCE_EXHAUSTED, () -> Dataset.load(snapshot.root(), true));
  }

  @Test
  void aSnapshotWithoutChunksIsEmpty() throws IOException {
    start();
    snapshot.markDone();
    Files.delete(snapshot.root().resolve("chunks"));
    assertThat(Dataset.load(snapshot.root())).isEmpty();
    assertFails(ALREADY_EXISTS, this::start);
    assertFails(ALREADY_EXISTS, () -> Dataset.range(1).save(snapshot.root()));
  }

  @Test
  void aPassIsResumedAndPassesOverOtherFiles() throws IOException {
    start();
    commit(0, 1, 4);
    commit(0, 0, 1, 2);
    commit(1, 0, 3);
    Files.createFile(snapshot.root().resolve("chunks/chunk_2_0_1.tmp"));
    snapshot.markDone();
    assertReadsAndResumes(Dataset.load(snapshot.root()), "1", "2", "3", "4");
  }
}
