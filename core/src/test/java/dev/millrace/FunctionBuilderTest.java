package dev.millrace;

import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.OUT_OF_RANGE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.autodiff.GraphGradients;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;

class FunctionBuilderTest {
  private final Graph graph = new Graph();
  private final Tensor x = graph.placeholder("x", FLOAT32, Shape.scalar());
  private final Tensor y = graph.placeholder("y", FLOAT32, Shape.scalar());
  private final Tensor difference =
      graph.newNode("Sub", "difference").input(x).input(y).finish().output(0);

  private FunctionBuilder ofXAndY(String name) {
    return graph.newFunction(name).inputs(x, y);
  }

  private static List<Float> onFiveAndTwo(FunctionBuilder function) {
    return function.finish().call(tensor(5f), tensor(2f)).stream().map(Tensor::toFloat).toList();
  }

  @Test
  @DisplayName("GRA-35 the body is every other node, unless it is listed")
  void bodies() {
    assertThat(onFiveAndTwo(ofXAndY("Difference").outputs(difference))).containsExactly(3f);
    assertThat(onFiveAndTwo(ofXAndY("Swap").body(List.of()).outputs(y, x))).containsExactly(2f, 5f);
    GraphNode pair = graph.newNode("IdentityN", "pair").inputList(List.of(x, y)).finish();
    assertFails(INVALID_ARGUMENT, graph.newFunction("F").inputs(pair.output(0))::finish);
    assertThat(
            onFiveAndTwo(
                graph
                    .newFunction("Second")
                    .inputs(pair.output(0), pair.output(1))
                    .body(List.of())
                    .outputs(pair.output(1))))
        .containsExactly(2f);
  }

  @Test
  @DisplayName("GRA-36 references may not cross a function's border")
  void references() {
    Tensor variable =
        graph
            .newNode("VariableV2", "v")
            .attr("dtype", FLOAT32)
            .attr("shape", Shape.scalar())
            .finish()
            .output(0);
    assertFails(INVALID_ARGUMENT, graph.newFunction("Takes").inputs(variable)::finish)
        .hasMessageContainingAll("'v'", "Output 0", "float32_ref", "'Takes'");
    assertFails(INVALID_ARGUMENT, ofXAndY("Gives").outputs(variable)::finish)
        .hasMessageContaining("'Gives'");
    GraphNode assigned =
        graph.newNode("Assign", "assign").input(variable).input(difference).finish();
    Tensor read = graph.newNode("Neg", "read").input(assigned, 0).finish().output(0);
    assertThat(onFiveAndTwo(ofXAndY("Holds").outputs(read))).containsExactly(-3f);
  }

  @Test
  @DisplayName("GRA-37 inputs and output names are distinct, but outputs need not be")
  void repeats() {
    assertFails(INVALID_ARGUMENT, ofXAndY("F").inputs(x)::finish);
    assertFails(INVALID_ARGUMENT, ofXAndY("F").output("same", x).output("same", y)::finish);
    assertFails(OUT_OF_RANGE, () -> ofXAndY("F").outputs(graph.tensor("difference:2")));
    assertThat(onFiveAndTwo(ofXAndY("Repeats").outputs(difference, difference, x)))
        .containsExactly(3f, 3f, 5f);
  }

  @Test
  @DisplayName("GRA-38 all that the body needs is in it or an argument")
  void closedBodies() {
    List<GraphNode> subtraction = List.of(graph.nodeOf(difference));
    assertFails(INVALID_ARGUMENT, graph.newFunction("F").inputs(x).body(subtraction)::finish);
    assertFails(INVALID_ARGUMENT, ofXAndY("F").body(List.of()).outputs(difference)::finish);
    GraphNode late = graph.newNode("Neg", "late").input(x).after(graph.node("y")).finish();
    assertFails(INVALID_ARGUMENT, graph.newFunction("F").inputs(x).body(List.of(late))::finish);
    assertThat(onFiveAndTwo(ofXAndY("Waits").body(List.of(late)).outputs(late.output(0))))
        .containsExactly(-5f);
  }

  @Test
  @DisplayName("GRA-39 names come from nodes, and the hash from the definition")
  void names() {
    Tensor first = graph.placeholder("Layer/In-1", FLOAT32, Shape.scalar());
    Tensor second = graph.placeholder("layer.in.1", FLOAT32, Shape.scalar());
    GraphFunction function = graph.newFunction("F").inputs(first, second, x).outputs(x).finish();
    assertThat(function.inputNames()).containsExactly("layer_in_1", "layer_in_1_1", "x");
    assertThat(function.outputNames()).containsExactly("x_1");
    Function<Tensor, String> hashed =
        result -> ofXAndY("F").outputs(result).appendHash(true).finish().name();
    assertThat(hashed.apply(x))
        .matches("F_\\w+")
        .isEqualTo(hashed.apply(x))
        .isNotEqualTo(hashed.apply(y));
  }

  @Test
  @DisplayName("GRA-40 stateful nodes mark a function, and control outputs always run")
  void effects() {
    assertThat(ofXAndY("F").outputs(x).finish().isStateful()).isFalse();
    Tensor handle = graph.placeholder("handle", DType.RESOURCE, Shape.scalar());
    GraphNode add =
        graph.newNode("AssignAddVariableOp", "add").input(handle).input(difference).finish();
    GraphFunction accumulate = ofXAndY("Accumulate").inputs(handle).controlOutput(add).finish();
    assertThat(accumulate.isStateful()).isTrue();
    Variable total = Tf.variable(tensor(0f));
    accumulate.call(tensor(5f), tensor(2f), total.handle());
    GraphFunction.fromFunctionDef(accumulate.toFunctionDef())
        .call(tensor(5f), tensor(2f), total.handle());
    assertThat(total.value().toFloat()).isEqualTo(6f);
  }

  @Test
  @DisplayName("GRA-41 a graph takes each function and gradient once, or nothing at all")
  void libraries() {
    var target = new Graph();
    GraphFunction function = ofXAndY("F").outputs(difference).finish();
    Tensor upstream = graph.placeholder("upstream", FLOAT32, Shape.scalar());
    Function<String, GraphFunction> gradient =
        name -> ofXAndY(name).inputs(upstream).outputs(y, upstream).finish();
    target.addFunction(function);
    target.addFunction(function, gradient.apply("G"));
    target.addFunction(function, gradient.apply("G"));
    assertFails(INVALID_ARGUMENT, () -> target.addFunction(ofXAndY("F").outputs(x).finish()));
    assertFails(INVALID_ARGUMENT, () -> target.addFunction(ofXAndY("AddV2").outputs(x).finish()));
    assertFails(INVALID_ARGUMENT, () -> target.addFunction(function, gradient.apply("H")));
    assertFails(INVALID_ARGUMENT, () -> target.removeFunction("H"));
    target.addFunction(gradient.apply("Spare"));
    target.removeFunction("Spare");
    assertThat(target.functions()).extracting(GraphFunction::name).containsExactly("F", "G");

    Tensor input = target.placeholder("input", FLOAT32, Shape.scalar());
    Tensor call = target.newNode("F", "call").input(input).input(tensor(2f)).finish().output(0);
    assertFails(FAILED_PRECONDITION, () -> target.removeFunction("F"));
    Tensor slope = GraphGradients.of(target, call).add(input).get(input);
    try (var session = new Session(target)) {
      assertThat(session.feed(input, tensor(7f)).fetchAll(call, slope))
          .extracting(Tensor::toFloat)
          .containsExactly(5f, 2f);
    }
  }
}
