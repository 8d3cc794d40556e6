package dev.millrace.model;

import static dev.millrace.Tf.function;
import static dev.millrace.Tf.tensor;
import static dev.millrace.Tf.variable;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.STRING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ConcreteFunction;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.testing.Fixtures;
import dev.millrace.types.Shape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ModelExportTest {
  private static final TensorSpec X = TensorSpec.of("x", FLOAT32, -1);

  @TempDir Path folder;

  record Parts(Tensor sum, Tensor difference) {}

  private SavedModel reloaded(String name, ConcreteFunction<?> function) {
    SavedModel.save(folder.resolve(name), function);
    return SavedModel.load(folder.resolve(name));
  }

  @Test
  void signaturesKeepTheirNamesAndShareVariables() {
    Variable scale = variable("scale", tensor(2f));
    Variable calls = variable("scale", tensor(0), false);
    Tensor offset = tensor(10f, 20f);
    var parts =
        function((Tensor z, Tensor a) -> new Parts(z.mul(scale).add(a).add(offset), z.sub(a)));
    var grow =
        function(() -> {
          scale.assignAdd(1);
          calls.assignAdd(1);
          return Map.of("calls", calls.value());
        });
    SavedModel.save(
        folder.resolve("model"),
        Map.of(
            "parts",
            parts.trace(TensorSpec.of("z", FLOAT32, 2), TensorSpec.of("a", FLOAT32)),
            "grow",
            grow.trace()));
    var model = SavedModel.load(folder.resolve("model"));
    assertThat(model.variables()).containsOnlyKeys("scale", "scale_1");
    assertThat(model.trainableVariables()).hasSize(1);
    assertThat(model.signature("grow").call(Map.of()).get("calls").toInt()).isEqualTo(1);
    Map<String, Tensor> out =
        model.signature("parts").call(Map.of("z", tensor(1f, 2f), "a", tensor(5f)));
    assertThat(out.get("sum").toFloatArray()).containsExactly(18, 31);
    assertThat(out.get("difference").toFloatArray()).containsExactly(-4, -3);
    assertThat(scale.value().toFloat()).isEqualTo(2);
  }

  @Test
  void controlFlowAndAModelWithoutVariablesSurvive() {
    var shrink =
        function((Tensor x) -> Tf.whileLoop(x, t -> t.reduceMax().greater(1), t -> t.div(2)));
    assertThat(reloaded("loop", shrink.trace(X)).call(tensor(8f, 2f)).toFloatArray())
        .containsExactly(1, 0.25f);
    assertThat(
            reloaded("same", function((Tensor x) -> x).trace(X))
                .call(tensor(8f, 2f))
                .toFloatArray())
        .containsExactly(8, 2);
  }

  @Test
  void aLoadedModelCanBeWrappedAndSavedOverAndOver() {
    SavedModel model = SavedModel.load(Fixtures.path("keras_save"));
    for (int round = 0; round < 3; round++) {
      SavedModel inner = model;
      Variable shift = variable("shift", tensor(100f));
      model =
          reloaded(
              "round" + round,
              function((Tensor x) -> inner.call(x).add(shift))
                  .trace(TensorSpec.of("x", FLOAT32, -1, 2)));
    }
    assertThat(model.call(tensor(new float[][] {{1, 2}})).toFloat()).isEqualTo(307);
    assertThat(model.trainableVariables()).hasSize(5);
  }

  @Test
  void tablesAreSavedWithTheirContents() {
    var tables = SavedModel.load(Fixtures.path("tables"));
    var find = function((Tensor words) -> tables.call(Map.of("words", words)));
    Map<String, Tensor> found =
        reloaded("tables", find.trace(TensorSpec.of("words", STRING, -1)))
            .call(Map.of("words", tensor("blue", "pink")));
    assertThat(found.get("ids").toLongArray()).containsExactly(2, -1);
    assertThat(found.get("prices").toFloatArray()).containsExactly(2.5f, 0);
  }

  @Test
  void assetsTravelWithTheModel() throws IOException {
    Path first = Files.writeString(folder.resolve("note.txt"), "one");
    Path second =
        Files.writeString(
            Files.createDirectory(folder.resolve("other")).resolve("note.txt"), "two");
    var read =
        function(() ->
            List.of(Raw.readFile(SavedModel.asset(first)), Raw.readFile(SavedModel.asset(second))));
    SavedModel.save(folder.resolve("model"), read.trace());
    Files.delete(first);
    Files.delete(second);
    var model = SavedModel.load(Files.move(folder.resolve("model"), folder.resolve("moved")));
    assertThat(model.call(Map.of()).values())
        .extracting(Tensor::toText)
        .containsExactly("one", "two");
  }

  @Test
  void whatCannotBeSavedIsRefusedBeforeAnythingIsWritten() {
    var add = function((Tensor a, Tensor b) -> a.add(b));
    assertThatThrownBy(() -> SavedModel.save(folder.resolve("model"), add.trace(X, X)))
        .hasMessageContainingAll("serving_default", "Two inputs are named 'x'");
    Tensor handle = Raw.varHandleOp(FLOAT32, Shape.scalar());
    assertThatThrownBy(() ->
            SavedModel.save(
                folder.resolve("model"),
                function(() -> Raw.readVariableOp(handle, FLOAT32)).trace()))
        .hasMessageContaining("only a Variable or a lookup table");
    assertThat(folder).isEmptyDirectory();
  }
}
