package dev.millrace.kernel.array;

import dev.millrace.host.BFloat16;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import java.util.Arrays;
import java.util.function.IntToLongFunction;

/** Maps real numbers to longs in the same order, so that one loop can compare any dtype. */
final class SortKeys {
  /** The key of every NaN, which sorts above infinity. */
  static final long NAN = Long.MAX_VALUE;

  private SortKeys() {}

  static boolean isOrdered(DType dtype) {
    return dtype.isFloating() || dtype.isInteger();
  }

  /** Returns the key of the element at any position. The two zeros have one key. */
  static IntToLongFunction of(HostTensor tensor) {
    DType dtype = tensor.dtype();
    return switch (tensor.array()) {
      case float[] a -> i -> of(a[i]);
      case double[] a -> i -> of(a[i]);
      case short[] a when dtype == DType.FLOAT16 -> i -> of(Float.float16ToFloat(a[i]));
      case short[] a when dtype == DType.BFLOAT16 -> i -> of(BFloat16.toFloat(a[i]));
      case short[] a -> dtype == DType.UINT16 ? i -> Short.toUnsignedLong(a[i]) : i -> a[i];
      case byte[] a -> dtype == DType.UINT8 ? i -> Byte.toUnsignedLong(a[i]) : i -> a[i];
      case int[] a -> dtype == DType.UINT32 ? i -> Integer.toUnsignedLong(a[i]) : i -> a[i];
      case long[] a -> dtype == DType.UINT64 ? i -> a[i] ^ Long.MIN_VALUE : i -> a[i];
      case boolean[] a -> i -> a[i] ? 1 : 0;
      default -> throw new IllegalArgumentException(dtype + " has no order.");
    };
  }

  /** Returns the keys of the elements from one position up to another. */
  static long[] of(HostTensor tensor, int from, int to) {
    long[] keys = new long[to - from];
    switch (tensor.array()) {
      case long[] a when tensor.dtype() == DType.INT64 ->
          System.arraycopy(a, from, keys, 0, keys.length);
      case int[] a when tensor.dtype() == DType.INT32 -> {
        for (int i = 0; i < keys.length; i++) {
          keys[i] = a[from + i];
        }
      }
      case float[] a -> {
        for (int i = 0; i < keys.length; i++) {
          keys[i] = of(a[from + i]);
        }
      }
      default -> {
        IntToLongFunction key = of(tensor);
        Arrays.setAll(keys, i -> key.applyAsLong(from + i));
      }
    }
    return keys;
  }

  private static long of(double value) {
    long bits = Double.doubleToRawLongBits(value + 0.0);
    return Double.isNaN(value) ? NAN : bits ^ ((bits >> 63) & Long.MAX_VALUE);
  }

  /** Keys that differ in few bits are sorted in few passes. */
  private static long of(float value) {
    int bits = Float.floatToRawIntBits(value + 0f);
    return Float.isNaN(value) ? NAN : bits ^ ((bits >> 31) & Integer.MAX_VALUE);
  }
}
