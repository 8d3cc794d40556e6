package dev.millrace.s3;

import static dev.millrace.fs.contract.DatasetsContract.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.DataDispatcher;
import dev.millrace.cluster.DataService;
import dev.millrace.cluster.DataWorker;
import dev.millrace.cluster.Sharding;
import dev.millrace.cluster.Snapshot;
import dev.millrace.data.Dataset;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The data service, with its journal and its snapshot on a file system that is no disk. */
@Timeout(180)
class DistributedSnapshotTest {
  private static final String LOOPBACK = "127.0.0.1:0";
  private static final int SPLITS = 20;
  private static final int PER_SPLIT = 50;

  @Test
  void inMemory() {
    saveOnTwoWorkers(Schemes.path("ram://" + UUID.randomUUID()));
  }

  @Test
  void onS3() throws Exception {
    SeaweedFs.endpoint();
    saveOnTwoWorkers(Schemes.path("s3://" + SeaweedFs.BUCKET + "/" + UUID.randomUUID()));
  }

  private static void saveOnTwoWorkers(Path root) {
    FileOps.createDirectories(root);
    Dataset data =
        Dataset.range(SPLITS)
            .flatMap(split ->
                Dataset.range(PER_SPLIT).map(i -> i.tensor().add(split.tensor().mul(PER_SPLIT))));
    List<Long> expected = LongStream.range(0, SPLITS * PER_SPLIT).boxed().toList();
    var workers = DataWorker.builder().allowPath(root).commitInterval(Duration.ofMillis(200));
    try (var dispatcher =
            DataDispatcher.builder().allowPath(root).start(LOOPBACK, root.resolve("work"));
        var _ = workers.start(LOOPBACK, dispatcher.address());
        var _ = workers.start(LOOPBACK, dispatcher.address());
        var service = DataService.connect(dispatcher.address())) {
      Snapshot snapshot = service.save(data, root.resolve("snapshot"));
      assertThat(numbers(Dataset.load(snapshot.path(), true)).stream().sorted())
          .isEqualTo(expected);
      assertThat(snapshot.await().elements()).isEqualTo(expected.size());
      service.register(data, "kept");
    }
    try (var dispatcher = DataDispatcher.start(LOOPBACK, root.resolve("work"));
        var _ = DataWorker.start(LOOPBACK, dispatcher.address());
        var service = DataService.connect(dispatcher.address())) {
      assertThat(numbers(service.read("kept", Sharding.OFF))).isEqualTo(expected);
    }
    assertThat(numbers(Dataset.load(root.resolve("snapshot")))).hasSameSizeAs(expected);
  }
}
