package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Layout.Mark;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.compiler.batching.Layout.Sizes;
import dev.millrace.graph.Attributes;
import dev.millrace.kernel.OpKernel;
import dev.millrace.ops.ElementFunction;
import dev.millrace.types.MillraceException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;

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
    SparseRules.register(GENERAL);
    SegmentRules.register(GENERAL);
    PickRules.register(GENERAL);
    RaggedRules.register(GENERAL);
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
    if (RowLoops.apply(step)
        || Extents.apply(step)
        || CheckRules.apply(step)
        || PickRules.apply(step)
        || PaddingRules.apply(step)
        || RepeatRules.apply(step)
        || RaggedRules.apply(step)) {
      return;
    }
    boolean isSizes = step.inputs().stream().allMatch(in -> in.isSame() || in instanceof Sizes);
    Rule rule = isSizes && SIZES.byOp.containsKey(op) ? SIZES.byOp.get(op) : GENERAL.byOp.get(op);
    if (rule != null) {
      rule.apply(step);
    } else if (ElementFunction.isDefined(op)) {
      ElementRules.formula(step);
    } else {
      OpKernel kernel = step.target().kernels().find(op);
      var rowRule = kernel == null ? null : kernel.rowRule();
      if (rowRule != null) {
        ask(step, rowRule);
        return;
      }
      int batched = kernel == null ? 0 : Math.min(kernel.batchedInputs(), step.inputCount());
      step.require(batched > 0, isSizes ? Step.USES_COUNT : Step.NO_RULE);
      declaredRowWise(step, batched);
    }
  }

  private static void ask(Step step, BiFunction<Attributes, Set<Integer>, Set<Integer>> rule) {
    Set<Integer> inputs = new HashSet<>();
    for (int i = 0; i < step.inputCount(); i++) {
      if (!step.input(i).isSame()) {
        step.match(step.rows(i), Rows.FIRST);
        inputs.add(i);
      }
    }
    Set<Integer> outputs;
    try {
      outputs = rule.apply(step.attrs(), inputs);
    } catch (MillraceException e) {
      throw new Refusal(Refusal.sentence(step.node(), Step.NO_RULE) + " " + e.getMessage());
    }
    for (int i = 0; i < step.node().outputs().size(); i++) {
      step.set(i, outputs.contains(i) ? Rows.FIRST : Mark.SAME);
    }
  }

  private static void declaredRowWise(Step step, int batched) {
    for (int i = 0; i < batched; i++) {
      if (!step.isEmpty(i)) {
        step.match(step.rows(i), Rows.FIRST);
      }
    }
    step.sameFrom(batched);
    step.set(0, Rows.FIRST);
  }
}
