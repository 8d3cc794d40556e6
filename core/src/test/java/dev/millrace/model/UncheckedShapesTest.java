package dev.millrace.model;

import static dev.millrace.types.DType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.bridge.Bridge;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UncheckedShapesTest {
  @Test
  void anyShapeRunsUntilAnOpRefusesIt(@TempDir Path folder) {
    Path path = folder.resolve("model");
    SavedModel.save(
        path,
        Tf.function((Tensor x) -> Map.of("y", x.add(Tf.tensor(new float[] {1, 2}))))
            .trace(TensorSpec.of("x", FLOAT32, -1, 2)));
    Map<String, Tensor> vector = Map.of("x", Tf.tensor(new float[] {10, 20}));
    assertThatThrownBy(() -> SavedModel.load(path).call(vector)).hasMessageContaining("has shape");

    SavedModel model = SavedModel.loader().checkShapes(false).load(path);
    assertThat(Bridge.host(model.call(vector).get("y")).toFloats()).containsExactly(11, 22);
    assertThatThrownBy(() -> model.call(Map.of("x", Tf.tensor(new float[3]))))
        .hasMessageContaining("Input 'x' has shape [3]");
  }
}
