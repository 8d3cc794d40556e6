package dev.millrace.cluster;

import static dev.millrace.cluster.LocalService.ANY_PORT;
import static dev.millrace.cluster.Pipelines.below;
import static dev.millrace.cluster.Pipelines.records;
import static dev.millrace.cluster.Pipelines.sorted;
import static dev.millrace.cluster.Pipelines.sortedIds;
import static dev.millrace.cluster.Pipelines.waitUntil;
import static dev.millrace.cluster.WireClient.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Raw;
import dev.millrace.Tf;
import dev.millrace.cluster.rpc.Transport;
import dev.millrace.data.Dataset;
import dev.millrace.data.DatasetIterator;
import dev.millrace.data.Element;
import dev.millrace.types.StatusCode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Reading through the data service, and who gets in. */
@Timeout(120)
class DataServiceTest {
  @TempDir Path folder;
  private LocalService service;

  @BeforeEach
  void start() {
    service = new LocalService(folder.resolve("work"), 2);
  }

  @AfterEach
  void stop() {
    service.close();
  }

  @Test
  void withoutShardingEveryWorkerGivesEverything() {
    Dataset data = service.client.distribute(records(Dataset.range(50)), Sharding.OFF);
    assertThat(sortedIds(data)).isEqualTo(below(50, 2));
    assertThat(service.client.workers())
        .containsExactlyInAnyOrderElementsOf(
            service.workers.stream().map(DataWorker::address).toList());
  }

  @Test
  void withDynamicShardingEachPassHasEachElementOnce() {
    Dataset source = records(Dataset.range(3000));
    Dataset data = service.client.distribute(source);
    assertThat(data.elementSpec()).isEqualTo(source.elementSpec());
    assertThat(sortedIds(data)).isEqualTo(below(3000));
    assertThat(sortedIds(data.prefetch())).isEqualTo(below(3000));
  }

  @Test
  void repeatedConcatenatedSteppedAndEmptySourcesAreDivided() {
    Dataset stepped = Dataset.range(998, -1, -2).concatenate(Dataset.range(1, 1000, 2));
    assertThat(sorted(service.client.distribute(stepped.repeat(3)))).isEqualTo(below(1000, 3));
    assertThat(sorted(service.client.distribute(Dataset.range(0)))).isEmpty();
  }

  @Test
  void theReadersOfANamedJobShareItsElements() {
    Dataset source = Dataset.range(200);
    List<Long> first = new ArrayList<>();
    List<Long> second = new ArrayList<>();
    Dataset mine = service.client.distribute(source, Sharding.DYNAMIC, "shared");
    try (DatasetIterator a = mine.iterator();
        DatasetIterator b =
            service.client.distribute(source, Sharding.DYNAMIC, "shared").iterator()) {
      while (a.hasNext() || b.hasNext()) {
        takeOne(a, first);
        takeOne(b, second);
      }
    }
    assertThat(List.of(first, second)).noneMatch(List::isEmpty);
    first.addAll(second);
    assertThat(first).containsExactlyInAnyOrderElementsOf(below(200));

    assertThat(sorted(service.client.distribute(source, Sharding.DYNAMIC, "shared"))).isEmpty();
    assertThat(sorted(mine)).as("the second pass").isEqualTo(below(200));
    assertFails(
        StatusCode.INVALID_ARGUMENT,
        "'shared'",
        () -> sorted(service.client.distribute(source, Sharding.OFF, "shared")));
  }

  private static void takeOne(DatasetIterator pass, List<Long> into) {
    if (pass.hasNext()) {
      into.add(pass.next().tensor().toLong());
    }
  }

  @Test
  void aRegisteredDatasetOutlivesItsClientAndTheDispatcher() {
    try (var other = DataService.connect("grpc://" + service.address)) {
      other.register(records(Dataset.range(20)), "train");
      other.register(records(Dataset.range(20)), "train");
      assertFails(
          StatusCode.INVALID_ARGUMENT, "'train'", () -> other.register(Dataset.range(20), "train"));
    }
    service.restartDispatcher();
    assertThat(sortedIds(service.client.read("train", Sharding.DYNAMIC))).isEqualTo(below(20));
    assertFails(StatusCode.NOT_FOUND, "'test'", () -> service.client.read("test", Sharding.OFF));
  }

  @Test
  void aPassLosesNothingWhenTheDispatcherRestarts() {
    List<Long> seen = new ArrayList<>();
    for (Element element : service.client.distribute(Dataset.range(20_000).repeat(2))) {
      seen.add(element.tensor().toLong());
      if (seen.size() % 9000 == 100) {
        service.restartDispatcher();
      }
    }
    assertThat(seen.stream().sorted().toList()).isEqualTo(below(20_000, 2));
  }

  @Test
  void aPassEndsWithoutAWorkerThatHasLeftAndUsesOneThatJoins() {
    List<Long> seen = new ArrayList<>();
    for (Element element : service.client.distribute(Dataset.range(20_000))) {
      seen.add(element.tensor().toLong());
      if (seen.size() == 10) {
        service.workers.forEach(DataWorker::close);
        service.addWorker();
      }
    }
    assertThat(seen).doesNotHaveDuplicates().contains(19_999L);
    assertThat(service.client.workers()).containsExactly(service.workers.getLast().address());
  }

  @Test
  void aFailureInThePipelineReachesTheReader() {
    Dataset failing = Dataset.range(10).map(e -> Tf.tensor(1L).floorDiv(e.tensor().sub(7)));
    assertFails(
        StatusCode.INVALID_ARGUMENT, "by zero", () -> sorted(service.client.distribute(failing)));
  }

  @Test
  void stoppingEarlyStopsTheWorkers() throws Exception {
    Dataset endless = service.client.distribute(Dataset.range(10).repeat(), Sharding.OFF);
    assertThat(endless.cardinality()).isEqualTo(Dataset.INFINITE);
    assertThat(sorted(endless.take(25))).hasSize(25);
    waitUntil("no task runs", () -> !tasksAreRunning());

    assertThat(endless.iterator().hasNext()).isTrue();
    waitUntil(
        "an abandoned pass has ended",
        () -> {
          System.gc();
          return !tasksAreRunning();
        });
    service.client.close();
    assertFails(StatusCode.FAILED_PRECONDITION, "closed", () -> sorted(endless));
  }

  private static boolean tasksAreRunning() {
    return Thread.getAllStackTraces().keySet().stream()
        .anyMatch(thread -> thread.getName().startsWith("millrace-task-"));
  }

  @Test
  void aMissingDispatcherIsUnavailableButAWorkerWaitsForIt() throws Exception {
    String address = ServerProcess.freeAddress();
    assertFails(
        StatusCode.UNAVAILABLE,
        address,
        () -> DataService.builder().connectTimeout(Duration.ofMillis(50)).connect(address));
    try (var worker = DataWorker.start(ANY_PORT, address);
        var _ = DataDispatcher.start(address, folder.resolve("late"));
        var client = DataService.connect(address)) {
      assertThat(sorted(client.distribute(Dataset.range(5)))).isEqualTo(below(5));
      assertThat(client.workers()).containsExactly(worker.address());
    }
  }

  @Test
  void aWorkFolderHasOneDispatcher() {
    assertFails(
        StatusCode.FAILED_PRECONDITION,
        "Another dispatcher",
        () -> DataDispatcher.start(ANY_PORT, folder.resolve("work")));
  }

  @Test
  void cleartextBeyondLoopbackIsRefused() {
    assertFails(
        StatusCode.FAILED_PRECONDITION,
        "--insecure",
        () -> DataDispatcher.start("0.0.0.0:0", folder.resolve("open")));
    assertFails(
        StatusCode.FAILED_PRECONDITION,
        "--insecure",
        () -> DataWorker.start("0.0.0.0:0", service.address));
  }

  @Test
  void tlsAndAllowedPathsHoldForTheWholeService() throws Exception {
    Transport.Tls tls = ServerTest.selfSigned(folder, "ours");
    Path allowed = Files.createDirectory(folder.resolve("allowed"));
    Path outside = Files.writeString(folder.resolve("outside.txt"), "private");
    try (var dispatcher =
            DataDispatcher.builder()
                .tls(tls.certificate(), tls.key(), tls.authority())
                .allowPath(allowed)
                .start(ANY_PORT, folder.resolve("guarded"));
        var _ =
            DataWorker.builder()
                .tls(tls.certificate(), tls.key(), tls.authority())
                .allowPath(allowed)
                .start(ANY_PORT, dispatcher.address());
        var client =
            DataService.builder()
                .tls(tls.certificate(), tls.key(), tls.authority())
                .connect(dispatcher.address())) {
      assertThat(sorted(client.distribute(Dataset.range(5)))).isEqualTo(below(5));
      assertThat(client.save(Dataset.range(5), allowed.resolve("a")).await().elements())
          .isEqualTo(5);

      Dataset reading =
          Dataset.tensorSlices(Tf.tensor(outside.toString()).reshape(1))
              .map(e -> Raw.readFile(e.tensor()));
      StatusCode denied = StatusCode.PERMISSION_DENIED;
      assertFails(denied, "--allow-path", () -> client.distribute(reading).iterator().next());
      assertFails(denied, "--allow-path", () -> client.save(reading, allowed.resolve("b")).await());
      assertFails(denied, "--allow-path", () -> client.save(Dataset.range(5), folder.resolve("c")));
      assertFails(
          StatusCode.UNAVAILABLE,
          dispatcher.address(),
          () ->
              DataService.builder()
                  .connectTimeout(Duration.ofMillis(50))
                  .connect(dispatcher.address()));
    }
  }
}
