package dev.millrace.spi;

import static dev.millrace.Tf.function;
import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Context;
import dev.millrace.Graph;
import dev.millrace.Op;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.model.FrozenGraph;
import dev.millrace.model.SavedModel;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CustomOpTest {
  private static final CustomOp SHIFT =
      CustomOp.named("AcmeShift")
          .input("x: T")
          .output("y: T")
          .attr("T: type {float32, float64}")
          .attr("by: float = 1")
          .shapes(call -> List.of(call.input(0)))
          .kernel(call -> List.of(call.input(0).add(call.attrs().getFloat("by"))));

  @AutoClose private final Context context = Context.builder().build();

  private static Tensor shift(Tensor x) {
    return Op.of("AcmeShift").input(x).attr("by", 10f).execute().getFirst();
  }

  @Test
  void runsEagerlyAndTracedInItsContextOnly() {
    SHIFT.register(context);
    context.run(() -> {
      assertThat(shift(tensor(1.0)).toDouble()).isEqualTo(11);
      var traced = function((Tensor x) -> shift(x.neg()).add(shift(tensor(0f))));
      assertThat(traced.trace(TensorSpec.of("x", FLOAT32, -1, 2)).outputs().getFirst().shape())
          .isEqualTo(Shape.of(-1, 2));
      assertThat(traced.call(tensor(new float[][] {{1, 2}})).toFloatArray())
          .containsExactly(19, 18);
      assertFails(INVALID_ARGUMENT, () -> shift(tensor(1)));
    });
    assertFails(NOT_FOUND, () -> shift(tensor(1f)));
    assertFails(StatusCode.ALREADY_EXISTS, () -> SHIFT.register(context));
  }

  @Test
  void runsInALoadedGraph(@TempDir Path folder) throws IOException {
    SHIFT.register(context);
    Graph graph = context.run(() -> new Graph());
    graph.build(() -> shift(Raw.placeholder(FLOAT32)));
    Path file = Files.write(folder.resolve("graph.pb"), graph.toGraphDef());
    FrozenGraph loaded = SavedModel.loader().op(SHIFT).loadFrozen(file);
    assertThat(loaded.function("AcmeShift").call(tensor(1f)).toFloat()).isEqualTo(11);
  }

  @Test
  void reportsWhatUserCodeGetsWrong() {
    CustomOp.named("Throws")
        .output("y: int32")
        .kernel(_ -> List.of(tensor(Integer.parseInt("x"))))
        .register(context);
    CustomOp.named("Mistyped")
        .output("y: int32")
        .kernel(_ -> List.of(tensor(1f)))
        .register(context);
    CustomOp.named("Short").output("y: int32").kernel(_ -> List.of()).register(context);
    context.run(() -> {
      assertFails(StatusCode.UNKNOWN, () -> Op.of("Throws").execute())
          .hasCauseInstanceOf(NumberFormatException.class);
      assertFails(StatusCode.INTERNAL, () -> Op.of("Mistyped").execute())
          .hasMessageContainingAll("Mistyped", "int32");
      assertFails(StatusCode.INTERNAL, () -> Op.of("Short").execute());
    });
    assertFails(
        INVALID_ARGUMENT,
        () -> CustomOp.named("Bad").input("xs: N * float32").kernel(CustomKernel.Call::inputs));
    assertFails(
        INVALID_ARGUMENT,
        () -> CustomOp.named("Neg").input("x: float32").kernel(CustomKernel.Call::inputs));
  }
}
