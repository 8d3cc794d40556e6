package dev.millrace.host;

import dev.millrace.types.DType;
import dev.millrace.types.StatusCode;
import java.util.function.IntConsumer;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;

/** Converts elements between dtypes, as C++ conversions do: integers wrap, floats truncate. */
public final class Casts {
  private Casts() {}

  /** Fills {@code to} from {@code from}, which has as many elements. */
  public static void convert(HostTensor from, HostTensor to) {
    DType source = from.dtype();
    int size = from.size();
    if (source == to.dtype()) {
      System.arraycopy(from.array(), 0, to.array(), 0, size);
    } else if (!isConvertible(source) || !isConvertible(to.dtype())) {
      throw StatusCode.UNIMPLEMENTED.error("Cannot cast %s to %s.", source, to.dtype());
    } else if (source.isComplex() && to.dtype().isComplex()) {
      convertComplex(from, to);
    } else if (source.isFloating()
        || source.isComplex()
        || (source == DType.UINT64 && !to.dtype().isInteger())) {
      writeReals(reals(from), to);
    } else {
      writeIntegers(integers(from), to);
    }
  }

  private static boolean isConvertible(DType dtype) {
    return dtype.isNumeric() || dtype == DType.BOOL;
  }

  private static void convertComplex(HostTensor from, HostTensor to) {
    for (int i = 0; i < from.size(); i++) {
      if (from.array() instanceof Complex[] wide) {
        to.longs()[i] = Complex.toBits((float) wide[i].re(), (float) wide[i].im());
      } else {
        to.objects()[i] = Complex.ofBits(from.longs()[i]);
      }
    }
  }

  private static IntToDoubleFunction reals(HostTensor from) {
    return switch (from.dtype()) {
      case FLOAT32 -> i -> from.floats()[i];
      case FLOAT64 -> i -> from.doubles()[i];
      case FLOAT16 -> i -> Float.float16ToFloat(from.shorts()[i]);
      case BFLOAT16 -> i -> BFloat16.toFloat(from.shorts()[i]);
      case COMPLEX64 -> i -> Float.intBitsToFloat((int) from.longs()[i]);
      case COMPLEX128 -> i -> ((Complex) from.objects()[i]).re();
      default -> i -> unsignedToDouble(from.longs()[i]);
    };
  }

  private static double unsignedToDouble(long value) {
    return value >= 0 ? (double) value : 2.0 * (double) ((value >>> 1) | (value & 1));
  }

  private static IntToLongFunction integers(HostTensor from) {
    return switch (from.dtype()) {
      case BOOL -> i -> from.booleans()[i] ? 1 : 0;
      case INT8 -> i -> from.bytes()[i];
      case UINT8 -> i -> Byte.toUnsignedLong(from.bytes()[i]);
      case INT16 -> i -> from.shorts()[i];
      case UINT16 -> i -> Short.toUnsignedLong(from.shorts()[i]);
      case INT32 -> i -> from.ints()[i];
      case UINT32 -> i -> Integer.toUnsignedLong(from.ints()[i]);
      default -> i -> from.longs()[i];
    };
  }

  private static void writeReals(IntToDoubleFunction value, HostTensor to) {
    IntConsumer write =
        switch (to.dtype()) {
          case FLOAT32 -> i -> to.floats()[i] = (float) value.applyAsDouble(i);
          case FLOAT64 -> i -> to.doubles()[i] = value.applyAsDouble(i);
          case FLOAT16 ->
              i -> to.shorts()[i] = Float.floatToFloat16((float) value.applyAsDouble(i));
          case BFLOAT16 -> i -> to.shorts()[i] = BFloat16.fromFloat((float) value.applyAsDouble(i));
          case COMPLEX64 -> i -> to.longs()[i] = Complex.toBits((float) value.applyAsDouble(i), 0);
          case COMPLEX128 -> i -> to.objects()[i] = new Complex(value.applyAsDouble(i), 0);
          case BOOL -> i -> to.booleans()[i] = value.applyAsDouble(i) != 0;
          case UINT64 -> i -> to.longs()[i] = doubleToUnsigned(value.applyAsDouble(i));
          default -> integerWriter(i -> (long) value.applyAsDouble(i), to);
        };
    forEach(to, write);
  }

  private static long doubleToUnsigned(double value) {
    return value >= 0x1p63 ? (long) (value - 0x1p63) | Long.MIN_VALUE : (long) value;
  }

  private static void writeIntegers(IntToLongFunction value, HostTensor to) {
    if (to.dtype().isInteger()) {
      forEach(to, integerWriter(value, to));
    } else {
      writeReals(i -> (double) value.applyAsLong(i), to);
    }
  }

  private static IntConsumer integerWriter(IntToLongFunction value, HostTensor to) {
    return switch (to.array()) {
      case byte[] out -> i -> out[i] = (byte) value.applyAsLong(i);
      case short[] out -> i -> out[i] = (short) value.applyAsLong(i);
      case int[] out -> i -> out[i] = (int) value.applyAsLong(i);
      default -> i -> to.longs()[i] = value.applyAsLong(i);
    };
  }

  private static void forEach(HostTensor tensor, IntConsumer action) {
    for (int i = 0; i < tensor.size(); i++) {
      action.accept(i);
    }
  }
}
