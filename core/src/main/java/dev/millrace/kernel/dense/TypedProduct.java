package dev.millrace.kernel.dense;

import static dev.millrace.kernel.dense.BoundContraction.room;
import static dev.millrace.kernel.dense.BoundContraction.store;
import static dev.millrace.kernel.dense.BoundContraction.widen;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.FLOAT64;

import dev.millrace.cpu.product.DotProducts;
import dev.millrace.cpu.product.ProductLayout;
import dev.millrace.cpu.product.WideProducts;
import dev.millrace.cpu.product.WideProducts.Update;
import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.function.IntFunction;

/** A product of tensors of any numeric dtypes, for which nothing has been packed ahead. */
final class TypedProduct {
  private record Parts(HostTensor re, HostTensor im) {}

  private TypedProduct() {}

  /** Overwrites the result. Conjugating a real operand changes nothing. */
  static void multiply(
      KernelCall call,
      ProductLayout layout,
      HostTensor first,
      boolean conjugatesFirst,
      HostTensor second,
      boolean conjugatesSecond,
      HostTensor result) {
    DType dtype = sumType(result.dtype());
    if (result.dtype().isComplex()) {
      Parts x = split(call, first.cast(result.dtype()), conjugatesFirst, dtype);
      Parts y = split(call, second.cast(result.dtype()), conjugatesSecond, dtype);
      var z = new Parts(room(call, result, dtype), room(call, result, dtype));
      multiply(call, layout, Update.OVERWRITE, x.re, y.re, z.re);
      multiply(call, layout, Update.SUBTRACT, x.im, y.im, z.re);
      multiply(call, layout, Update.OVERWRITE, x.re, y.im, z.im);
      multiply(call, layout, Update.ADD, x.im, y.re, z.im);
      join(z, result);
      return;
    }
    HostTensor sums = room(call, result, dtype);
    HostTensor x = widen(call, first, dtype);
    HostTensor y = widen(call, second, dtype);
    if (layout.isDots()) {
      DotProducts.multiply(call.workers(), layout, x, y, sums);
    } else {
      multiply(call, layout, Update.OVERWRITE, x, y, sums);
    }
    store(call, sums, result);
  }

  private static void multiply(
      KernelCall call,
      ProductLayout layout,
      Update update,
      HostTensor first,
      HostTensor second,
      HostTensor result) {
    Object left = (layout.swapped() ? second : first).array();
    Object right = (layout.swapped() ? first : second).array();
    WideProducts.multiply(
        call.workers(), update, layout.a(), left, layout.b(), right, layout.c(), result.array());
  }

  /** Returns what gives working arrays of a dtype by their length. */
  static IntFunction<Object> scratch(KernelCall call, DType dtype) {
    return length -> call.scratch(dtype, Shape.of(length)).array();
  }

  /** The low bits of a sum of integers depend only on the low bits of its terms. */
  private static DType sumType(DType result) {
    return switch (result) {
      case FLOAT16, BFLOAT16, FLOAT32, COMPLEX64 -> FLOAT32;
      case FLOAT64, COMPLEX128 -> FLOAT64;
      case INT64, UINT64 -> DType.INT64;
      default -> DType.INT32;
    };
  }

  private static Parts split(KernelCall call, HostTensor z, boolean conjugates, DType dtype) {
    var parts = new Parts(room(call, z, dtype), room(call, z, dtype));
    int size = z.size();
    if (dtype == FLOAT32) {
      long[] bits = z.longs();
      float[] re = parts.re.floats();
      float[] im = parts.im.floats();
      int sign = conjugates ? Integer.MIN_VALUE : 0;
      for (int i = 0; i < size; i++) {
        re[i] = Float.intBitsToFloat((int) bits[i]);
        im[i] = Float.intBitsToFloat((int) (bits[i] >> 32) ^ sign);
      }
    } else {
      var values = (Complex[]) z.array();
      double[] re = parts.re.doubles();
      double[] im = parts.im.doubles();
      for (int i = 0; i < size; i++) {
        re[i] = values[i].re();
        im[i] = conjugates ? -values[i].im() : values[i].im();
      }
    }
    return parts;
  }

  private static void join(Parts parts, HostTensor z) {
    int size = z.size();
    if (parts.re.dtype() == FLOAT32) {
      long[] bits = z.longs();
      float[] re = parts.re.floats();
      float[] im = parts.im.floats();
      for (int i = 0; i < size; i++) {
        bits[i] = Complex.toBits(re[i], im[i]);
      }
    } else {
      var values = (Complex[]) z.array();
      double[] re = parts.re.doubles();
      double[] im = parts.im.doubles();
      for (int i = 0; i < size; i++) {
        values[i] = new Complex(re[i], im[i]);
      }
    }
  }
}
