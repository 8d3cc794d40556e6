package dev.millrace.kernel.array;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.host.BFloat16;
import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Runs;
import dev.millrace.simd.FloatOp;
import dev.millrace.types.DType;
import java.util.Arrays;

/** How an update changes the elements that it lands on. */
public enum Combiner {
  UPDATE("Update"),
  ADD("Add"),
  SUB("Sub"),
  MUL("Mul"),
  DIV("Div"),
  MIN("Min"),
  MAX("Max");

  private final String suffix;

  Combiner(String suffix) {
    this.suffix = suffix;
  }

  /** Returns the name of the op of a family that combines this way, such as {@code ScatterAdd}. */
  public String op(String family) {
    return family + suffix;
  }

  /** Tells whether elements of this type can be combined. */
  public boolean supports(DType dtype) {
    return switch (this) {
      case UPDATE -> true;
      case ADD -> dtype.isNumeric() || dtype == DType.BOOL || dtype == DType.STRING;
      case SUB -> dtype.isNumeric() || dtype == DType.BOOL;
      case MUL, DIV -> dtype.isNumeric();
      case MIN, MAX -> dtype.isFloating() || dtype.isInteger() || dtype == DType.BOOL;
    };
  }

  /** Throws if {@link #apply} would fail part of the way through these updates. */
  void check(HostTensor updates) {
    if (this == DIV && updates.dtype().isInteger()) {
      require(
          Arrays.stream(updates.toLongs()).allMatch(value -> value != 0),
          "Integer division by zero.");
    }
  }

  /** Combines {@code count} elements of {@code updates} into those of {@code target}. */
  public void apply(HostTensor target, int t, HostTensor updates, int u, int count) {
    DType dtype = target.dtype();
    if (this == UPDATE) {
      Runs.copy(updates.array(), u, target.array(), t, count);
    } else if (dtype == DType.FLOAT32) {
      apply(target.floats(), t, updates.floats(), u, count);
    } else if (dtype == DType.FLOAT64) {
      for (int i = 0; i < count; i++) {
        target.doubles()[t + i] = reals(target.doubles()[t + i], updates.doubles()[u + i]);
      }
    } else {
      for (int i = 0; i < count; i++) {
        applyOne(dtype, target, t + i, updates, u + i);
      }
    }
  }

  private void apply(float[] target, int t, float[] updates, int u, int count) {
    switch (this) {
      case ADD -> FloatOp.ADD.apply(target, t, updates, u, target, t, count);
      case SUB -> FloatOp.SUB.apply(target, t, updates, u, target, t, count);
      default -> {
        for (int i = 0; i < count; i++) {
          target[t + i] = (float) reals(target[t + i], updates[u + i]);
        }
      }
    }
  }

  private void applyOne(DType dtype, HostTensor a, int i, HostTensor b, int j) {
    switch (dtype) {
      case FLOAT16 ->
          a.shorts()[i] =
              Float.floatToFloat16(
                  (float)
                      reals(
                          Float.float16ToFloat(a.shorts()[i]),
                          Float.float16ToFloat(b.shorts()[j])));
      case BFLOAT16 ->
          a.shorts()[i] =
              BFloat16.fromFloat(
                  (float) reals(BFloat16.toFloat(a.shorts()[i]), BFloat16.toFloat(b.shorts()[j])));
      case INT8 -> a.bytes()[i] = (byte) signed(a.bytes()[i], b.bytes()[j]);
      case INT16 -> a.shorts()[i] = (short) signed(a.shorts()[i], b.shorts()[j]);
      case INT32 -> a.ints()[i] = (int) signed(a.ints()[i], b.ints()[j]);
      case INT64 -> a.longs()[i] = signed(a.longs()[i], b.longs()[j]);
      // Sign extension would keep the order of unsigned values, but not their quotients.
      case UINT8 -> a.bytes()[i] = (byte) signed(a.bytes()[i] & 0xff, b.bytes()[j] & 0xff);
      case UINT16 -> a.shorts()[i] = (short) signed(a.shorts()[i] & 0xffff, b.shorts()[j] & 0xffff);
      case UINT32 ->
          a.ints()[i] = (int) signed(a.ints()[i] & 0xffffffffL, b.ints()[j] & 0xffffffffL);
      case UINT64 -> a.longs()[i] = unsigned(a.longs()[i], b.longs()[j]);
      case BOOL -> a.booleans()[i] = signed(a.booleans()[i] ? 1 : 0, b.booleans()[j] ? 1 : 0) != 0;
      case COMPLEX64 -> {
        Complex result = complexes(Complex.ofBits(a.longs()[i]), Complex.ofBits(b.longs()[j]));
        a.longs()[i] = Complex.toBits((float) result.re(), (float) result.im());
      }
      case COMPLEX128 ->
          a.objects()[i] = complexes((Complex) a.objects()[i], (Complex) b.objects()[j]);
      case STRING -> a.strings()[i] = joined(a.strings()[i], b.strings()[j]);
      default -> throw invalid("Elements of type %s have no arithmetic.", dtype);
    }
  }

  private double reals(double a, double b) {
    return switch (this) {
      case UPDATE -> b;
      case ADD -> a + b;
      case SUB -> a - b;
      case MUL -> a * b;
      case DIV -> a / b;
      case MIN -> b < a ? b : a;
      case MAX -> b > a ? b : a;
    };
  }

  private long signed(long a, long b) {
    return switch (this) {
      case UPDATE -> b;
      case ADD -> a + b;
      case SUB -> a - b;
      case MUL -> a * b;
      case DIV -> a / b;
      case MIN -> Math.min(a, b);
      case MAX -> Math.max(a, b);
    };
  }

  private long unsigned(long a, long b) {
    return switch (this) {
      case DIV -> Long.divideUnsigned(a, b);
      case MIN, MAX -> signed(a ^ Long.MIN_VALUE, b ^ Long.MIN_VALUE) ^ Long.MIN_VALUE;
      default -> signed(a, b);
    };
  }

  private Complex complexes(Complex a, Complex b) {
    return switch (this) {
      case UPDATE -> b;
      case ADD -> a.add(b);
      case SUB -> a.subtract(b);
      case MUL -> a.multiply(b);
      case DIV -> a.divide(b);
      case MIN, MAX -> throw invalid("Complex numbers have no order.");
    };
  }

  private static byte[] joined(byte[] a, byte[] b) {
    byte[] both = Arrays.copyOf(a, a.length + b.length);
    System.arraycopy(b, 0, both, a.length, b.length);
    return both;
  }
}
