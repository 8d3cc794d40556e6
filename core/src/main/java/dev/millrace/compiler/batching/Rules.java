package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Layout.Sizes;
import dev.millrace.ops.ElementFunction;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** A table of rules by op. */
final class Rules {
  /** Gives the layouts of a node's outputs, or throws a {@link Refusal}. */
  @FunctionalInterface
  interface Rule {
    void apply(Step step);
  }

  private static final Rules GENERAL = new Rules();
  private static final Rules SIZES = new Rules();

  static {
    ElementRules.register(GENERAL);
    AxisRules.register(GENERAL);
    IndexRules.register(GENERAL);
    ReshapeRules.register(GENERAL);
    ProductRules.register(GENERAL);
    ImageRules.register(GENERAL);
    ListRules.register(GENERAL);
    SizeRules.register(SIZES);
  }

  private final Map<String, Rule> byOp = new HashMap<>();

  /** Adds one rule for the ops, whose names are separated by white space. */
  void add(String ops, Rule rule) {
    for (String op : ops.strip().split("\\s+", -1)) {
      if (byOp.put(op, rule) != null) {
        throw new IllegalStateException(op + " has two rules.");
      }
    }
  }

  static Set<String> ops() {
    Set<String> ops = new HashSet<>(GENERAL.byOp.keySet());
    ops.addAll(SIZES.byOp.keySet());
    return ops;
  }

  /** Applies the rule of a node that has an input which is not the same in every call. */
  static void apply(Step step) {
    String op = step.node().op();
    if (RowLoops.apply(step) || CheckRules.apply(step)) {
      return;
    }
    boolean isSizes = step.inputs().stream().allMatch(in -> in.isSame() || in instanceof Sizes);
    Rule rule = isSizes && SIZES.byOp.containsKey(op) ? SIZES.byOp.get(op) : GENERAL.byOp.get(op);
    if (rule != null) {
      rule.apply(step);
    } else if (ElementFunction.isDefined(op)) {
      ElementRules.formula(step);
    } else {
      throw step.refuse(isSizes ? Step.USES_COUNT : "is not known to keep rows apart");
    }
  }
}
