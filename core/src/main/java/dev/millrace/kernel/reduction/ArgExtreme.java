package dev.millrace.kernel.reduction;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cpu.loops.ColumnLoop;
import dev.millrace.cpu.loops.RowLoop;
import dev.millrace.cpu.loops.RowSet;
import dev.millrace.expr.Expr;
import dev.millrace.expr.Fold;
import dev.millrace.expr.Formula;
import dev.millrace.expr.RowFormula;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.Casts;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.StridedCopy;
import dev.millrace.kernel.array.index.Axes;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;

/**
 * ArgMax and ArgMin. The first of equal values wins, and NaN never does. A row with nothing better
 * than the worst infinity gives 0.
 */
final class ArgExtreme implements Kernel {
  /** The columns that a thread takes at a time. */
  private static final int COLUMNS = 256;

  /** A shorter row may not fill a vector, so many such rows are turned into columns. */
  private static final int SHORT_ROW = 16;

  private final DType compared;
  private final RowLoop rows;
  private final ColumnLoop columns;

  private ArgExtreme(KernelSetup setup, boolean isMax) {
    DType dtype = setup.inputType(0);
    compared = dtype.isFloating() || dtype.isInteger() ? dtype : DType.INT32;
    Expr x = Expr.input(0, compared);
    Expr position = Expr.position();
    Expr none = position.bits(Integer.MAX_VALUE);
    Expr found;
    if (dtype.isFloating()) {
      Expr key = isMax ? x : x.neg();
      Expr best = key.fold(Fold.LARGEST);
      found =
          best.is(Double.NEGATIVE_INFINITY).zeroOr(key.is(best).select(position, none).rowMin());
    } else {
      found = x.is(x.fold(isMax ? Fold.MAX : Fold.MIN)).select(position, none).rowMin();
    }
    String name = isMax ? "ArgMax" : "ArgMin";
    var formula = new RowFormula(Formula.of(name, List.of(compared), List.of(found)), 0, 0);
    rows = RowLoop.of(formula);
    columns = ColumnLoop.of(formula);
  }

  static void register(Kernels kernels) {
    kernels.add("ArgMax", ArgExtreme::shape, setup -> new ArgExtreme(setup, true));
    kernels.add("ArgMin", ArgExtreme::shape, setup -> new ArgExtreme(setup, false));
  }

  private static void shape(ShapeContext shapes) {
    Shape input = shapes.inputOfRankAtLeast(0, 1);
    long given = Indices.scalar(shapes, 1);
    if (!input.hasRank() || given == Indices.UNKNOWN) {
      shapes.setOutput(0, Shape.ofRank(input.rank() - 1));
      return;
    }
    int axis = Dimensions.axis(given, input.rank());
    require(input.size(axis) != 0, "Axis %d of shape %s is empty.", axis, input);
    shapes.setOutput(0, Axes.remove(input, axis));
  }

  @Override
  public void run(KernelCall call) {
    HostTensor input = call.input(0).cast(compared);
    int axis = Dimensions.axis(call.input(1).asLong(), input.rank());
    int length = input.dim(axis);
    int inner = Dimensions.product(input.shape(), axis + 1, input.rank());
    HostTensor output = call.output(0);
    if (output.size() == 0) {
      return;
    }
    if (inner == 1 && length < SHORT_ROW && output.size() >= 4 * SHORT_ROW) {
      inner = output.size();
      HostTensor matrix = input.reshape(Shape.of(inner, length));
      input = call.scratch(compared, Shape.of(length, inner));
      StridedCopy.transpose(matrix, new int[] {1, 0}, input, call.workers());
    }
    search(call, input, length, inner, output);
  }

  /** Searches the middle axis of {@code [outer, length, inner]}. */
  private void search(KernelCall call, HostTensor input, int length, int inner, HostTensor output) {
    HostTensor found = call.scratch(DType.INT32, output.shape());
    Object[] arrays = {input.array(), found.array()};
    if (inner == 1) {
      rows.run(call.workers(), output.size(), length, arrays);
    } else {
      int tiles = Math.ceilDiv(inner, COLUMNS);
      call.workers()
          .forRanges(
              output.size() / inner * tiles,
              (long) length * Math.min(inner, COLUMNS) / 2,
              (from, to) -> {
                var set = new RowSet(length);
                for (int item = from; item < to; item++) {
                  int outer = item / tiles;
                  int column = item % tiles * COLUMNS;
                  set.clear();
                  set.add(outer * length * inner + column, inner, length);
                  columns.run(
                      arrays, set, 0, outer * inner + column, Math.min(COLUMNS, inner - column));
                }
              });
    }
    Casts.convert(found, output);
  }
}
