package dev.millrace.spi;

import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Context;
import dev.millrace.Graph;
import dev.millrace.GraphNode;
import dev.millrace.Op;
import dev.millrace.Raw;
import dev.millrace.Session;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.TracedFunction;
import dev.millrace.spi.GraphPass.Stage;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;

class GraphPassesTest {
  /** Turns each negation into a square. */
  private static final GraphPass SQUARES =
      draft -> {
        for (GraphNode node : draft.graph().nodes()) {
          if (node.op().equals("Neg")) {
            draft.redirect(
                node.output(0), draft.graph().build(() -> node.inputs().getFirst().square()));
          }
        }
      };

  private final Context context = Context.builder().cpuDevices(2).build();
  private final Graph graph = context.run(Graph::new);
  private final Session session = new Session(graph);
  private final GraphPasses passes = GraphPasses.of(session);
  private final Tensor x = graph.placeholder("x", DType.FLOAT32, Shape.scalar());
  private final GraphNode anchor = graph.newNode("NoOp", "anchor").device("/cpu:1").finish();
  private final GraphNode y = graph.newNode("Neg", "y").input(x).colocateWith(anchor).finish();
  private final List<String> log = new ArrayList<>();

  @AfterEach
  void close() {
    session.close();
    context.close();
  }

  private float runOnThree() {
    return session.feed(x, tensor(3f)).fetch(y.output(0)).toFloat();
  }

  @Test
  @DisplayName("GRA-42 passes run by stage and then by phase, and see what the stage has done")
  void order() {
    passes.register(Stage.AFTER_PARTITIONING, -9, draft -> log.add("partition " + draft.fetches()));
    passes.register(
        Stage.AFTER_WIRING,
        0,
        draft -> log.add(draft.graph().nodes().stream().map(GraphNode::op).toList().toString()));
    passes.register(Stage.AFTER_PLACEMENT, 0, draft -> log.add(draft.graph().node("y").device()));
    passes.register(
        Stage.BEFORE_PLACEMENT,
        2,
        draft -> log.add("device '" + draft.graph().node("y").device() + "'"));
    passes.register(Stage.BEFORE_PLACEMENT, 1, draft -> log.add("feeds " + draft.feeds()));
    assertThat(runOnThree()).isEqualTo(-3f);
    assertThat(log)
        .containsExactly(
            "feeds [x:0]",
            "device ''",
            "/job:localhost/replica:0/task:0/device:CPU:1",
            "[_Arg, Neg, _Retval]",
            "partition [y:0]");
  }

  @Test
  @DisplayName("GRA-42 a pass belongs to one session, rewrites at any stage, and can be withdrawn")
  void rewriting() {
    for (Stage stage : Stage.values()) {
      try (var _ = passes.register(stage, 0, SQUARES);
          var _ = passes.register(stage, 1, draft -> draft.replace(draft.graph().toGraphDef()));
          var other = new Session(graph)) {
        assertThat(runOnThree()).isEqualTo(9f);
        assertThat(other.feed(x, tensor(3f)).fetch("y").toFloat()).isEqualTo(-3f);
      }
      assertThat(runOnThree()).isEqualTo(-3f);
    }
  }

  @Test
  @DisplayName("GRA-42 GRA-44 a context's passes see each of its functions once")
  void functions() {
    context.registerFunction(
        graph.newFunction("Negate").inputs(x).outputs(y.output(0)).finish().toFunctionDef());
    TracedFunction<Tensor> traced = Tf.function((Tensor in) -> Raw.neg(in));
    Supplier<List<Float>> both =
        () ->
            context.run(() ->
                List.of(
                    traced.call(tensor(3f)).toFloat(),
                    Op.of("Negate").input(tensor(4f)).execute().getFirst().toFloat()));
    try (var _ = GraphPasses.of(context).register(Stage.AFTER_PLACEMENT, 0, SQUARES);
        var _ =
            GraphPasses.of(context)
                .register(
                    Stage.AFTER_WIRING, 0, draft -> log.add(draft.function().orElseThrow()))) {
      assertThat(both.get()).containsExactly(9f, 16f);
      assertThat(both.get()).containsExactly(9f, 16f);
    }
    assertThat(log).hasSize(2).endsWith("Negate");
    assertThat(both.get()).containsExactly(-3f, -4f);
  }

  @Test
  @DisplayName("GRA-43 a failing pass stops the run, and nothing of it is kept")
  void failing() {
    passes.register(Stage.AFTER_PLACEMENT, 0, SQUARES);
    passes.register(
        Stage.AFTER_WIRING,
        0,
        _ -> {
          log.add("called");
          if (log.size() == 1) {
            throw StatusCode.ABORTED.error("Not yet.");
          }
        });
    assertFails(StatusCode.ABORTED, this::runOnThree).hasMessage("Not yet.");
    assertThat(runOnThree()).isEqualTo(9f);
  }

  @Test
  @DisplayName("GRA-44 passes run once for each request, on a copy")
  void reuse() {
    byte[] before = graph.toGraphDef();
    passes.register(Stage.BEFORE_PLACEMENT, 0, SQUARES);
    passes.register(Stage.BEFORE_PLACEMENT, 1, _ -> log.add("called"));
    assertThat(runOnThree()).isEqualTo(9f);
    assertThat(session.feed("x", tensor(1f, 2f)).fetch("y:0").toFloatArray())
        .containsExactly(1f, 4f);
    assertThat(log).hasSize(1);
    session.run("anchor");
    assertThat(log).hasSize(2);
    assertThat(graph.toGraphDef()).isEqualTo(before);
  }
}
