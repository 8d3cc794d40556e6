package dev.millrace.kernel.reduction;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelFactory;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.array.index.Axes;
import dev.millrace.kernel.array.index.Rows;
import dev.millrace.kernel.reduction.Segments.Divisor;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;

/** Reductions of the rows of a tensor by segment, with sorted ids or with ids in any order. */
final class SegmentKernels {
  private SegmentKernels() {}

  static void register(Kernels kernels) {
    add(kernels, "Sum", Reducer.SUM);
    add(kernels, "Prod", Reducer.PRODUCT);
    add(kernels, "Max", Reducer.MAX);
    add(kernels, "Min", Reducer.MIN);
    kernels.add(
        "SegmentMean",
        SegmentKernels::sortedShape,
        setup -> sorted(setup, Reducer.SUM, Divisor.COUNT));
  }

  private static void add(Kernels kernels, String name, Reducer reducer) {
    KernelFactory sorted = setup -> sorted(setup, reducer, Divisor.ONE);
    kernels.add("Segment" + name, SegmentKernels::sortedShape, sorted);
    kernels.add("Segment" + name + "V2", SegmentKernels::sortedShape, sorted);
    kernels.add(
        "UnsortedSegment" + name, SegmentKernels::unsortedShape, setup -> unsorted(setup, reducer));
  }

  /** Fills the output with the reduction of the first input. */
  private interface Method {
    void run(KernelCall call, Segments segments, HostTensor output);
  }

  private static Method method(Reducer reducer, DType dtype, Divisor divisor, boolean sorted) {
    if (SegmentExtremes.applies(reducer, dtype)) {
      return new SegmentExtremes(reducer, dtype, sorted)::run;
    }
    return (call, segments, output) -> {
      int width = Rows.width(output);
      Totals totals = Totals.finite(reducer, call.input(0), output);
      segments.addRows(call.workers(), totals, null, width);
      if (divisor != Divisor.ONE) {
        totals.wrap(); // TensorFlow sums in the dtype itself here, though not in Mean.
      }
      segments.divide(totals, divisor, width);
      totals.finish();
    };
  }

  private static void sortedShape(ShapeContext shapes) {
    Shape data = shapes.inputOfRankAtLeast(0, 1);
    Dimensions.merge(
        data.size(0), shapes.input(1, 1).size(0), "The numbers of rows and of segment ids");
    shapes.setOutput(0, data.with(0, Segments.count(shapes, 1)));
  }

  private static Kernel sorted(KernelSetup setup, Reducer reducer, Divisor divisor) {
    Method method = method(reducer, setup.inputType(0), divisor, /* sorted= */ true);
    // Only the V2 ops, which are told the number of segments, give empty ones the identity.
    boolean zeroIfEmpty =
        setup.inputCount() == 2 && (reducer == Reducer.MAX || reducer == Reducer.MIN);
    return call -> {
      Segments segments = Segments.sorted(call.input(1), call.outputShape(0).dim(0));
      HostTensor output = call.output(0);
      method.run(call, segments, output);
      if (zeroIfEmpty) {
        segments.clearEmpty(output, Rows.width(output));
      }
    };
  }

  private static void unsortedShape(ShapeContext shapes) {
    Shape row = Axes.behind(shapes.input(0), shapes.input(1), "the segment ids");
    shapes.setOutput(0, Shape.of(Segments.count(shapes, 1)).concat(row));
  }

  private static Kernel unsorted(KernelSetup setup, Reducer reducer) {
    Method method = method(reducer, setup.inputType(0), Divisor.ONE, /* sorted= */ false);
    return call ->
        method.run(call, new Segments(call.input(1), call.outputShape(0).dim(0)), call.output(0));
  }
}
