package dev.millrace.accelerator.plugin;

import static dev.millrace.Tf.tensor;
import static dev.millrace.accelerator.plugin.Failures.assertFails;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.UNIMPLEMENTED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Context;
import dev.millrace.Op;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.spi.CustomOp;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Uses the ops that {@code probe_ops.c} defines. */
class PluginOpTest {
  private static void with(String options, Consumer<Probe> test) {
    try (Probe probe = Probe.ops(options)) {
      Plugin plugin = probe.load();
      try (Context context = Context.builder().build()) {
        plugin.customOps().forEach(op -> op.register(context));
        context.run(() -> test.accept(probe));
      }
    }
  }

  private static Tensor matrix() {
    return tensor(new float[][] {{1, 2, 3}, {4, 5, 6}});
  }

  private static Tensor rowSums(Tensor x) {
    return Op.of("ProbeRowSums").input(x).execute().getFirst();
  }

  /** Returns the shapes that ops get while they are traced for an input of this shape. */
  private static List<Shape> traced(Shape input, Function<Tensor, List<Tensor>> ops) {
    List<Shape> shapes = new ArrayList<>();
    var _ =
        Tf.function(
                (Tensor x) -> {
                  ops.apply(x).forEach(output -> shapes.add(output.shape()));
                  return x;
                })
            .trace(new TensorSpec("x", DType.FLOAT32, input));
    return shapes;
  }

  private static List<Shape> assortedShapes(Shape input) {
    return traced(input, x -> Op.of("ProbeShapes").inputList(List.of(x, x, x)).execute());
  }

  @Test
  void anOpRunsOnTheCpuWithItsAttributes() {
    with(
        "",
        probe -> {
          assertThat(probe.load().customOps())
              .extracting(CustomOp::name)
              .containsExactly("ProbeRowSums", "ProbeCount", "ProbeShapes");
          assertThat(rowSums(matrix()).toFloatArray()).containsExactly(6, 15);
          Op scaled = Op.of("ProbeRowSums").input(matrix()).attr("scale", 2f);
          assertThat(scaled.execute().getFirst().toFloatArray()).containsExactly(12, 30);
          assertThat(rowSums(Tf.zeros(0, 3)).shape()).isEqualTo(Shape.of(0));
          assertFails(UNIMPLEMENTED, "on the CPU", () -> rowSums(matrix().cast(DType.FLOAT16)));
          assertFails(
              INVALID_ARGUMENT, "must be one of", () -> rowSums(matrix().cast(DType.INT32)));
        });
  }

  @Test
  void anOpPrefersTheKernelForADevice() {
    try (Probe device = Probe.device("")) {
      device.load();
      with(
          "",
          probe -> {
            assertThat(rowSums(matrix()).neg().toFloatArray()).containsExactly(-6, -15);
            assertThat(probe.log()).contains("on the device");
          });
    }
  }

  @Test
  void aKernelKeepsItsStateUntilThePluginIsShutDown() {
    with(
        "",
        probe -> {
          for (int expected = 1; expected <= 3; expected++) {
            assertThat(Op.of("ProbeCount").execute().getFirst().toFloat()).isEqualTo(expected);
          }
          assertThat(probe.log()).containsExactly("create");
          probe.load().close();
          assertThat(probe.log()).containsExactly("create", "destroy");
          assertFails(FAILED_PRECONDITION, "shut down", () -> Op.of("ProbeCount").execute());
          assertThat(OpRegistry.find("ProbeCount")).isNull();
        });
  }

  @Test
  void theShapeFunctionServesTracingAndRunning() {
    with(
        "",
        _ -> {
          assertThat(traced(Shape.of(7, -1), x -> List.of(rowSums(x))))
              .containsExactly(Shape.of(7));
          assertThat(traced(Shape.unknown(), x -> List.of(rowSums(x))))
              .containsExactly(Shape.of(-1));
          assertFails(INVALID_ARGUMENT, "rank 2, but is [3]", () -> rowSums(tensor(1f, 2f, 3f)));
        });
  }

  /** {@code interop/check_plugins.py} expects the same of TensorFlow. */
  @Test
  void shapesAreTakenApartAndJoined() {
    with(
        "",
        _ -> {
          assertThat(assortedShapes(Shape.of(4, -1, 6)))
              .containsExactly(
                  Shape.of(-1, 6, 4, -1, 6),
                  Shape.of(3, 1),
                  Shape.of(3),
                  Shape.of(6),
                  Shape.scalar());
          Shape any = Shape.unknown();
          assertThat(assortedShapes(Shape.of(4, -1)))
              .containsExactly(
                  Shape.of(4, -1, 4, -1), Shape.of(3, 1), Shape.of(2), any, Shape.scalar());
          assertThat(assortedShapes(any))
              .containsExactly(any, Shape.of(3, 1), any, any, Shape.scalar());
          assertFails(INVALID_ARGUMENT, "rank 1 or more", () -> assortedShapes(Shape.scalar()));
          assertFails(INVALID_ARGUMENT, "no axis -2", () -> assortedShapes(Shape.of(5)));
          assertFails(INVALID_ARGUMENT, "rank 3 or less", () -> assortedShapes(Shape.ofRank(4)));
        });
  }

  @ParameterizedTest
  @CsvSource({
    "input=1, INVALID_ARGUMENT, no input 1",
    "stale, INVALID_ARGUMENT, TF_ShapeHandle is null",
    "end=2, INTERNAL, 'declared as float32[2, 3]'"
  })
  void aShapeFunctionsMistakeFailsOnlyItsOp(String fault, StatusCode code, String text) {
    with(
        fault,
        probe -> {
          assertFails(code, text, () -> rowSums(matrix()));
          probe.set("");
          assertThat(rowSums(Tf.zeros(1, 4)).toFloatArray()).containsExactly(0);
        });
  }

  @Test
  void aSecondDefinitionIsRefusedAndTheFirstStays() {
    with(
        "",
        _ -> {
          try (Probe second = Probe.ops("")) {
            assertThat(second.load().customOps()).isEmpty();
            assertThat(second.log()).hasSize(5).allMatch(line -> line.startsWith("refused 6"));
          }
          assertThat(OpRegistry.find("ProbeRowSums")).isNotNull();
          assertThat(rowSums(matrix()).toFloatArray()).containsExactly(6, 15);
        });
  }

  @Test
  void aRefusedPluginLeavesNoOpOfItsStaticInitializer() throws IOException {
    Path library =
        CCompiler.libraryOf(
            """
            void *TF_NewOpDefinitionBuilder(const char *), *TF_NewStatus(void);
            void TF_RegisterOpDefinition(void *, void *), TF_SetStatus(void *, int, const char *);
            int TF_OpIsStateful(const char *, void *), TF_GetCode(void *);
            __attribute__((constructor)) static void define(void) {
              TF_RegisterOpDefinition(TF_NewOpDefinitionBuilder("Early"), TF_NewStatus());
            }
            void TF_InitGraph(void *params, void *status) {
              TF_OpIsStateful("Early", status);
              if (TF_GetCode(status) == 0) TF_SetStatus(status, 15, "it was defined");
            }
            """);
    assertFails(StatusCode.DATA_LOSS, "it was defined", () -> Plugin.load(library));
    assertThat(OpRegistry.find("Early")).isNull();
  }
}
