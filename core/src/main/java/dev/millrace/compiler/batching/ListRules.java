package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Layout.EmptyList;
import dev.millrace.compiler.batching.Layout.ListOf;
import dev.millrace.compiler.batching.Layout.Mark;
import dev.millrace.compiler.batching.Layout.RowList;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.types.Shape;
import java.util.Arrays;

/** Tensor lists, as recurrent layers use them: each element is one time step of all rows. */
final class ListRules {
  private ListRules() {}

  static void register(Rules rules) {
    rules.add("EmptyTensorList TensorListReserve", ListRules::reserve);
    rules.add("TensorListFromTensor", ListRules::fromTensor);
    rules.add("TensorListSetItem", step -> write(step, 2));
    rules.add("TensorListPushBack", step -> write(step, 1));
    rules.add("TensorListGetItem", ListRules::getItem);
    rules.add("TensorListStack", ListRules::stack);
    rules.add("TensorListLength", ListRules::length);
  }

  static void reserve(Step step) {
    if (step.input(1).isSame()) {
      step.set(declared(step, 0));
    } else {
      step.same(0);
      step.require(
          step.node().is("TensorListReserve") && IndexRules.isRowCount(step, 1, 0, Rows.FIRST),
          Step.USES_COUNT);
      step.set(Mark.ROW_SLOTS);
    }
  }

  /**
   * Reads an element shape. A size that is not known here may still be fixed, so it counts as 0.
   */
  private static EmptyList declared(Step step, int input) {
    long scaled = step.scaled(input);
    if (step.shape(input).rank() == 0 && scaled == 0) {
      return new EmptyList(Shape.unknown(), 0);
    }
    long[] dims = step.partial(input);
    return new EmptyList(
        Shape.of(Arrays.stream(dims).map(size -> size < -1 ? 0 : size).toArray()), scaled);
  }

  /** Tells whether a declared shape takes these rows, however many they are. */
  static boolean admits(EmptyList list, Rows rows) {
    Shape shape = list.element();
    if (!shape.hasRank()) {
      return true;
    } else if (rows.axis() >= Math.min(shape.rank(), Long.SIZE)) {
      return false;
    }
    long size = shape.size(rows.axis());
    return list.scaled() == 0
        ? size < 0
        : list.scaled() == 1L << rows.axis() && size > 0 && size == rows.size();
  }

  private static void checkDeclared(Step step, int input, Rows rows) {
    step.require(admits(declared(step, input), rows), Step.FIXES_COUNT);
  }

  private static void fromTensor(Step step) {
    Rows rows = step.evenRows(0);
    Shape element = step.shape(0).slice(1, step.rank(0));
    if (rows.axis() == 0) {
      step.same(1);
      step.match(rows, Rows.FIRST);
      step.set(new RowList(element));
    } else {
      checkDeclared(step, 1, rows.removing(0));
      step.set(new ListOf(rows.removing(0), element));
    }
  }

  private static void write(Step step, int item) {
    if (item == 2) {
      step.same(1);
    }
    var written = new ListOf(step.evenRows(item), step.shape(item));
    step.set(Fact.join(step.node(), step.input(0), written));
  }

  private static ListOf list(Step step) {
    if (step.input(0) instanceof ListOf list) {
      return list;
    }
    throw step.refuse("reads a list whose elements are not known to hold all rows");
  }

  private static void getItem(Step step) {
    ListOf list = list(step);
    step.same(1);
    checkDeclared(step, 2, list.rows());
    step.refine(0, list.element());
    step.set(list.rows());
  }

  private static void stack(Step step) {
    if (step.input(0) instanceof RowList list) {
      step.same(1);
      step.require(step.attrs().getInt("num_elements") < 0, Step.FIXES_COUNT);
      step.refine(0, Shape.of(1).concat(list.element()));
      step.require(step.node().output(0).shape().isKnown(), "stacks rows whose shapes may differ");
      step.set(Rows.FIRST);
      return;
    }
    ListOf list = list(step);
    checkDeclared(step, 1, list.rows());
    step.refine(0, Shape.ofRank(1).concat(list.element()));
    step.set(list.rows().inserting(0));
  }

  private static void length(Step step) {
    step.require(
        step.input(0) instanceof ListOf || step.input(0) instanceof EmptyList, Step.USES_COUNT);
    step.set(Mark.SAME);
  }
}
