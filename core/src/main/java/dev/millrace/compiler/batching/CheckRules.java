package dev.millrace.compiler.batching;

import dev.millrace.compiler.analysis.Inference;
import dev.millrace.compiler.batching.Extents.Kind;
import dev.millrace.compiler.batching.Layout.Count;
import dev.millrace.compiler.batching.Layout.Extreme;
import dev.millrace.compiler.batching.Layout.Form;
import dev.millrace.compiler.batching.Layout.Found;
import dev.millrace.compiler.batching.Layout.Mixed;
import dev.millrace.compiler.batching.Layout.Partition;
import dev.millrace.compiler.batching.Layout.Picks;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.compiler.batching.Layout.Sizes;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Checks of a whole batch. One is harmless if it passes exactly when each row passes alone, which
 * holds for {@code all(x)} and for bounds on {@code max(x)} and {@code min(x)}.
 */
final class CheckRules {
  private static final Set<String> NEVER_FAIL =
      Set.of("Add", "AddV2", "Cast", "Greater", "Maximum", "Minimum", "Mul", "Sub");

  private CheckRules() {}

  /** Returns the layout of a reduction over the rows. */
  static Layout acrossRows(Step step) {
    Node node = step.node();
    DType dtype = node.output(0).dtype();
    boolean isLeast = node.is("All") || node.is("Min");
    // Floats are left out, since a NaN is neither above nor below a bound.
    step.require(
        (isLeast || node.is("Any") || node.is("Max")) && (dtype == DType.BOOL || dtype.isInteger()),
        Step.CROSSES_ROWS);
    return new Extreme(isLeast, Refusal.sentence(node, Step.CROSSES_ROWS));
  }

  /** Applies the rule of an assertion, or of an op on what was reduced over the rows, if any. */
  static boolean apply(Step step) {
    if (step.node().is("Assert")) {
      step.require(
          step.input(0).isSame() || holdsForAll(step.input(0)), "has a condition on the batch");
      return true;
    }
    if (makesMessage(step)) {
      return true;
    }
    Layout search = onSearch(step);
    if (search != null) {
      step.set(search);
      return true;
    }
    for (int i = 0; i < step.inputCount(); i++) {
      if (step.input(i) instanceof Extreme extreme) {
        step.set(onExtreme(step, i, extreme));
        return true;
      } else if (step.input(i) instanceof Mixed
          || step.input(i) instanceof Count
          || (isCount(step.input(i)) && NEVER_FAIL.contains(step.node().op()))) {
        step.set(onMixed(step));
        return true;
      }
    }
    return false;
  }

  /** The outputs of these stay unproven, so they can serve only as an assertion's message. */
  private static boolean makesMessage(Step step) {
    if (step.node().is("GatherNd") && step.input(1) instanceof Found found) {
      step.match(step.rows(0), found.rows());
      return true;
    }
    return step.node().is("StringFormat");
  }

  /** Follows {@code size(where(x)) == 0}, which is how Keras asks that no element is true. */
  private static @Nullable Layout onSearch(Step step) {
    Layout first = step.input(0);
    return switch (step.node().op()) {
      case "Size" ->
          first instanceof Found
                  || first instanceof Picks
                  || (first instanceof Partition partition && isOnePerValue(partition.form()))
                  || (first instanceof Rows rows && rows.group() != null && step.rank(0) > 1)
              ? new Count(step.refuse(Step.CROSSES_ROWS).reason())
              : null;
      case "Equal" ->
          isCount(first) && step.isConstant(1, 0)
              ? new Extreme(true, step.refuse(Step.CROSSES_ROWS).reason())
              : null;
      default -> null;
    };
  }

  private static boolean isOnePerValue(Form form) {
    return form == Form.COORDINATES || form == Form.ROW_NUMBERS;
  }

  private static boolean isCount(Layout layout) {
    return layout instanceof Count || Extents.counted(layout, Kind.TOTAL) != null;
  }

  static boolean holdsForAll(Layout layout) {
    return layout instanceof Extreme extreme && extreme.isLeast();
  }

  /** Returns the predicates of the dataflow conditionals that do nothing but fail when false. */
  static Set<Output> assertedPredicates(Iterable<Node> nodes) {
    Set<Output> predicates = new HashSet<>();
    for (Node check : nodes) {
      Node guard = check.is("Assert") ? check.input(0).node() : null;
      if (guard != null && guard.is("Switch")) {
        Output predicate = Calls.source(guard.input(1));
        if (Calls.source(guard.input(0)).equals(predicate)
            && check.controls().isEmpty()
            && check.inputs().stream().allMatch(input -> isLiveUnless(predicate, input))) {
          predicates.add(predicate);
        }
      }
    }
    return predicates;
  }

  /** Tells whether a tensor is computed whenever the predicate is false. */
  private static boolean isLiveUnless(Output predicate, Output tensor) {
    Node node = tensor.node();
    if (node.is("Const")) {
      return node.controls().stream()
          .allMatch(pivot -> pivot.is("Identity") && isFalseSide(predicate, pivot.input(0)));
    }
    return isFalseSide(predicate, tensor);
  }

  private static boolean isFalseSide(Output predicate, Output tensor) {
    return tensor.node().is("Switch")
        && tensor.index() == 0
        && Calls.source(tensor.node().input(1)).equals(predicate);
  }

  private static Layout onExtreme(Step step, int input, Extreme extreme) {
    var opposite = new Extreme(!extreme.isLeast(), extreme.reason());
    long varying = step.inputs().stream().filter(in -> !in.isSame()).count();
    boolean allAlike =
        step.inputs().stream()
            .allMatch(
                in -> in.isSame() || (in instanceof Extreme e && e.isLeast() == extreme.isLeast()));
    boolean isOnly = varying == 1;
    Layout result =
        switch (step.node().op()) {
          case "Reshape", "Squeeze" -> isOnly && input == 0 ? extreme : null;
          case "Pack" -> allAlike ? extreme : null;
          case "All", "Min" -> isOnly && input == 0 && extreme.isLeast() ? extreme : null;
          case "Any", "Max" -> isOnly && input == 0 && !extreme.isLeast() ? extreme : null;
          case "LogicalNot" -> opposite;
          case "LogicalAnd" -> isOnly || (allAlike && extreme.isLeast()) ? extreme : null;
          case "LogicalOr" -> isOnly || (allAlike && !extreme.isLeast()) ? extreme : null;
          case "Greater", "GreaterEqual" -> !isOnly ? null : input == 0 ? extreme : opposite;
          case "Less", "LessEqual" -> !isOnly ? null : input == 0 ? opposite : extreme;
          case "Cast" -> widens(step.node()) ? extreme : null;
          default -> null;
        };
    return result != null ? result : onMixed(step);
  }

  private static boolean widens(Node cast) {
    return cast.input(0).dtype() == DType.INT32 && cast.output(0).dtype() == DType.INT64;
  }

  /** A bincount's length is {@code min(n, max(n, x))}, which is {@code n} whatever x is. */
  private static Layout onMixed(Step step) {
    Node node = step.node();
    step.require(NEVER_FAIL.contains(node.op()), Step.CROSSES_ROWS);
    Layout mixed = mixed(step, Step.CROSSES_ROWS);
    if (node.is("Minimum") && SizeRules.isIndex(node.output(0)) && isFloorOfOther(step)) {
      node.output(0).setInferredValue(Inference.knownValue(node.input(0)));
      return step.input(0);
    }
    return mixed;
  }

  private static boolean isFloorOfOther(Step step) {
    Output cap = Calls.source(step.node().input(0));
    Node other = Calls.source(step.node().input(1)).node();
    if (!other.is("Maximum")) {
      return false;
    }
    Output floor = Calls.source(other.input(0));
    HostTensor value = cap.constant();
    HostTensor otherValue = floor.constant();
    return cap.equals(floor)
        || (value != null && otherValue != null && value.contentEquals(otherValue));
  }

  /** Puts off the refusal of an op on scalars until its result is used. */
  static Layout mixed(Step step, String problem) {
    for (int i = 0; i < step.inputCount(); i++) {
      Layout in = step.input(i);
      boolean isPlain =
          in.isSame()
              || in instanceof Sizes
              || in instanceof Extreme
              || in instanceof Mixed
              || isCount(in);
      step.require(isPlain && step.shape(i).rank() == 0, problem);
    }
    return new Mixed(step.refuse(problem).reason());
  }
}
