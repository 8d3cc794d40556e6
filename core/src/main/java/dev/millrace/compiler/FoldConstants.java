package dev.millrace.compiler;

import dev.millrace.graph.FlowOp;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.types.MillraceException;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Infers every shape, and replaces by constants the nodes whose values follow from constants and
 * known shapes. A node that fails is left to fail when it runs.
 */
final class FoldConstants implements Pass {
  /** A result may have this many elements more than its inputs; larger ones are cheaper to redo. */
  private static final long MAX_GROWTH = 1 << 16;

  @Override
  public void apply(Rewriter graph) {
    for (Node node : graph.nodes()) {
      graph.inference().inferQuietly(node);
      if (node.is("Const") || !isFoldable(node) || node.outputs().isEmpty()) {
        continue;
      }
      boolean allConstant = node.inputs().stream().allMatch(input -> input.constant() != null);
      // A value that follows from a shape alone would be live where its input is dead.
      HostTensor[] values = allConstant || !graph.hasDeadValues() ? inferred(node) : null;
      values = values == null && allConstant ? evaluate(graph, node) : values;
      if (values != null) {
        replace(graph, node, values);
      }
    }
  }

  static boolean isFoldable(Node node) {
    return !KernelCatalog.touchesState(node)
        && !node.inputs().isEmpty()
        && FlowOp.of(node) == FlowOp.NONE
        && !node.is("LoopCond")
        && !node.is("PlaceholderWithDefault")
        // Each run makes a dataset of its own, with its own cache and count of shuffles.
        && !node.op().contains("Dataset")
        && node.functions().isEmpty();
  }

  private static HostTensor @Nullable [] inferred(Node node) {
    HostTensor[] values = new HostTensor[node.outputs().size()];
    for (int i = 0; i < values.length; i++) {
      HostTensor value = SmallValues.known(node.output(i));
      if (value == null) {
        return null;
      }
      values[i] = value;
    }
    return values;
  }

  private static HostTensor @Nullable [] evaluate(Rewriter graph, Node node) {
    HostTensor[] inputs = node.inputs().stream().map(Output::constant).toArray(HostTensor[]::new);
    long budget = MAX_GROWTH + Arrays.stream(inputs).mapToLong(HostTensor::size).sum();
    if (node.outputs().stream().anyMatch(output -> output.shape().elementCount() > budget)) {
      return null;
    }
    try {
      return graph.target().evaluate(node, inputs);
    } catch (MillraceException e) {
      return null;
    }
  }

  private static void replace(Rewriter graph, Node node, HostTensor[] values) {
    // In a loop or a branch, control inputs are what keeps a constant there.
    Set<Node> controls = new LinkedHashSet<>(node.controls());
    if (graph.hasDeadValues()) {
      node.inputs().forEach(input -> controls.addAll(input.node().controls()));
    }
    for (Output output : node.outputs()) {
      if (!node.isRemoved() && (output.isUsed() || node.hasControlled())) {
        Output constant = graph.constant(node, values[output.index()]);
        controls.forEach(constant.node()::addControl);
        graph.replace(output, constant);
        graph.removeIfUnused(constant.node());
      }
    }
  }
}
