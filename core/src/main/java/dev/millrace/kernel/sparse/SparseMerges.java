package dev.millrace.kernel.sparse;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.array.index.Rows;
import dev.millrace.kernel.array.index.ShapeRules;
import dev.millrace.kernel.reduction.Reducer;
import dev.millrace.kernel.reduction.Totals;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** Ops that walk two sparse tensors side by side, both in row-major order. */
final class SparseMerges {
  private SparseMerges() {}

  static void register(Kernels kernels) {
    kernels.addPlain("SparseAdd", SparseMerges::unionShape, SparseMerges::add);
    kernels.addPlain(
        "SparseSparseMaximum",
        SparseMerges::unionShape,
        call -> union(call, Reducer.MAX, new BitSet()).emit(call));
    kernels.addPlain(
        "SparseSparseMinimum",
        SparseMerges::unionShape,
        call -> union(call, Reducer.MIN, new BitSet()).emit(call));
    kernels.addPlain("SparseAddGrad", SparseMerges::addGradientShape, SparseMerges::addGradient);
    kernels.addPlain(
        "SparseSliceGrad", SparseMerges::sliceGradientShape, SparseMerges::sliceGradient);
  }

  private static void unionShape(ShapeContext shapes) {
    ShapeRules.scalarsFrom(shapes, 6);
    Sparse.Extent.of(shapes, 0)
        .withRank(Sparse.Extent.of(shapes, 3).rank())
        .ofRankAtLeast(1)
        .withCount(Shape.UNKNOWN)
        .setOutputs(shapes);
  }

  /** Combines the operands, with zero for a missing entry, and notes the entries that both have. */
  private static Sparse union(KernelCall call, Reducer reducer, BitSet shared) {
    Sparse a = Sparse.of(call, 0);
    Sparse b = Sparse.of(call, 3);
    require(
        Arrays.equals(a.dims(), b.dims()),
        "The operands must have the same shape, but have %s and %s.",
        Arrays.toString(a.dims()),
        Arrays.toString(b.dims()));
    int[] fromA = new int[a.count() + b.count()];
    int[] fromB = new int[fromA.length];
    int count = 0;
    for (int i = 0, j = 0; i < a.count() || j < b.count(); count++) {
      int order = i == a.count() ? 1 : j == b.count() ? -1 : a.indices().compare(i, b.indices(), j);
      fromA[count] = order <= 0 ? i++ : -1;
      fromB[count] = order >= 0 ? j++ : -1;
      shared.set(count, order == 0);
    }
    HostTensor values = Rows.take(a.values(), Arrays.copyOf(fromA, count));
    HostTensor others = Rows.take(b.values(), Arrays.copyOf(fromB, count));
    require(
        reducer == Reducer.SUM || !values.dtype().isComplex(), "Complex numbers have no order.");
    Totals totals = Totals.of(reducer, Rows.concat(List.of(values, others)), values);
    totals.add(0, 0, count);
    totals.add(0, count, count);
    totals.finish();
    Indices.Source either =
        (i, axis) ->
            fromA[i] >= 0 ? a.indices().get(fromA[i], axis) : b.indices().get(fromB[i], axis);
    return new Sparse(Indices.generate(count, a.rank(), either), values, a.denseShape());
  }

  private static void add(KernelCall call) {
    var shared = new BitSet();
    Sparse sum = union(call, Reducer.SUM, shared);
    double threshold = call.input(6).asDouble();
    double[] sizes = magnitudes(sum.values());
    int[] kept =
        IntStream.range(0, sum.count())
            .filter(i -> !shared.get(i) || Math.abs(sizes[i]) >= threshold)
            .toArray();
    (kept.length == sum.count() ? sum : sum.take(kept)).emit(call);
  }

  /** Real numbers keep their signs. */
  private static double[] magnitudes(HostTensor values) {
    return values.dtype().isComplex()
        ? Arrays.stream(values.toComplexes()).mapToDouble(Complex::abs).toArray()
        : values.toDoubles();
  }

  private static void addGradientShape(ShapeContext shapes) {
    for (int i = 0; i < 2; i++) {
      shapes.setOutput(i, gradientShape(shapes, i + 1));
    }
  }

  private static void sliceGradientShape(ShapeContext shapes) {
    Dimensions.merge(
        shapes.input(1, 2).size(1), shapes.input(2, 1).size(0), "The ranks of indices and start");
    shapes.setOutput(0, gradientShape(shapes, 1));
  }

  /** Input 0 holds the gradients of the entries whose indices are input 3. */
  private static Shape gradientShape(ShapeContext shapes, int operand) {
    Shape indices = shapes.input(operand, 2);
    shapes.input(3, 2).merge(Shape.of(shapes.input(0, 1).size(0), indices.size(1)));
    return Shape.of(indices.size(0));
  }

  private static void addGradient(KernelCall call) {
    Indices sum = Indices.of(call.input(3));
    for (int i = 0; i < 2; i++) {
      call.setOutput(i, Rows.take(call.input(0), locate(Indices.of(call.input(i + 1)), sum)));
    }
  }

  private static void sliceGradient(KernelCall call) {
    long[] start = call.input(2).longs();
    Indices slice = Indices.of(call.input(3));
    Indices unshifted =
        Indices.generate(
            slice.count(), slice.rank(), (entry, axis) -> slice.get(entry, axis) + start[axis]);
    call.setOutput(0, Rows.take(call.input(0), locate(Indices.of(call.input(1)), unshifted)));
  }

  /** Returns where in {@code result} each entry of {@code operand} is, or -1. */
  private static int[] locate(Indices operand, Indices result) {
    int[] places = new int[operand.count()];
    int[] order = result.sortedOrder();
    int next = 0;
    for (int entry : operand.sortedOrder()) {
      while (next < order.length && operand.compare(entry, result, order[next]) > 0) {
        next++;
      }
      boolean found = next < order.length && operand.compare(entry, result, order[next]) == 0;
      places[entry] = found ? order[next++] : -1;
    }
    return places;
  }
}
