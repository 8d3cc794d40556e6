package dev.millrace.kernel.dense;

import dev.millrace.simd.Axis;
import java.util.List;
import java.util.function.ToIntFunction;

/**
 * One index of a product of two tensors, with its stride in each operand and in the result. The
 * stride is zero in a tensor that lacks the index; one that the result lacks is summed over.
 */
record Index(int size, int left, int right, int result) {
  Index swapped() {
    return new Index(size, right, left, result);
  }

  static Axis axis(List<Index> indexes, ToIntFunction<Index> stride) {
    int[] sizes = new int[indexes.size()];
    int[] strides = new int[sizes.length];
    for (int i = 0; i < sizes.length; i++) {
      sizes[i] = indexes.get(i).size;
      strides[i] = stride.applyAsInt(indexes.get(i));
    }
    return Axis.of(sizes, strides);
  }
}
