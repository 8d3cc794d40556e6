package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.ops.EinsumEquation;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.stream.IntStream;

/** Matrix products, each as an einsum: the rows' label must reach the output. */
final class ProductRules {
  private ProductRules() {}

  static void register(Rules rules) {
    rules.add("MatMul", step -> product(step, "transpose_a", "transpose_b", false));
    rules.add("BatchMatMul", step -> product(step, "adj_x", "adj_y", false));
    rules.add("BatchMatMulV2 BatchMatMulV3", step -> product(step, "adj_x", "adj_y", true));
    rules.add("Einsum", step -> einsum(step, step.attrs().getString("equation"), true));
  }

  private static void product(Step step, String flipsA, String flipsB, boolean broadcasts) {
    String a = step.attrs().getBoolean(flipsA) ? "...km" : "...mk";
    String b = step.attrs().getBoolean(flipsB) ? "...nk" : "...kn";
    einsum(step, a + "," + b + "->...mn", broadcasts);
  }

  private static void einsum(Step step, String text, boolean broadcasts) {
    List<Shape> shapes =
        IntStream.range(0, step.inputCount()).mapToObj(i -> Shape.ofRank(step.rank(i))).toList();
    EinsumEquation equation = EinsumEquation.parse(text).expand(shapes);
    int first = step.input(0).isSame() ? 1 : 0;
    Rows rows = step.rows(first);
    char label = equation.inputs().get(first).charAt(rows.axis());
    int result = only(step, equation.output(), label);
    step.require(result >= 0, "adds up the rows of the batch");
    for (int i = 0; i < step.inputCount(); i++) {
      int axis = only(step, equation.inputs().get(i), label);
      if (!step.input(i).isSame()) {
        if (i != first) {
          step.match(rows.at(axis), step.rows(i));
        }
      } else if (axis >= 0) {
        boolean isEllipsis = text.indexOf(label) < 0;
        step.require(
            broadcasts && isEllipsis && step.shape(i).size(axis) == 1, Step.DIFFERS_BY_ROW);
      }
    }
    step.set(rows.at(result));
  }

  private static int only(Step step, String term, char label) {
    step.require(term.indexOf(label) == term.lastIndexOf(label), Step.CROSSES_ROWS);
    return term.indexOf(label);
  }
}
