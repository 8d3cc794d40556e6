package dev.millrace.kernel.dense;

import dev.millrace.simd.Axis;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.function.ToIntFunction;

/**
 * One index of a product of two tensors, with its stride in each operand and in the result. The
 * stride is zero in a tensor that lacks the index; one that the result lacks is summed over.
 */
public record Index(int size, int left, int right, int result) {
  /** Returns the indexes of a batch of matrix products, whose operands are not empty. */
  public static List<Index> ofMatrices(Shape x, boolean transposeX, Shape y, boolean transposeY) {
    return MatMul.indexes(x, transposeX, y, transposeY);
  }

  /** Returns the indexes of an einsum of two operands, which are not empty. */
  public static List<Index> ofEinsum(EinsumEquation equation, Shape x, Shape y) {
    return Einsum.indexes(equation.expand(List.of(x, y)), x, y);
  }

  public Index swapped() {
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
