package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Layout.Form;
import dev.millrace.compiler.batching.Layout.Found;
import dev.millrace.compiler.batching.Layout.Group;
import dev.millrace.compiler.batching.Layout.Partition;
import dev.millrace.compiler.batching.Layout.Picks;
import dev.millrace.compiler.batching.Layout.Positions;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.compiler.batching.Layout.Sizes;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.types.DType;
import java.util.Arrays;
import java.util.List;

/** Ops that make or use indices into the values of all rows, as filters and embeddings do. */
final class PickRules {
  /** The parts of a {@code DynamicPartition} are numbered from 1. */
  private static final int TRUE_ELEMENTS = -1;

  private PickRules() {}

  static void register(Rules rules) {
    rules.add("Where", PickRules::where);
    rules.add("Unique", PickRules::unique);
    rules.add("Range", PickRules::range);
    rules.add("DynamicPartition", PickRules::partition);
    rules.add("DynamicStitch ParallelDynamicStitch", PickRules::stitch);
  }

  private static String reason(Step step) {
    return Refusal.sentence(step.node(), Step.USES_POSITION);
  }

  private static void where(Step step) {
    Rows rows = step.rows(0);
    Rows found = Rows.of(step.group(step.node().input(0), TRUE_ELEMENTS));
    if (step.shape(0).rank() == 1 && rows.outer() == 1) {
      step.set(new Picks(rows, found, reason(step)));
    } else if (rows.equals(Rows.FIRST)) {
      step.set(new Partition(found, Form.COORDINATES));
    } else {
      step.set(new Found(rows, reason(step)));
    }
  }

  /**
   * The distinct values count as a group, although rows may share them: each can be worked on
   * alone, and nothing but the second output leads back to the rows. Floats are left out, since a
   * row could get another's zero with the other sign.
   */
  private static void unique(Step step) {
    DType dtype = step.node().input(0).dtype();
    step.require(dtype.isInteger() || dtype == DType.STRING, Step.NO_RULE);
    Rows distinct = step.newValues(0);
    step.set(0, distinct);
    step.set(1, new Picks(distinct, step.rows(0), reason(step)));
  }

  /** Applies the rule of a gather with such indices, or of an op that passes them on. */
  static boolean apply(Step step) {
    Layout result = null;
    if (step.input(0) instanceof Picks picks) {
      boolean keeps =
          switch (step.node().op()) {
            case "Cast" -> SizeRules.isIndex(step.node().output(0));
            case "Reshape" -> step.isConstant(1, -1);
            case "Squeeze" -> Arrays.equals(step.attrs().getLongs("squeeze_dims"), new long[] {1});
            default -> false;
          };
      result = keeps ? picks : null;
    } else if (step.inputCount() > 1 && step.input(1) instanceof Picks picks) {
      result = gathersAlongFirstAxis(step) ? gather(step, picks) : null;
    } else if (step.node().is("GatherNd") && step.is(1, Form.COORDINATES)) {
      step.match(step.rows(0), Rows.FIRST);
      result = step.partition(1, Form.COORDINATES);
    }
    if (result != null) {
      step.set(result);
    }
    return result != null;
  }

  /** A {@code GatherNd} does so if each of its indices has one element. */
  static boolean gathersAlongFirstAxis(Step step) {
    return switch (step.node().op()) {
      case "Gather" -> true;
      case "GatherV2" -> step.isConstant(2, 0) && step.attrs().getInt("batch_dims") == 0;
      case "GatherNd" -> step.rank(1) == 2;
      default -> false;
    };
  }

  private static Layout gather(Step step, Picks picks) {
    if (step.is(0, Form.COORDINATES) || step.is(0, Form.ROW_NUMBERS)) {
      var partition = (Partition) step.input(0);
      step.match(partition.values(), picks.from());
      step.require(step.rank(1) == 1, Step.USES_POSITION);
      return new Partition(picks.to(), partition.form());
    }
    step.match(step.rows(0), picks.from());
    return picks.to();
  }

  /** An embedding that is split over several variables uses positions to undo the split. */
  private static void range(Step step) {
    step.require(
        step.input(1) instanceof Sizes && step.isConstant(0, 0) && step.isConstant(2, 1),
        Step.USES_COUNT);
    long count = IndexRules.element(step, 1, 0);
    step.require(count >= 0, Step.USES_COUNT);
    step.set(new Positions(new Rows(0, 1, count), null, reason(step)));
  }

  private static void partition(Step step) {
    Rows rows = step.rows(1);
    step.require(step.rank(1) == 1 && rows.outer() == 1, Step.CROSSES_ROWS);
    for (int i = 0; i < step.node().outputs().size(); i++) {
      Group group = step.group(step.node().input(1), i + 1);
      if (step.input(0) instanceof Positions all && all.part() == null && step.rank(0) == 1) {
        step.match(rows, all.rows());
        step.set(i, new Positions(rows, group, all.reason()));
      } else {
        step.match(rows, step.rows(0));
        step.set(i, Rows.of(group));
      }
    }
  }

  private static void stitch(Step step) {
    int parts = step.inputCount() / 2;
    List<Output> indices = step.node().inputs().subList(0, parts);
    Node partition = Calls.source(indices.getFirst()).node();
    step.require(
        partition.is("DynamicPartition")
            && indices.stream().map(Calls::source).toList().equals(partition.outputs()),
        Step.CROSSES_ROWS);
    for (int i = 0; i < parts; i++) {
      if (!(step.input(i) instanceof Positions positions) || positions.part() == null) {
        throw step.refuse(Step.CROSSES_ROWS);
      }
      step.match(step.rows(parts + i), Rows.of(positions.part()));
      step.set(positions.rows());
    }
  }
}
