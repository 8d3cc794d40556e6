package dev.millrace.cluster;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.Computation;
import dev.millrace.graph.Dataflow;
import dev.millrace.graph.FunctionDefinition;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.graph.StandardOps;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Builds a function whose nodes ask for tasks. */
final class Body {
  static final Attributes FLOAT = Attributes.of("dtype", DType.FLOAT32);

  private final Dataflow graph = new Dataflow();
  private final List<Output> arguments = new ArrayList<>();
  private String device = "";

  Output argument(DType dtype) {
    arguments.add(Computation.addArgument(graph, "x", dtype, arguments.size()));
    return arguments.getLast();
  }

  /** Puts the nodes that follow on a task. */
  Body on(int task) {
    device = "/job:worker/task:" + task;
    return this;
  }

  Node node(String op, Attributes attrs, Output... inputs) {
    return graph.addOp(graph.uniqueName(op), StandardOps.get(op), attrs, List.of(inputs), device);
  }

  Output op(String op, Output... inputs) {
    return node(op, Attributes.NONE, inputs).output(0);
  }

  Output constant(float value) {
    return node("Const", FLOAT.with("value", HostTensor.scalar(value))).output(0);
  }

  Output read(Output variable) {
    return node("ReadVariableOp", FLOAT, variable).output(0);
  }

  FunctionDefinition returning(String name, Output... results) {
    List<Node> effects = graph.nodes().stream().filter(node -> node.outputs().isEmpty()).toList();
    return FunctionDefinition.of(
        name,
        Computation.of(graph, arguments, List.of(results), effects),
        IntStream.range(0, results.length).mapToObj(i -> "y" + i).toList());
  }
}
