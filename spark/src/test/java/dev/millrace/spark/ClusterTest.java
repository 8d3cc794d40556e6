package dev.millrace.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.format.snapshot.SnapshotReader;
import dev.millrace.format.snapshot.StoredDataset;
import dev.millrace.format.snapshot.TensorCodec;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.atomic.AtomicFolder;
import dev.millrace.host.HostTensor;
import dev.millrace.types.Cancellation;
import dev.millrace.types.Compression;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.attribute.AttributeGroup;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** Jobs on two executor JVMs, of which the last test kills one. */
@EnabledIfEnvironmentVariable(
    named = "MILLRACE_SPARK_CLUSTER",
    matches = ".+",
    disabledReason = "It takes a minute. Set MILLRACE_SPARK_CLUSTER=1 to run it.")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Timeout(300)
class ClusterTest {
  private static final int ROWS = 1200;
  private static final int PARTITIONS = 6;
  private static final int LAST = Integer.MAX_VALUE;

  private static SparkSession spark;

  @TempDir Path folder;

  @BeforeAll
  static void start() {
    spark =
        SparkSession.builder()
            .master("loopback[2]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.ui.enabled", false)
            .config("spark.executor.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
            .config("spark.scheduler.maxRegisteredResourcesWaitingTime", "120s")
            .config("spark.task.maxFailures", 2)
            .getOrCreate();
  }

  @AfterAll
  static void stop() {
    spark.stop();
  }

  private static Dataset<Row> ids() {
    return spark.range(0, ROWS, 1, PARTITIONS).toDF();
  }

  /** Has the columns that interop/check_spark_snapshot.py expects. */
  private static SnapshotWriter writer(Dataset<Row> ids) {
    return SnapshotWriter.of(
            ids.selectExpr(
                "id",
                "concat('räd ', id) AS name",
                "id % 2 = 0 AS even",
                "cast(array(id, 0.5, 1, 2) AS array<float>) AS grid",
                "array_repeat(7, int(id % 3)) AS tokens"))
        .shape("grid", 2, 2);
  }

  private static List<HostTensor[]> read(Path snapshot) {
    List<HostTensor[]> elements = new ArrayList<>();
    try (var reader =
        new SnapshotReader(StoredDataset.open(snapshot), TensorCodec.PLAIN, new Cancellation())) {
      for (HostTensor[] element; (element = reader.next()) != null; ) {
        elements.add(element);
      }
    }
    return elements;
  }

  private static void assertEachIdOnce(List<HostTensor[]> elements, int component) {
    assertThat(elements.stream().map(element -> element[component].asLong()).sorted())
        .containsExactlyElementsOf(LongStream.range(0, ROWS).boxed().toList());
  }

  @Test
  @Order(1)
  void eachExecutorGetsTheModelFromSparkAndLoadsItOnce() {
    Path model = folder.resolve("model");
    AtomicFolder.copy(Models.TABLES, model);
    var first = SavedModelTransformer.of(model).setOutput("ids", "index");
    var second = SavedModelTransformer.of(model).setOutput("prices", "price");
    FileOps.deleteTree(model).orThrow();
    Dataset<Row> words =
        ids().selectExpr("id", "elt(int(id % 3) + 1, 'red', 'green', 'blue') AS words");
    List<Row> rows = second.transform(first.transform(words)).collectAsList();
    assertThat(rows).hasSize(ROWS);
    for (Row row : rows) {
      assertThat(row.getLong(2)).isEqualTo(row.getLong(0) % 3);
      assertThat(row.getFloat(3)).isEqualTo(row.getLong(2) == 2 ? 2.5f : 0);
    }
    List<String> loads =
        first
            .transform(words)
            .javaRDD()
            .map(_ -> ProcessHandle.current().pid() + " loaded " + ExecutorModel.LOADS)
            .collect();
    assertThat(loads.stream().distinct()).hasSize(2).allMatch(line -> line.endsWith(" loaded 1"));
    assertThat(ExecutorModel.LOADS).as("on the driver").hasValue(0);
  }

  @Test
  void aSavedStageRemembersWhetherItsBatchSizeWasSet() throws IOException {
    for (boolean isSet : new boolean[] {false, true}) {
      var stage = SavedModelTransformer.of(Models.DENSE);
      String saved = folder.resolve("stage-" + isSet).toString();
      (isSet ? stage.setBatchSize(256) : stage).save(saved);
      SavedModelTransformer loaded = SavedModelTransformer.load(saved);
      assertThat(loaded.isSet(loaded.batchSize())).isEqualTo(isSet);
    }
  }

  @Test
  void aPipelineIsSavedWithItsModel() throws IOException {
    var assembler =
        new VectorAssembler().setInputCols(new String[] {"a", "b", "c"}).setOutputCol("features");
    var dense = SavedModelTransformer.of(Models.DENSE).setInput("x", "features").setBatchSize(7);
    Dataset<Row> frame = ids().selectExpr("1 AS a", "2 AS b", "3 AS c");
    String saved = folder.resolve("pipeline").toString();
    new Pipeline().setStages(new PipelineStage[] {assembler, dense}).fit(frame).save(saved);
    Dataset<Row> scored = PipelineModel.load(saved).transform(frame);
    assertThat(scored.collectAsList())
        .hasSize(ROWS)
        .allSatisfy(row -> assertThat(row.<Float>getList(4)).containsExactly(14.5f, 23f));
    assertThat(AttributeGroup.fromStructField(scored.schema().apply("features")).size())
        .isEqualTo(3);
  }

  @Test
  void aStageOfTheFirstReleaseLoads() throws IOException {
    Path saved = folder.resolve("stage");
    AtomicFolder.copy(Path.of("src/test/resources/written/0.1/stage"), saved);
    Row row =
        SavedModelTransformer.load(saved.toString())
            .transform(spark.sql("SELECT array(1, 2, 3) AS features"))
            .first();
    assertThat(row.<Float>getList(row.fieldIndex("score"))).containsExactly(14.5f, 23f);
    Files.writeString(saved.resolve("version"), "2");
    assertThatThrownBy(() -> SavedModelTransformer.load(saved.toString()))
        .hasMessageContaining("newer Millrace");
  }

  @Test
  void aNullFailsTheJobAndTheSnapshotWithItsColumn() {
    Dataset<Row> frame = ids().selectExpr("if(id = 205, null, array(1, 2, 3)) AS x");
    String message = "Row 6 of partition 1: Column 'x': It is null.";
    var dense = SavedModelTransformer.of(Models.DENSE);
    assertThatThrownBy(() -> dense.transform(frame).count()).hasMessageContaining(message);
    assertThat(dense.setHandleInvalid("skip").transform(frame).collectAsList()).hasSize(ROWS - 1);
    Path snapshot = folder.resolve("snapshot");
    assertThatThrownBy(() -> SnapshotWriter.of(frame).save(snapshot)).hasMessageContaining(message);
    assertThatThrownBy(() -> read(snapshot)).hasMessageContaining(message);
    assertThat(snapshot.resolve("chunks")).isEmptyDirectory();
  }

  @Test
  void anAttemptThatFinishesItsFileInVainAddsNothing() {
    LongAccumulator retried = spark.sparkContext().longAccumulator();
    FilterFunction<Row> failsAtTheEnd =
        row -> {
          TaskContext task = TaskContext.get();
          retried.add(task.attemptNumber());
          if (task.attemptNumber() == 0 && row.getLong(0) % (ROWS / PARTITIONS) == 0) {
            task.addTaskCompletionListener((TaskContext _) -> {
              throw new IllegalStateException("Lost, like a speculated attempt that comes second.");
            });
          }
          return true;
        };
    Path snapshot = folder.resolve("snapshot");
    assertThat(writer(ids().filter(failsAtTheEnd)).save(snapshot)).isEqualTo(ROWS);
    assertThat(retried.sum()).as("rows of second attempts").isEqualTo(ROWS);
    assertEachIdOnce(read(snapshot), 2);
    assertThat(snapshot.resolve("streams")).doesNotExist();
    assertThatThrownBy(() -> writer(ids()).save(snapshot)).hasMessageContaining("already");
    assertThat(read(snapshot)).hasSize(ROWS);
  }

  @Test
  void tensorFlowLoadsASnapshot() throws IOException, InterruptedException {
    String python = System.getenv("MILLRACE_TF_PYTHON");
    assumeTrue(python != null, "Set MILLRACE_TF_PYTHON to a Python that has TensorFlow.");
    List<String> command = new ArrayList<>(List.of(python, "../interop/check_spark_snapshot.py"));
    for (Compression compression : Compression.values()) {
      Path snapshot = folder.resolve(compression.name());
      long rows = writer(ids()).compression(compression).save(snapshot);
      command.addAll(List.of(String.valueOf(rows), snapshot.toString()));
    }
    assertThat(writer(ids().where("id < 0")).save(folder.resolve("empty"))).isZero();
    command.addAll(List.of("0", folder.resolve("empty").toString()));
    Process check = new ProcessBuilder(command).redirectErrorStream(true).start();
    List<String> output = check.inputReader().lines().toList();
    assertThat(check.waitFor()).as(String.join("\n", output)).isZero();
    assertThat(output).filteredOn(line -> line.contains("each of the " + ROWS)).hasSize(4);
  }

  @Test
  @Order(LAST)
  void everyRowIsScoredAndStoredOnceThoughAnExecutorIsKilled() throws Exception {
    String marker = folder.resolve("pid").toString();
    FilterFunction<Row> stalls =
        row -> {
          if (row.getLong(0) == 550 && TaskContext.get().attemptNumber() == 0) {
            Path draft =
                Files.writeString(Path.of(marker + ".tmp"), "" + ProcessHandle.current().pid());
            Files.move(draft, Path.of(marker));
            Thread.sleep(Long.MAX_VALUE);
          }
          return true;
        };
    Dataset<Row> scored =
        SavedModelTransformer.of(Models.DENSE)
            .setBatchSize(16)
            .transform(ids().filter(stalls).selectExpr("id", "array(id, 0, 0) AS x"));
    Path snapshot = folder.resolve("snapshot");
    var job = CompletableFuture.supplyAsync(() -> SnapshotWriter.of(scored).save(snapshot));
    while (!Files.exists(Path.of(marker)) && !job.isDone()) {
      Thread.sleep(20);
    }
    long pid = Long.parseLong(Files.readString(Path.of(marker)));
    assertThat(snapshot.resolve("streams/stream_2"))
        .as("a half-written file")
        .isNotEmptyDirectory();
    assertThat(ProcessHandle.current().children().filter(child -> child.pid() == pid))
        .singleElement()
        .matches(ProcessHandle::destroyForcibly);
    assertThat(job.get()).isEqualTo(ROWS);
    List<HostTensor[]> elements = read(snapshot);
    assertEachIdOnce(elements, 0);
    for (HostTensor[] element : elements) {
      assertThat(element[2].toFloats()).containsExactly(element[0].asLong() + 0.5f, 0);
    }
  }
}
