package dev.millrace.kernel.reduction;

import dev.millrace.host.HostTensor;

/** Compares elements of one tensor of a real or boolean dtype, exactly, by their flat indexes. */
@FunctionalInterface
public interface Ordering {
  /** Tells whether element {@code i} is greater than element {@code j}; never if either is NaN. */
  boolean exceeds(int i, int j);

  default boolean isNaN(int i) {
    return false;
  }

  static Ordering of(HostTensor tensor) {
    if (!tensor.dtype().isFloating()) {
      long[] values = tensor.toLongs();
      return tensor.dtype().isUnsigned()
          ? (i, j) -> Long.compareUnsigned(values[i], values[j]) > 0
          : (i, j) -> values[i] > values[j];
    }
    double[] values = tensor.toDoubles();
    return new Ordering() {
      @Override
      public boolean exceeds(int i, int j) {
        return values[i] > values[j];
      }

      @Override
      public boolean isNaN(int i) {
        return Double.isNaN(values[i]);
      }
    };
  }
}
