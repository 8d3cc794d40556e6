package dev.millrace.kernel.array;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.kernel.FarmHash;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.array.index.Axes;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.kernel.array.index.Region;
import dev.millrace.kernel.array.index.Rows;
import dev.millrace.kernel.array.index.ShapeRules;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Finds equal elements or slices by hashing. A NaN equals nothing, not even another. */
final class Unique {
  private Unique() {}

  static void register(Kernels kernels) {
    for (String op : List.of("Unique", "UniqueV2", "UniqueWithCounts", "UniqueWithCountsV2")) {
      kernels.addPlain(op, Unique::rule, Unique::unique).only("T", Unique::isComparable);
    }
    kernels
        .addPlain("ListDiff", ShapeRules::twoVectors, Unique::difference)
        .only("T", Unique::isComparable);
  }

  private static boolean isComparable(DType dtype) {
    return SortKeys.isOrdered(dtype) || dtype == DType.BOOL || dtype == DType.STRING;
  }

  private static void rule(ShapeContext shapes) {
    long[] axes = shapes.inputCount() == 1 ? new long[0] : Indices.vector(shapes, 1);
    require(axes == null || axes.length <= 1, "There may be at most one axis.");
    Shape input =
        axes != null && axes.length == 0 ? shapes.input(0, 1) : shapes.inputOfRankAtLeast(0, 1);
    if (axes == null || !input.hasRank() || (axes.length == 1 && axes[0] == Indices.UNKNOWN)) {
      shapes.setOutput(0, Shape.ofRank(input.rank()));
      shapes.setOutput(1, Shape.ofRank(1));
    } else {
      int axis = axes.length == 0 ? 0 : Dimensions.axis(axes[0], input.rank());
      shapes.setOutput(0, input.with(axis, Shape.UNKNOWN));
      shapes.setOutput(1, Shape.of(input.size(axis)));
    }
    if (shapes.outputCount() > 2) {
      shapes.setOutput(2, Shape.ofRank(1));
    }
  }

  private static void unique(KernelCall call) {
    HostTensor input = call.input(0);
    boolean hasAxis = call.inputCount() > 1 && call.input(1).size() > 0;
    int axis = hasAxis ? Dimensions.axis(call.input(1).asLong(), input.rank()) : 0;
    int[] firstEqual = firstEqual(slicesAlong(input, axis, call), input.dim(axis));
    int[] leaders = new int[firstEqual.length];
    int count = 0;
    // Each row's first equal comes before it, and so has its group's number already.
    int[] groups = firstEqual;
    for (int i = 0; i < groups.length; i++) {
      if (firstEqual[i] == i) {
        leaders[count] = i;
        groups[i] = count++;
      } else {
        groups[i] = groups[firstEqual[i]];
      }
    }
    HostTensor picks = HostTensor.wrap(DType.INT32, Shape.of(count), leaders);
    Gather.gather(
        input, picks, axis, 0, call.output(0, input.shape().with(axis, count)), call.workers());
    call.output(1).store(groups);
    if (call.outputCount() > 2) {
      int[] sizes = new int[count];
      for (int group : groups) {
        sizes[group]++;
      }
      call.output(2, Shape.of(count)).store(sizes);
    }
  }

  /** Returns the elements in an order that makes each slice along {@code axis} adjacent. */
  private static HostTensor slicesAlong(HostTensor input, int axis, KernelCall call) {
    if (axis == 0 || input.size() == 0) {
      return input;
    }
    Shape shape = input.shape();
    HostTensor moved = call.scratch(input.dtype(), shape);
    int outer = Dimensions.product(shape, 0, axis);
    Region slices = Region.of(Shape.of(outer, shape.dim(axis), Axes.sizeFrom(shape, axis + 1)));
    slices.permute(1, 0, 2).read(input, moved, call.workers());
    return moved;
  }

  private static void difference(KernelCall call) {
    HostTensor x = call.input(0);
    HostTensor y = call.input(1);
    int[] firstEqual = firstEqual(Rows.concat(List.of(y, x)), y.size() + x.size());
    HostTensor kept =
        HostTensor.vector(
            IntStream.range(0, x.size())
                .filter(i -> firstEqual[y.size() + i] >= y.size())
                .toArray());
    Gather.gather(x, kept, 0, 0, call.output(0, kept.shape()), call.workers());
    call.output(1, kept.shape()).store(kept.ints());
  }

  /** Cuts the elements into {@code count} rows, and returns the first row that equals each. */
  private static int[] firstEqual(HostTensor rows, int count) {
    long[] keys = rows.dtype() == DType.STRING ? numbered(rows) : SortKeys.of(rows, 0, rows.size());
    int width = keys.length / Math.max(count, 1);
    boolean isReal = rows.dtype().isFloating();
    int[] first = new int[count];
    // Open addressing; a slot holds a row's number plus one.
    int[] slots = new int[Storage.sizeOf(Shape.of(count + count / 2L + 1))];
    for (int row = 0; row < count; row++) {
      int start = row * width;
      long hash = 0;
      boolean hasNan = false;
      for (int i = start; i < start + width; i++) {
        hash = FarmHash.concatenate(hash, keys[i]);
        hasNan |= isReal && keys[i] == SortKeys.NAN;
      }
      first[row] = hasNan ? row : findOrInsert(slots, hash, keys, width, row);
    }
    return first;
  }

  private static int findOrInsert(int[] slots, long hash, long[] keys, int width, int row) {
    int slot = (int) Math.unsignedMultiplyHigh(hash, slots.length);
    while (slots[slot] != 0) {
      int other = slots[slot] - 1;
      if (width == 1
          ? keys[row] == keys[other]
          : Arrays.equals(
              keys, row * width, (row + 1) * width, keys, other * width, (other + 1) * width)) {
        return other;
      }
      slot = slot + 1 == slots.length ? 0 : slot + 1;
    }
    slots[slot] = row + 1;
    return row;
  }

  /** Gives equal strings equal numbers. */
  private static long[] numbered(HostTensor strings) {
    Map<ByteBuffer, Integer> numbers = new HashMap<>();
    long[] keys = new long[strings.size()];
    Arrays.setAll(
        keys, i -> numbers.computeIfAbsent(ByteBuffer.wrap(strings.strings()[i]), _ -> i));
    return keys;
  }
}
