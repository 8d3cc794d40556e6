package dev.millrace.kernel.sparse;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static dev.millrace.kernel.array.index.Indices.partialShape;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.RowSplits;
import dev.millrace.kernel.Runs;
import dev.millrace.kernel.array.index.Axes;
import dev.millrace.kernel.array.index.Rows;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.Set;

/** Pads or cuts the rows of a ragged tensor to a dense shape. */
final class RaggedToDense implements Kernel {
  private static final int FIRST_PARTITION = 3;

  /** The inputs from this one on each divide one axis into rows. */
  private final int firstLevel;

  private final List<String> levelKinds;

  RaggedToDense(KernelSetup setup) {
    levelKinds = levelKinds(setup.attrs());
    firstLevel = setup.inputCount() - levelKinds.size();
  }

  private static List<String> levelKinds(Attributes attrs) {
    List<String> all = attrs.getStrings("row_partition_types");
    Dimensions.merge(
        all.size(),
        attrs.getLong("num_row_partition_tensors"),
        "The numbers of partitions and of their types");
    List<String> levels = all.subList(all.getFirst().equals("FIRST_DIM_SIZE") ? 1 : 0, all.size());
    if (levels.isEmpty()
        || all.getFirst().equals("VALUE_ROWIDS")
        || !Set.of("ROW_SPLITS", "VALUE_ROWIDS").containsAll(levels)) {
      throw invalid("The row partition types %s do not describe a ragged tensor.", all);
    }
    return levels;
  }

  static void shape(ShapeContext shapes) {
    int levels = levelKinds(shapes.attrs()).size();
    for (int i = FIRST_PARTITION; i < shapes.inputCount(); i++) {
      shapes.input(i, i < shapes.inputCount() - levels ? 0 : 1);
    }
    Shape values = shapes.inputOfRankAtLeast(1, 1);
    Shape element = values.slice(1, values.rank());
    Shape padding = shapes.input(2);
    if (element.isKnown() && padding.isKnown()) {
      require(
          Dimensions.broadcast(element, padding).equals(element),
          "A default value of shape %s does not fit elements of shape %s.",
          padding,
          element);
    }
    Shape wanted = partialShape(shapes, 0);
    shapes.setOutput(0, wanted.merge(Shape.ofRank(levels + 1).concat(element)));
  }

  @Override
  public void run(KernelCall call) {
    HostTensor values = call.input(1);
    long rows =
        firstLevel > FIRST_PARTITION
            ? call.input(FIRST_PARTITION).asLong()
            : call.input(FIRST_PARTITION).size() - 1;
    require(rows >= 0, "The number of rows must not be negative, but is %d.", rows);
    long[] dims = call.outputShape(0).toArray();
    dims[0] = dims[0] < 0 ? rows : dims[0];
    long[][] splits = new long[levelKinds.size()][];
    for (int level = 0; level < splits.length; level++) {
      splits[level] = splits(call, level, rows);
      rows = splits[level][splits[level].length - 1];
      if (dims[level + 1] < 0) {
        dims[level + 1] = RowSplits.longestRow(splits[level]);
      }
    }
    Shape shape = Shape.of(dims);
    if (Storage.sizeOf(shape) == 0) {
      call.output(0, shape);
      return;
    }
    require(
        rows <= values.dim(0), "The rows hold %d values, but there are %d.", rows, values.dim(0));
    HostTensor padding = Rows.broadcast(call, 2, Axes.from(values.shape(), 1));
    HostTensor dense = Rows.filledOutput(call, shape, padding);
    copy(splits, 0, 0, splits[0].length - 1, values, dense, 0);
  }

  /** Returns the splits of one level, which has at most {@code rows} rows. */
  private long[] splits(KernelCall call, int level, long rows) {
    long[] given = call.input(firstLevel + level).toLongs();
    if (levelKinds.get(level).equals("ROW_SPLITS")) {
      RowSplits.checkWithin(given, Storage.MAX_ELEMENTS);
      require(given[0] == 0, "Row splits must start at 0, but start at %d.", given[0]);
      require(given.length - 1 <= rows, "%d row splits do not fit %d rows.", given.length, rows);
      return given;
    }
    long[] splits = new long[Storage.sizeOf(Shape.of(rows)) + 1];
    long previous = 0;
    for (long row : given) {
      if (row < previous || row >= rows) {
        throw invalid("The row id %d is not in [%d, %d).", row, previous, rows);
      }
      splits[(int) row + 1]++;
      previous = row;
    }
    RowSplits.accumulate(splits);
    return splits;
  }

  /** Copies the items {@code [from, to)} of one axis into block number {@code block}. */
  private static void copy(
      long[][] splits, int axis, int from, int to, HostTensor values, HostTensor dense, int block) {
    int count = Math.min(to - from, dense.dim(axis));
    int first = block * dense.dim(axis);
    if (axis == splits.length) {
      int width = Rows.width(values);
      Runs.copy(values.array(), from * width, dense.array(), first * width, count * width);
      return;
    }
    long[] own = splits[axis];
    for (int i = 0; i < Math.min(count, own.length - 1 - from); i++) {
      copy(
          splits, axis + 1, (int) own[from + i], (int) own[from + i + 1], values, dense, first + i);
    }
  }
}
