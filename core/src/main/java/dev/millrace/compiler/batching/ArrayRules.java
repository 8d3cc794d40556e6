package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Layout.ArrayHandle;
import dev.millrace.compiler.batching.Layout.EmptyList;
import dev.millrace.compiler.batching.Layout.ListOf;
import dev.millrace.compiler.batching.Layout.Mark;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.graph.Node;
import dev.millrace.types.Shape;
import java.util.HashMap;
import java.util.Map;

/**
 * The tensor arrays of TensorFlow 1, which are written through a handle. A read may see any write,
 * so each array has one layout, and a graph is walked again when a write has changed one.
 */
final class ArrayRules {
  private final Map<Node, Layout> contents = new HashMap<>();
  private int changes;

  /** Returns how often the layout of an array has changed. */
  int changes() {
    return changes;
  }

  /** Applies the rule of an op on an array, if this is one. */
  boolean apply(Step step) {
    Node node = step.node();
    if (node.is("TensorArrayV3")) {
      step.same(0);
      step.set(0, new ArrayHandle(node));
      step.set(1, Mark.SAME);
      return true;
    }
    if (step.inputCount() == 0 || !(step.input(0) instanceof ArrayHandle(Node array))) {
      return false;
    }
    switch (node.op()) {
      case "TensorArrayWriteV3" -> write(step, array, false);
      case "TensorArrayScatterV3" -> write(step, array, true);
      case "TensorArrayReadV3" -> read(step, array, false);
      case "TensorArrayGatherV3" -> read(step, array, true);
      case "TensorArraySizeV3", "TensorArrayCloseV3" -> step.set(Mark.SAME);
      default -> throw step.refuse(Step.NO_RULE);
    }
    return true;
  }

  private void write(Step step, Node array, boolean isStacked) {
    step.same(1);
    step.same(3);
    Layout written = Mark.SAME;
    if (!step.input(2).isSame()) {
      Rows rows = step.evenRows(2);
      Shape element = step.shape(2);
      if (isStacked) {
        step.avoid(rows, 0);
        rows = rows.removing(0);
        element = element.slice(1, step.rank(2));
      }
      checkDeclared(step, array, rows);
      written = new ListOf(rows, element);
    }
    Layout before = contents.get(array);
    Layout after = before == null ? written : Fact.join(step.node(), before, written);
    if (!after.equals(before)) {
      contents.put(array, after);
      changes++;
    }
    step.set(Mark.SAME);
  }

  private void read(Step step, Node array, boolean isStacked) {
    step.sameFrom(1);
    if (!(contents.get(array) instanceof ListOf(Rows rows, Shape element))) {
      step.set(Mark.SAME);
    } else if (isStacked) {
      checkDeclared(step, step.node(), rows);
      step.refine(0, Shape.ofRank(1).concat(element));
      step.set(rows.inserting(0));
    } else {
      step.refine(0, element);
      step.set(rows);
    }
  }

  private static void checkDeclared(Step step, Node declarer, Rows rows) {
    var declared = new EmptyList(declarer.attrs().getShape("element_shape"), 0);
    step.require(ListRules.admits(declared, rows) && rows.size() >= 0, Step.FIXES_COUNT);
  }
}
