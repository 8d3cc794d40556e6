package dev.millrace.compiler.batching;

import dev.millrace.compiler.analysis.Inference;
import dev.millrace.compiler.batching.Layout.Padded;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.compiler.batching.Layout.Unproven;
import dev.millrace.host.HostTensor;
import java.util.Arrays;
import java.util.List;

/** Padding to the longest row does no harm if it becomes zeros that are summed away. */
final class PaddingRules {
  private PaddingRules() {}

  /** Returns the layout of the result of an op that pads with this input. */
  static Layout paddedWith(Step step, int filler) {
    step.same(filler);
    String reason = Refusal.sentence(step.node(), SparseRules.PADS);
    double value = number(step, filler);
    return Double.isNaN(value) ? new Unproven(reason) : new Padded(value, reason);
  }

  /** Returns an input's value if it is a known number, or else NaN. */
  private static double number(Step step, int input) {
    HostTensor value = Inference.knownValue(step.node().input(input));
    return value != null
            && value.size() == 1
            && (value.dtype().isInteger() || value.dtype().isFloating())
        ? value.asDouble()
        : Double.NaN;
  }

  /** Applies the rule of an op on padded rows, if this is one. */
  static boolean apply(Step step) {
    if (!(step.input(0) instanceof Padded(double filler, String reason))) {
      return false;
    }
    step.sameFrom(1);
    Layout result =
        switch (step.node().op()) {
          case "OneHot" ->
              filler < 0 && step.attrs().getInt("axis") == -1 && number(step, 3) == 0
                  ? new Padded(0, reason)
                  : null;
          case "Sum" -> filler == 0 && sumsOverPadding(step) ? Rows.FIRST : null;
          default -> null;
        };
    if (result == null) {
      throw new Refusal(reason);
    }
    step.set(result);
    return true;
  }

  private static boolean sumsOverPadding(Step step) {
    List<Integer> axes =
        Arrays.stream(step.constant(1).toLongs())
            .mapToObj(axis -> step.normalized(axis, step.rank(0)))
            .toList();
    return axes.contains(1) && !axes.contains(0);
  }
}
