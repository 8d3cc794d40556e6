package dev.millrace.model;

import static dev.millrace.Tf.tensor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.RaggedTensor;
import dev.millrace.SparseTensor;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.testing.Fixtures;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SavedModelTest {
  @TempDir Path folder;

  private static SavedModel load(String name) {
    return SavedModel.load(Fixtures.path(name));
  }

  /** What the fixture {@code dense} computes. */
  private static float[] dense(float[][] rows) {
    float[] y = new float[2 * rows.length];
    for (int i = 0; i < rows.length; i++) {
      float[] x = rows[i];
      y[2 * i] = Math.max(0, x[0] + 2 * x[1] + 3 * x[2] + 0.5f);
      y[2 * i + 1] = 2 * Math.max(0, -x[0] + 0.5f * x[1] + 4 * x[2] - 0.5f);
    }
    return y;
  }

  @Test
  void restoresVariablesAndCapturedConstants() {
    SavedModel model = load("dense");
    assertThat(model.signatureNames()).containsExactly("count", "serving_default");
    assertThat(model.signature().inputs())
        .containsExactly(new TensorSpec("x", DType.FLOAT32, Shape.of(-1, 3)));
    assertThat(model.call(tensor(new float[][] {{1, 2, 3}})).toFloatArray())
        .containsExactly(14.5f, 23);
  }

  @Test
  void keepsStateBetweenCallsButNotBetweenModels() {
    ModelFunction count = load("dense").signature("count");
    assertThat(count.call(Map.of("step", tensor(5))).get("calls").toIntArray()).containsExactly(15);
    assertThat(count.call(Map.of("step", tensor(5))).get("calls").toIntArray()).containsExactly(20);
    assertThat(load("dense").signature("count").call(Map.of()).get("calls").toIntArray())
        .containsExactly(11);
  }

  @Test
  void warmingUpChangesNoAnswerAndNoState() {
    SavedModel model = SavedModel.loader().warmUp(true).load(Fixtures.path("dense"));
    assertThat(model.call(tensor(new float[][] {{1, 2, 3}})).toFloatArray())
        .containsExactly(14.5f, 23);
    ModelFunction count = model.signature("count");
    assertThatThrownBy(() -> count.warmUp(Map.of()))
        .hasMessageContaining("changes the model's state");
    assertThat(count.call(Map.of()).get("calls").toIntArray()).containsExactly(11);
  }

  @Test
  void restoresTheVariablesThatKeras3SignaturesRead() {
    assertThat(load("keras_save").call(tensor(new float[][] {{1, 2}})).toFloatArray())
        .containsExactly(7);
  }

  @Test
  void fillsTablesFromAssetsAndCheckpointsInsideAJar() throws IOException {
    Path jar = folder.resolve("models.jar");
    try (FileSystem zip = FileSystems.newFileSystem(jar, Map.of("create", "true"))) {
      Fixtures.copy("tables", zip.getPath("/"));
    }
    SavedModel model;
    try (FileSystem zip = FileSystems.newFileSystem(jar)) {
      model = SavedModel.load(zip.getPath("tables"));
    }
    Map<String, Tensor> found = model.call(Map.of("words", tensor("blue", "pink", "red")));
    assertThat(found.get("ids").toLongArray()).containsExactly(2, -1, 0);
    assertThat(found.get("prices").toFloatArray()).containsExactly(2.5f, 0, 0);
  }

  @Test
  void passesSparseAndRaggedTensors() {
    SavedModel model = load("version_1");
    Tensor values = tensor(new float[] {1, 2});
    var sparse =
        new SparseTensor(tensor(new long[][] {{0, 1}, {2, 3}}), values, tensor(new long[] {3, 4}));
    SparseTensor scaled = SparseTensor.from(model.signature("sparse").call(sparse.as("x")), "y");
    assertThat(scaled.values().toFloatArray()).containsExactly(3, 6);
    assertThat(scaled.denseShape().toLongArray()).containsExactly(3, 4);

    var ragged = new RaggedTensor(values, List.of(tensor(new long[] {0, 0, 2})));
    RaggedTensor rows = RaggedTensor.from(model.signature("ragged").call(ragged.as("x")), "y");
    assertThat(rows.flatValues().toFloatArray()).containsExactly(3, 6);
    assertThat(rows.rowSplits().getFirst().toLongArray()).containsExactly(0, 0, 2);
  }

  @Test
  void choosesMetaGraphsByTag() {
    Path path = Fixtures.path("version_1");
    assertThat(SavedModel.load(path).tags()).containsExactly("serve");
    assertThatThrownBy(() -> SavedModel.loader().tags("train").load(path).signature())
        .hasMessageContaining("no signatures");
    assertThatThrownBy(() -> SavedModel.loader().tags("gpu").load(path))
        .hasMessageContainingAll("[gpu]", "[train] and [serve]");
  }

  @Test
  void checksInputsBeforeAnythingRuns() {
    SavedModel model = load("dense");
    Tensor row = tensor(new float[][] {{1, 2, 3}});
    assertThatThrownBy(() -> model.call(Map.of("z", row)))
        .hasMessageContainingAll("no input 'z'", "'x'");
    assertThatThrownBy(() -> model.call(Map.of("x", row, "z", row)))
        .hasMessageContaining("no input 'z'");
    assertThatThrownBy(() -> model.call(Map.of())).hasMessageContaining("needs a value for 'x'");
    assertThatThrownBy(() -> model.call(tensor(new double[][] {{1, 2, 3}})))
        .hasMessageContainingAll("float64", "expects float32");
    assertThatThrownBy(() -> model.call(tensor(new float[] {1, 2, 3})))
        .hasMessageContainingAll("[3]", "[?, 3]", "batch");
    assertThatThrownBy(() -> model.signature("other"))
        .hasMessageContainingAll("'other'", "'count', 'serving_default'");
    assertThatThrownBy(() -> model.signature("count").call(tensor(1)))
        .hasMessageContaining("with a map");
  }

  @Test
  void opsReachOnlyTheFilesThatAreAllowed() throws IOException {
    Path path = Fixtures.copy("files", folder);
    Files.writeString(path.resolve("own.txt"), "own");
    Path outside = Files.writeString(folder.resolve("files.txt"), "outside");
    Tensor outsideName = tensor(path.resolve("../files.txt").toString());
    SavedModel model = SavedModel.load(path);

    assertThat(model.signature("read").call(tensor(path.resolve("own.txt").toString())).toString())
        .contains("own");
    assertThatThrownBy(() -> model.signature("read").call(outsideName))
        .hasMessageContaining("may not read");
    assertThatThrownBy(
            () -> model.signature("write").call(tensor(path.resolve("own.txt").toString())))
        .hasMessageContaining("may not write");

    SavedModel reader = SavedModel.loader().allowReading(outside).load(path);
    assertThat(reader.signature("read").call(outsideName).toString()).contains("outside");
    assertThatThrownBy(() -> reader.signature("write").call(outsideName))
        .hasMessageContaining("may not write");
    SavedModel.loader().allowWriting(folder).load(path).signature("write").call(outsideName);
    assertThat(outside).hasContent("written");
  }

  @Test
  void anUnsupportedOpBlocksOnlyItsSignature() {
    ModelSummary summary = SavedModel.loader().inspect(Fixtures.path("files"));
    assertThat(summary.unsupportedOps()).containsExactly("TPUOrdinalSelector");
    assertThat(summary.signatures())
        .filteredOn(entry -> entry.unsupportedOps().isEmpty())
        .extracting(ModelSummary.Entry::name)
        .containsExactly("read", "write");
    assertThat(summary.ops()).containsEntry("ReadFile", 1).doesNotContainKey("SaveV2");
    ModelFunction blocked = load("files").signature("unsupported");
    assertThatThrownBy(() -> blocked.call(Map.of("path", tensor(""))))
        .hasMessageContaining("TPUOrdinalSelector");
  }

  @Test
  void profilesCountTheArithmeticOfProducts() {
    List<StepTiming> steps =
        load("dense").signature().profile(Map.of("x", tensor(new float[5][3])));
    assertThat(steps.stream().mapToLong(StepTiming::flops).sum()).isEqualTo(2 * 5 * 3 * 2);
  }

  @Test
  void eightThreadsGetTheirOwnAnswers() throws Exception {
    SavedModel model = load("dense");
    var start = new CyclicBarrier(8);
    try (ExecutorService threads = Executors.newFixedThreadPool(8)) {
      List<Future<?>> callers = new ArrayList<>();
      for (int seed = 0; seed < 8; seed++) {
        var random = new Random(seed);
        callers.add(threads.submit(() -> start.await() + callManyTimes(model, random)));
      }
      for (Future<?> caller : callers) {
        caller.get();
      }
    }
  }

  private static int callManyTimes(SavedModel model, Random random) {
    for (int call = 0; call < 300; call++) {
      float[][] rows = new float[1 + random.nextInt(40)][];
      Arrays.setAll(
          rows,
          _ -> new float[] {random.nextInt(-9, 9), random.nextInt(99), random.nextInt(-9, 9)});
      assertThat(model.call(tensor(rows)).toFloatArray()).isEqualTo(dense(rows));
    }
    return 0;
  }
}
