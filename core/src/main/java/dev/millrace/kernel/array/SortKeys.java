package dev.millrace.kernel.array;

import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import java.util.Arrays;

/** Maps real numbers to longs in the same order, so that one loop can compare any dtype. */
final class SortKeys {
  /** The key of every NaN, which sorts above infinity. */
  private static final long NAN = Long.MAX_VALUE;

  private SortKeys() {}

  static boolean isOrdered(DType dtype) {
    return dtype.isFloating() || dtype.isInteger();
  }

  /** Returns a key for each element, not to be changed. The two zeros have one key. */
  static long[] of(HostTensor tensor) {
    if (tensor.dtype() == DType.UINT64) {
      return Arrays.stream(tensor.toLongs()).map(value -> value ^ Long.MIN_VALUE).toArray();
    }
    if (!tensor.dtype().isFloating()) {
      return Indices.longs(tensor);
    }
    long[] keys = new long[tensor.size()];
    if (tensor.array() instanceof float[] floats) {
      for (int i = 0; i < keys.length; i++) {
        keys[i] = of(floats[i]);
      }
    } else {
      double[] doubles = tensor.toDoubles();
      Arrays.setAll(keys, i -> of(doubles[i]));
    }
    return keys;
  }

  private static long of(double value) {
    long bits = Double.doubleToRawLongBits(value + 0.0);
    return Double.isNaN(value) ? NAN : bits ^ ((bits >> 63) & Long.MAX_VALUE);
  }

  static boolean isNan(DType dtype, long key) {
    return key == NAN && dtype.isFloating();
  }
}
