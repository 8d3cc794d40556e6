package dev.millrace.kernel.sparse;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.RadixSort;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Ops that read each innermost row of a tensor as a set. */
final class SetOperations {
  private SetOperations() {}

  /** Tells whether the result holds a value, given which operands do. */
  private interface Membership {
    boolean includes(boolean inFirst, boolean inSecond);
  }

  static void register(Kernels kernels) {
    for (String operands : List.of("DenseToDense", "DenseToSparse", "SparseToSparse")) {
      kernels.add(operands + "SetOperation", SetOperations::shape, SetOperations::prepare);
    }
    kernels.add("SetSize", SetOperations::sizeShape, SetOperations::size);
  }

  /** A dense operand is one input and a sparse one three, so their number tells which is which. */
  private static void shape(ShapeContext shapes) {
    int inputs = shapes.inputCount();
    long first = inputs == 6 ? Sparse.Extent.of(shapes, 0).rank() : shapes.input(0).rank();
    long second = inputs > 2 ? Sparse.Extent.of(shapes, inputs - 3).rank() : shapes.input(1).rank();
    new Sparse.Extent(Shape.UNKNOWN, first).withRank(second).ofRankAtLeast(2).setOutputs(shapes);
  }

  private static Kernel prepare(KernelSetup setup) {
    Membership membership = membership(setup.attrs().getString("set_operation"));
    boolean validates = setup.attrs().getBoolean("validate_indices");
    int inputs = setup.inputCount();
    return call -> {
      Sparse first = inputs == 6 ? sparse(call, 0, validates) : Sparse.ofDense(call.input(0));
      Sparse second =
          inputs > 2 ? sparse(call, inputs - 3, validates) : Sparse.ofDense(call.input(1));
      Shape.of(first.dims()).with(-1, Shape.UNKNOWN).merge(Shape.of(second.dims()));
      combine(new PairedRows(first, second), membership).emit(call);
    };
  }

  private static Membership membership(String operation) {
    return switch (operation.toLowerCase(Locale.ROOT)) {
      case "a-b" -> (a, b) -> a && !b;
      case "b-a" -> (a, b) -> b && !a;
      case "intersection" -> (a, b) -> a && b;
      case "union" -> (a, b) -> a || b;
      default -> throw invalid("'%s' is not one of a-b, b-a, intersection and union.", operation);
    };
  }

  private static Sparse sparse(KernelCall call, int first, boolean validates) {
    Sparse sets = Sparse.inBounds(call, first);
    if (validates) {
      sets.indices().checkOrder();
    }
    return sets;
  }

  private static Sparse combine(PairedRows rows, Membership membership) {
    long[] keys = keys(rows.both().values());
    IntStream.Builder chosen = IntStream.builder();
    LongStream.Builder places = LongStream.builder();
    rows.forEach((_, first, second) -> {
      int[] a = setOf(first, keys);
      int[] b = setOf(second, keys);
      for (int i = 0, j = 0, place = 0; i < a.length || j < b.length; ) {
        int order = i == a.length ? 1 : j == b.length ? -1 : Long.compare(keys[a[i]], keys[b[j]]);
        if (membership.includes(order <= 0, order >= 0)) {
          chosen.add(order <= 0 ? a[i] : b[j]);
          places.add(place++);
        }
        i += order <= 0 ? 1 : 0;
        j += order >= 0 ? 1 : 0;
      }
    });
    Sparse members = rows.both().take(chosen.build().toArray());
    long[] columns = places.build().toArray();
    long[] dims = members.dims();
    int last = dims.length - 1;
    dims[last] = Arrays.stream(columns).max().orElse(-1) + 1;
    Indices.Source index = (i, axis) -> axis == last ? columns[i] : members.indices().get(i, axis);
    return new Sparse(Indices.generate(columns.length, dims.length, index), members.values(), dims);
  }

  /** Returns numbers that compare as the integers or the strings do. */
  private static long[] keys(HostTensor values) {
    if (values.dtype() != DType.STRING) {
      return values.toLongs();
    }
    byte[][] sorted = Arrays.copyOf(values.strings(), values.size());
    Arrays.sort(sorted, Arrays::compareUnsigned);
    long[] keys = new long[sorted.length];
    // Equal strings take the same way through the search, and so end at the same place.
    Arrays.setAll(
        keys, i -> Arrays.binarySearch(sorted, values.strings()[i], Arrays::compareUnsigned));
    return keys;
  }

  /** Returns one of the entries for each key that they have, in ascending order. */
  private static int[] setOf(int[] entries, long[] keys) {
    long[] own = new long[entries.length];
    Arrays.setAll(own, i -> keys[entries[i]]);
    int[] set = new int[entries.length];
    int size = 0;
    for (int i : RadixSort.order(own)) {
      if (size == 0 || keys[set[size - 1]] != own[i]) {
        set[size++] = entries[i];
      }
    }
    return Arrays.copyOf(set, size);
  }

  private static void sizeShape(ShapeContext shapes) {
    Sparse.Extent.of(shapes, 0).ofRankAtLeast(2);
    Shape sets = shapes.shapeValue(2);
    shapes.setOutput(0, sets.slice(0, sets.rank() - 1));
  }

  private static Kernel size(KernelSetup setup) {
    boolean validates = setup.attrs().getBoolean("validate_indices");
    return call -> {
      Sparse sets = sparse(call, 0, validates);
      long[] keys = keys(sets.values());
      Indices rows = sets.indices().withoutLastAxis();
      HostTensor sizes = call.zeroedOutput(0);
      int[] strides = Dimensions.strides(sizes.shape());
      for (int[] row : rows.groups()) {
        sizes.ints()[rows.offset(row[0], strides)] = setOf(row, keys).length;
      }
    };
  }
}
