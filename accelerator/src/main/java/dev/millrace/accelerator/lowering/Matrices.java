package dev.millrace.accelerator.lowering;

import dev.millrace.spi.DeviceTensor;

/**
 * A batch of float32 products {@code c = a b}, none of whose sizes is zero.
 *
 * @param batch has the strides of a, b and c, in that order
 */
public record Matrices(int rows, int columns, int depth, Matrix a, Matrix b, Matrix c, Walk batch) {
  /** The first matrix of a batch. The stride of a dimension of size 1 means nothing. */
  public record Matrix(DeviceTensor tensor, int rowStride, int columnStride) {
    int[] strides() {
      return new int[] {rowStride, columnStride};
    }

    public Matrix transposed() {
      return new Matrix(tensor, columnStride, rowStride);
    }
  }
}
