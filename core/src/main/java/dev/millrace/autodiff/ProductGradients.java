package dev.millrace.autodiff;

import static dev.millrace.autodiff.ShapeTerms.dimOf;
import static dev.millrace.autodiff.ShapeTerms.flat;
import static dev.millrace.autodiff.ShapeTerms.integer;
import static dev.millrace.autodiff.ShapeTerms.joined;
import static dev.millrace.autodiff.ShapeTerms.part;
import static dev.millrace.autodiff.ShapeTerms.rankOf;
import static dev.millrace.autodiff.ShapeTerms.reshapeLike;
import static dev.millrace.autodiff.ShapeTerms.shapeOf;
import static dev.millrace.autodiff.ShapeTerms.sumToShape;
import static dev.millrace.autodiff.ShapeTerms.tail;
import static dev.millrace.autodiff.ShapeTerms.unbroadcast;
import static dev.millrace.autodiff.Terms.cast;
import static dev.millrace.autodiff.Terms.conj;
import static dev.millrace.autodiff.Terms.op;
import static dev.millrace.autodiff.Terms.scalarLike;

import dev.millrace.Tensor;
import dev.millrace.graph.Attributes;
import java.util.function.IntPredicate;

/** Matrix products and Einsum. */
final class ProductGradients {
  private static final String ELLIPSIS = "...";

  private ProductGradients() {}

  static void register(RuleTable rules) {
    product(rules, "MatMul", "transpose_a", "transpose_b");
    product(rules, "BatchMatMul BatchMatMulV2 BatchMatMulV3", "adj_x", "adj_y");
    rules.eachInput("Einsum", ProductGradients::einsum);
  }

  private static void product(RuleTable rules, String ops, String flipFirst, String flipSecond) {
    rules.eachInput(
        ops,
        (op, index) -> {
          boolean flipA = op.attrs().getBoolean(flipFirst);
          boolean flipB = op.attrs().getBoolean(flipSecond);
          Tensor dy = op.upstream(0);
          // MatMul's flags only transpose, where the batched ops' also conjugate.
          boolean isPlain = op.name().equals("MatMul");
          Tensor other =
              cast(isPlain ? conj(op.input(1 - index)) : op.input(1 - index), dy.dtype());
          Factor[] factors =
              index == 0
                  ? flipA ? factors(other, flipB, dy, true) : factors(dy, false, other, !flipB)
                  : flipB ? factors(dy, true, other, flipA) : factors(other, !flipA, dy, false);
          var attrs =
              Attributes.of(flipFirst, factors[0].flipped).with(flipSecond, factors[1].flipped);
          Tensor gradient =
              op(isPlain ? "MatMul" : "BatchMatMulV2", attrs, factors[0].matrix, factors[1].matrix);
          return isPlain
              ? gradient
              : cast(unbroadcast(gradient, op.input(index)), op.input(index).dtype());
        });
  }

  private record Factor(Tensor matrix, boolean flipped) {}

  private static Factor[] factors(Tensor left, boolean flipLeft, Tensor right, boolean flipRight) {
    return new Factor[] {new Factor(left, flipLeft), new Factor(right, flipRight)};
  }

  /** Swaps an operand with the result, and then restores the labels that only the operand has. */
  private static Tensor einsum(Backward op, int index) {
    String[] sides = op.attrs().getString("equation").replace(" ", "").split("->", -1);
    String[] operands = sides[0].split(",", -1);
    Tensor x = op.input(index);
    boolean broadcasts = sides[1].contains(ELLIPSIS);
    String own = operands[index];
    own = broadcasts && !own.contains(ELLIPSIS) ? own + ELLIPSIS : own;
    String other = operands.length == 2 ? operands[1 - index] : "";
    String shared = labels(own, label -> (sides[1] + other).indexOf(label) >= 0, broadcasts);
    String summed = labels(own, label -> (sides[1] + other).indexOf(label) < 0, false);
    Tensor gradient =
        operands.length == 2
            ? contract(
                sides[1] + "," + other + "->" + shared, op.upstream(0), conj(op.input(1 - index)))
            : contract(sides[1] + "->" + shared, op.upstream(0));
    if (!summed.isEmpty()) {
      String labelled = operands[index];
      Tensor sizes =
          joined(
              summed
                  .chars()
                  .mapToObj(label -> dimOf(x, axisOf(labelled, label)))
                  .toArray(Tensor[]::new));
      gradient =
          contract(
              shared + "," + summed + "->" + own, gradient, op("Fill", sizes, scalarLike(x, 1)));
    } else if (!shared.equals(own)) {
      gradient = contract(shared + "->" + own, gradient);
    }
    if (!broadcasts) {
      return gradient;
    }
    int start = own.indexOf(ELLIPSIS);
    Tensor ones = op("Fill", flat(rankOf(gradient).sub(rankOf(x))), integer(1));
    return reshapeLike(
        sumToShape(gradient, joined(part(shapeOf(x), 0, start), ones, tail(shapeOf(x), start))), x);
  }

  private static Tensor contract(String equation, Tensor... operands) {
    return op("Einsum", Attributes.of("equation", equation), operands);
  }

  /** Returns the distinct labels that pass a test, in order, with or without the ellipsis. */
  private static String labels(String subscripts, IntPredicate test, boolean withEllipsis) {
    var kept = new StringBuilder();
    subscripts
        .chars()
        .distinct()
        .forEach(label -> {
          if (label == '.' ? withEllipsis : test.test(label)) {
            kept.append(label == '.' ? ELLIPSIS : Character.toString(label));
          }
        });
    return kept.toString();
  }

  /** A label behind the ellipsis counts from the end. */
  private static int axisOf(String subscripts, int label) {
    int position = subscripts.indexOf(label);
    int ellipsis = subscripts.indexOf(ELLIPSIS);
    return ellipsis >= 0 && position > ellipsis ? position - subscripts.length() : position;
  }
}
