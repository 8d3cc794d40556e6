package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Extents.Extent;
import dev.millrace.compiler.batching.Extents.Kind;
import dev.millrace.compiler.batching.Layout.Form;
import dev.millrace.compiler.batching.Layout.Group;
import dev.millrace.compiler.batching.Layout.Partition;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.compiler.batching.Layout.Sizes;
import dev.millrace.compiler.batching.Layout.Unproven;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Sparse tensors with one row for each row of the batch. Their values stay in the order of their
 * rows, and may be put back into a dense tensor whose width does not depend on the batch.
 */
final class SparseRules {
  static final String PADS = "pads each row to the longest in the batch";

  private SparseRules() {}

  static void register(Rules rules) {
    rules.add("ParseExample ParseExampleV2", SparseRules::parseExample);
    rules.add("StringSplit StringSplitV2", SparseRules::split);
    rules.add("SparseCross", step -> cross(step, 0));
    rules.add("SparseCrossV2", step -> cross(step, 1));
    rules.add("SparseCrossHashed", step -> cross(step, 3));
    rules.add("RaggedTensorToSparse", SparseRules::fromRagged);
    rules.add("SparseReshape", SparseRules::reshape);
    rules.add("SparseFillEmptyRows", SparseRules::fillEmptyRows);
    rules.add("SparseToDense", SparseRules::toDense);
    rules.add("SparseBincount", SparseRules::bincount);
    rules.add("SparseTensorDenseMatMul", SparseRules::product);
  }

  /** Says that three outputs, this far apart, are a matrix that is as wide as its longest row. */
  private static void setSparse(Step step, int first, int stride, Rows values) {
    step.refine(first, Shape.of(Shape.UNKNOWN, 2));
    step.set(first, new Partition(values, Form.COORDINATES));
    step.refine(first + stride, Shape.ofRank(1));
    step.set(first + stride, values);
    int shape = first + 2 * stride;
    List<Extent> sizes = List.of(Extent.SCALED, new Extent(Kind.WIDTH, values));
    step.refine(shape, Shape.of(2));
    step.set(shape, new Extents(sizes, Refusal.sentence(step.node(), PADS)));
    step.node().output(shape).setInferredValue(HostTensor.vector(1L, ShapeContext.UNKNOWN_VALUE));
  }

  /** The outputs are the sparse features' three parts, the dense ones, and the ragged ones' two. */
  private static void parseExample(Step step) {
    Rows rows = step.onlyRows();
    step.require(step.isEmpty(1), "is given a fixed number of names");
    int sparse = step.attrs().getTypes("sparse_types").size();
    List<Shape> shapes = step.attrs().getShapes("dense_shapes");
    var padded = new Unproven(Refusal.sentence(step.node(), PADS));
    for (int i = 0; i < shapes.size(); i++) {
      step.set(3 * sparse + i, shapes.get(i).isKnown() ? rows : padded);
    }
    if (!rows.equals(Rows.FIRST) || step.rank(0) != 1) {
      return;
    }
    for (int i = 0; i < sparse; i++) {
      setSparse(step, i, sparse, step.newValues(sparse + i));
    }
    int first = 3 * sparse + shapes.size();
    int ragged = (step.node().outputs().size() - first) / 2;
    for (int i = first; i < first + ragged; i++) {
      RaggedRules.setRagged(step, i, i + ragged);
    }
  }

  private static void split(Step step) {
    step.match(step.onlyRows(), Rows.FIRST);
    setSparse(step, 0, 1, step.newValues(1));
  }

  private static void fromRagged(Step step) {
    Rows values = step.partition(0, Form.SPLITS);
    step.require(step.inputCount() == 2 && step.rank(1) == 1, Step.NO_RULE);
    step.match(values, step.rows(1));
    setSparse(step, 0, 1, values);
  }

  /** The inputs are the sparse columns' three parts, the dense columns, and then some settings. */
  private static void cross(Step step, int settings) {
    int sparse = step.attrs().getInt("N");
    int end = step.inputCount() - settings;
    step.sameFrom(end);
    for (int i = 0; i < sparse; i++) {
      step.match(coordinates(step, i, 2 * sparse + i), step.rows(sparse + i));
    }
    if (end > 3 * sparse) {
      step.match(step.commonRows(3 * sparse, end), Rows.FIRST);
    }
    long width =
        sparse > 0
            ? Shape.UNKNOWN
            : Shape.of(IntStream.range(0, end).mapToLong(i -> step.shape(i).size(1)).toArray())
                .elementCount();
    // A cross of dense columns has equally many values in each row.
    setSparse(step, 0, 1, width > 0 ? new Rows(0, 1, width) : step.newValues(1));
    if (width > 0) {
      step.set(2, new Sizes(1));
      step.node().output(2).setInferredValue(HostTensor.vector(1L, width));
    }
  }

  /** Returns the layout of the values of a sparse tensor, given its indices and its shape. */
  private static Rows coordinates(Step step, int indices, int shape) {
    Rows values = step.partition(indices, Form.COORDINATES);
    step.require(step.startsWithRowCount(shape), Step.FIXES_COUNT);
    return values;
  }

  /** Feature columns reshape a matrix to the shape that it has, which changes nothing. */
  private static void reshape(Step step) {
    var _ = coordinates(step, 0, 1);
    List<Extent> shape = Extents.elements(step, 1);
    step.require(
        shape.size() == 2
            && step.startsWithRowCount(2)
            && step.partial(2).length == 2
            && (step.partial(2)[1] == -1 || Extents.elements(step, 2).equals(shape)),
        "moves elements from one row to another");
    step.set(0, step.input(0));
    step.set(1, step.input(1));
    step.node().output(1).setInferredValue(HostTensor.vector(step.partial(1)));
  }

  private static void fillEmptyRows(Step step) {
    Rows values = coordinates(step, 0, 2);
    step.match(values, step.rows(1));
    step.same(3);
    Group group = values.group();
    step.require(group != null || values.hasNoEmptyRow(), "has rows without values");
    Rows filled = group == null ? values : Rows.of(group.full());
    step.set(0, new Partition(filled, Form.COORDINATES));
    step.set(1, filled);
    step.set(2, Rows.FIRST);
  }

  private static void toDense(Step step) {
    Rows values = coordinates(step, 0, 1);
    if (!step.input(2).isSame() || step.rank(2) != 0) {
      step.match(values, step.rows(2));
    }
    step.same(3);
    if (step.input(1) instanceof Extents shape) {
      step.require(
          shape.elements().equals(List.of(Extent.SCALED, new Extent(Kind.WIDTH, values))), PADS);
      step.set(PaddingRules.paddedWith(step, 3));
    } else {
      step.require(IndexRules.isRowCount(step, 1, 0, Rows.FIRST), Step.USES_COUNT);
      step.set(Rows.FIRST);
    }
  }

  private static void bincount(Step step) {
    Rows values = coordinates(step, 0, 2);
    step.require(step.partial(2).length == 2, Step.CROSSES_ROWS);
    step.match(values, step.rows(1));
    step.same(3);
    if (!step.isEmpty(4)) {
      step.match(values, step.rows(4));
    }
    step.refine(0, Shape.ofRank(2));
    step.set(Rows.FIRST);
  }

  private static void product(Step step) {
    step.match(coordinates(step, 0, 2), step.rows(1));
    step.same(3);
    step.require(
        IndexRules.isRowCount(step, 2, 0, Rows.FIRST) && !step.attrs().getBoolean("adjoint_a"),
        Step.CROSSES_ROWS);
    step.set(Rows.FIRST);
  }
}
