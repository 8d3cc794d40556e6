package dev.millrace.model;

import static dev.millrace.Tf.tensor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.autodiff.GradientTape;
import dev.millrace.autodiff.Gradients;
import dev.millrace.testing.Fixtures;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FineTuningTest {
  private static final Tensor X = tensor(new float[][] {{1, 2, 3}});

  @TempDir Path folder;

  private static List<Tensor> gradients(Supplier<Tensor> loss, Variable... variables) {
    var tape = new GradientTape();
    Gradients gradients = tape.gradients(tape.record(loss), variables);
    return Arrays.stream(variables).map(gradients::get).toList();
  }

  private static void assertFails(Runnable action, StatusCode code, String text) {
    assertThatThrownBy(action::run)
        .isInstanceOfSatisfying(MillraceException.class, e -> assertThat(e.code()).isEqualTo(code))
        .hasMessageContaining(text);
  }

  @Test
  void variablesAreNamedAndChangeWhatSignaturesCompute() {
    var model = SavedModel.load(Fixtures.path("dense"));
    assertThat(model.variables()).containsOnlyKeys("w", "b", "calls");
    assertThat(model.trainableVariables()).extracting(Variable::name).containsExactly("w", "b");
    assertThat(model.call(X).toFloatArray()).containsExactly(14.5f, 23);
    model.variables().get("b").assignAdd(1);
    assertThat(model.call(X).toFloatArray()).containsExactly(15.5f, 25);
  }

  @Test
  void gradientsFlowThroughASignatureOnATapeAndInATrace() {
    var model = SavedModel.load(Fixtures.path("dense"));
    Variable w = model.variables().get("w");
    assertThat(gradients(() -> model.call(X).reduceSum(), w).getFirst().toFloatArray())
        .containsExactly(1, 2, 2, 4, 3, 6);
    var step =
        Tf.function((Tensor x) -> {
          w.assignSub(gradients(() -> model.call(x).reduceSum(), w).getFirst().mul(0.125));
          return model.call(x);
        });
    assertThat(step.call(X).toFloatArray()).containsExactly(12.75f, 16);
    assertThat(step.call(X).toFloatArray()).containsExactly(11, 9);
    assertThat(model.call(X).toFloatArray()).containsExactly(11, 9);
  }

  @Test
  void twoCopiesOfAModelKeepTheirOwnWeightsInOneTrace() {
    var first = SavedModel.load(Fixtures.path("dense"));
    var second = SavedModel.load(Fixtures.path("dense"));
    second.variables().get("b").assignAdd(1);
    assertThat(Tf.function((Tensor x) -> second.call(x).sub(first.call(x))).call(X).toFloatArray())
        .containsExactly(1, 2);
  }

  @Test
  void aReferenceVariableIsTrainedAndSavedAgain() throws IOException {
    var model = SavedModel.load(Fixtures.path("version_1"));
    Variable factor = model.trainableVariables().getFirst();
    Map<String, Tensor> inputs =
        Map.of("x.flat_values", tensor(1f, 4f), "x.row_splits_0", tensor(0L, 2L));
    Supplier<Tensor> total =
        () -> model.signature("ragged").call(inputs).get("y.flat_values").reduceSum();
    factor.assignSub(gradients(total, factor).getFirst());
    model.save(folder.resolve("tuned"));
    assertThat(SavedModel.load(folder.resolve("tuned")).variables().get("factor").value().toFloat())
        .isEqualTo(-2);
    assertThat(folder.resolve("tuned/saved_model.pbtxt"))
        .hasSameBinaryContentAs(Fixtures.path("version_1/saved_model.pbtxt"));
  }

  @Test
  void savingAgainKeepsAssetsAndTablesAndDropsTheFingerprint() throws IOException {
    Path source = Fixtures.copy("tables", folder);
    Files.writeString(source.resolve("fingerprint.pb"), "old");
    SavedModel.load(source).save(folder.resolve("again"));
    assertThat(folder.resolve("again/fingerprint.pb")).doesNotExist();
    Map<String, Tensor> found =
        SavedModel.load(folder.resolve("again")).call(Map.of("words", tensor("blue", "pink")));
    assertThat(found.get("ids").toLongArray()).containsExactly(2, -1);
    assertThat(found.get("prices").toFloatArray()).containsExactly(2.5f, 0);
  }

  @Test
  void aKerasExportGetsBothCopiesOfEachWeightUpdated() {
    var model = SavedModel.load(Path.of("../examples/digits/model"));
    model.trainableVariables().forEach(variable -> variable.assign(7));
    model.save(folder.resolve("tuned"));
    var reader = CheckpointReader.open(folder.resolve("tuned"));
    assertThat(reader.tensors().stream().filter(spec -> spec.dtype() == DType.FLOAT32))
        .hasSize(8)
        .allSatisfy(spec -> assertThat(reader.read(spec.name()).toFloatArray()).containsOnly(7));
  }

  @Test
  void aModelGoesIntoACheckpoint() {
    var tuned = SavedModel.load(Fixtures.path("keras_save"));
    tuned.trainableVariables().forEach(variable -> variable.assign(3));
    Checkpoint.of(Map.of("model", tuned)).save(folder);
    var fresh = SavedModel.load(Fixtures.path("keras_save"));
    Checkpoint.of(Map.of("model", fresh)).restore(folder);
    assertThat(fresh.call(tensor(new float[][] {{1, 2}})).toFloat()).isEqualTo(12);
  }

  @Test
  void savingNeedsTheOriginalFilesAndANewPath() throws IOException {
    Path source = Fixtures.copy("dense", folder);
    var model = SavedModel.load(source);
    assertFails(() -> model.save(source), StatusCode.ALREADY_EXISTS, "never overwrites");
    Files.delete(source.resolve("variables/variables.index"));
    assertFails(
        () -> model.save(folder.resolve("new")), StatusCode.FAILED_PRECONDITION, "changed or gone");
    assertThat(folder.resolve("new")).doesNotExist();
  }

  @Test
  void aTraceDoesNotLiftTheLimitOnFiles() throws IOException {
    ModelFunction read = SavedModel.load(Fixtures.path("files")).signature("read");
    Tensor path = tensor(Files.writeString(folder.resolve("outside.txt"), "text").toString());
    assertFails(
        () -> Tf.function((Tensor name) -> read.call(name)).call(path),
        StatusCode.PERMISSION_DENIED,
        "ReadFile");
  }

  @Test
  void inputsAreCheckedWhileTracing() {
    var model = SavedModel.load(Fixtures.path("dense"));
    var traced = Tf.function((Tensor x) -> model.call(x));
    assertThat(traced.trace(TensorSpec.of("x", DType.FLOAT32, -1, 3)).outputs().getFirst().shape())
        .isEqualTo(Shape.of(-1, 2));
    assertFails(
        () -> traced.trace(TensorSpec.of("x", DType.FLOAT32, -1, 4)),
        StatusCode.INVALID_ARGUMENT,
        "Input 'x' has shape [?, 4]");
  }
}
