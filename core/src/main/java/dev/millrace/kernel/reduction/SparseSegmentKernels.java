package dev.millrace.kernel.reduction;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.RadixSort;
import dev.millrace.kernel.array.index.Rows;
import dev.millrace.kernel.reduction.Segments.Divisor;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;

/** Sums by segment of rows picked by index, as embedding lookups use them, and their gradients. */
final class SparseSegmentKernels {
  private SparseSegmentKernels() {}

  static void register(Kernels kernels) {
    add(kernels, "SparseSegmentSum", Divisor.ONE);
    add(kernels, "SparseSegmentMean", Divisor.COUNT);
    add(kernels, "SparseSegmentSqrtN", Divisor.ROOT_OF_COUNT);
  }

  private static void add(Kernels kernels, String op, Divisor divisor) {
    Kernel forward = call -> forward(call, divisor);
    kernels.addPlain(op, SparseSegmentKernels::shape, forward);
    kernels.addPlain(op + "WithNumSegments", SparseSegmentKernels::shape, forward);
    kernels.addPlain(op + "Grad", SparseSegmentKernels::shape, call -> gradient(call, divisor));
    kernels.addPlain(
        op + "GradV2", SparseSegmentKernels::compactShape, call -> compactGradient(call, divisor));
  }

  private static Shape checkedData(ShapeContext shapes) {
    Dimensions.merge(
        shapes.input(1, 1).size(0),
        shapes.input(2, 1).size(0),
        "The numbers of indices and of segment ids");
    return shapes.inputOfRankAtLeast(0, 1);
  }

  private static void shape(ShapeContext shapes) {
    shapes.setOutput(0, checkedData(shapes).with(0, Segments.count(shapes, 2)));
  }

  private static void compactShape(ShapeContext shapes) {
    shapes.input(3, 0);
    shapes.setOutput(0, checkedData(shapes).with(0, Shape.UNKNOWN));
    shapes.setOutput(1, Shape.ofRank(1));
  }

  private static void forward(KernelCall call, Divisor divisor) {
    HostTensor data = call.input(0);
    int[] rows = Segments.rowIndexes(call.input(1), data.dim(0), "indices");
    Segments segments = Segments.sorted(call.input(2), call.outputShape(0).dim(0));
    if (data.dtype() != DType.FLOAT32) {
      // Other dtypes are widened first, which must not cost as much as the whole table.
      data = Rows.take(data, call.input(1).toInts());
      rows = null;
    }
    int width = Rows.width(data);
    Totals totals = Totals.finite(Reducer.SUM, data, call.output(0));
    segments.addRows(call.workers(), totals, rows, width);
    segments.divide(totals, divisor, width);
    totals.finish();
  }

  private static void gradient(KernelCall call, Divisor divisor) {
    Segments.rowIndexes(call.input(1), call.outputShape(0).dim(0), "indices");
    scatter(call, divisor, call.input(1), call.output(0));
  }

  /** Gives only the rows that were picked, with their indexes. */
  private static void compactGradient(KernelCall call, Divisor divisor) {
    int count = call.input(1).size();
    int[] indexes = Segments.rowIndexes(call.input(1), call.input(3).asInt(), "indices");
    int[] targets = new int[count];
    int[] unique = new int[count];
    int found = 0;
    for (int i : RadixSort.order(call.input(1).toLongs())) {
      if (found == 0 || unique[found - 1] != indexes[i]) {
        unique[found++] = indexes[i];
      }
      targets[i] = found - 1;
    }
    HostTensor rows = call.output(0, call.input(0).shape().with(0, found));
    scatter(call, divisor, HostTensor.vector(targets), rows);
    call.output(1, Shape.of(found)).store(unique);
  }

  private static void scatter(
      KernelCall call, Divisor divisor, HostTensor targets, HostTensor output) {
    HostTensor gradient = call.input(0);
    int[] ids = Segments.rowIndexes(call.input(2), gradient.dim(0), "segment_ids");
    int width = Rows.width(gradient);
    if (divisor != Divisor.ONE) {
      HostTensor divided = call.scratch(gradient.dtype(), gradient.shape());
      Totals shares = Totals.finite(Reducer.SUM, gradient, divided);
      shares.add(0, 0, gradient.size());
      new Segments(call.input(2), gradient.dim(0)).divide(shares, divisor, width);
      shares.finish();
      gradient = divided;
    }
    Totals totals = Totals.finite(Reducer.SUM, gradient, output);
    new Segments(targets, output.dim(0)).addRows(call.workers(), totals, ids, width);
    totals.finish();
  }
}
