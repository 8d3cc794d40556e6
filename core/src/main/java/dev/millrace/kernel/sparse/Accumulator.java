package dev.millrace.kernel.sparse;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;

/**
 * A mutable array of numbers of any dtype, widened to {@code long}, {@code double} or {@link
 * Complex}, so that each arithmetic kernel of this package is written once.
 */
final class Accumulator {
  enum Operation {
    SET,
    ADD,
    MULTIPLY,
    DIVIDE,
    MAXIMUM,
    MINIMUM
  }

  private final DType dtype;
  private final HostTensor wide;

  private Accumulator(DType dtype, HostTensor wide) {
    this.dtype = dtype;
    this.wide = wide;
  }

  static Accumulator copyOf(HostTensor tensor) {
    HostTensor wide = tensor.cast(widened(tensor.dtype()));
    return new Accumulator(tensor.dtype(), wide.dtype() == tensor.dtype() ? wide.copy() : wide);
  }

  static Accumulator zeros(DType dtype, Shape shape) {
    return new Accumulator(dtype, HostTensor.zeros(widened(dtype), shape));
  }

  private static DType widened(DType dtype) {
    return dtype.isComplex() ? DType.COMPLEX128 : dtype.isFloating() ? DType.FLOAT64 : DType.INT64;
  }

  /** Combines element {@code at} with an element of another accumulator of the same dtype. */
  void apply(int at, Operation operation, Accumulator other, int from) {
    switch (wide.array()) {
      case double[] a -> a[at] = real(a[at], operation, other.wide.doubles()[from]);
      case long[] a -> a[at] = integer(a[at], operation, other.wide.longs()[from]);
      default -> wide.objects()[at] = complex(complexAt(at), operation, other.complexAt(from));
    }
  }

  void conjugate() {
    if (wide.array() instanceof Complex[] values) {
      Arrays.setAll(values, i -> values[i].conjugate());
    }
  }

  /** Returns the values in the original dtype. */
  HostTensor toTensor() {
    return wide.cast(dtype);
  }

  private Complex complexAt(int at) {
    return (Complex) wide.objects()[at];
  }

  private static double real(double a, Operation operation, double b) {
    return switch (operation) {
      case SET -> b;
      case ADD -> a + b;
      case MULTIPLY -> a * b;
      case DIVIDE -> a / b;
      case MAXIMUM -> Math.max(a, b);
      case MINIMUM -> Math.min(a, b);
    };
  }

  private long integer(long a, Operation operation, long b) {
    boolean unsigned = dtype == DType.UINT64;
    boolean less = unsigned ? Long.compareUnsigned(a, b) < 0 : a < b;
    return switch (operation) {
      case SET -> b;
      case ADD -> a + b;
      case MULTIPLY -> a * b;
      case DIVIDE -> {
        require(b != 0, "Integer division by zero.");
        yield unsigned ? Long.divideUnsigned(a, b) : a / b;
      }
      case MAXIMUM -> less ? b : a;
      case MINIMUM -> less ? a : b;
    };
  }

  private static Complex complex(Complex a, Operation operation, Complex b) {
    return switch (operation) {
      case SET -> b;
      case ADD -> a.add(b);
      case MULTIPLY -> a.multiply(b);
      case DIVIDE -> a.divide(b);
      case MAXIMUM, MINIMUM -> throw invalid("Complex numbers have no order.");
    };
  }
}
