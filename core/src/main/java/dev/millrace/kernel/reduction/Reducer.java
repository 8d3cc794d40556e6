package dev.millrace.kernel.reduction;

import dev.millrace.cpu.loops.ScatterLoop;
import dev.millrace.expr.Expr;
import dev.millrace.expr.Fold;
import dev.millrace.expr.Formula;
import dev.millrace.host.Complex;
import dev.millrace.types.DType;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A way to combine two numbers, for each kind of number. Booleans are the integers 0 and 1. */
public enum Reducer {
  SUM,
  PRODUCT,
  MAX,
  MIN,
  LOG_SUM_EXP;

  @SuppressWarnings("ImmutableEnumChecker") // A cache, which no caller can observe.
  private final Map<DType, ScatterLoop> scatters = new ConcurrentHashMap<>();

  /** Returns the loop that combines rows of one dtype into their totals. */
  ScatterLoop scatter(DType dtype) {
    return scatters.computeIfAbsent(dtype, type -> ScatterLoop.of(formula(type)));
  }

  private Formula formula(DType dtype) {
    Fold fold =
        switch (this) {
          case SUM -> Fold.SUM;
          case PRODUCT -> Fold.PRODUCT;
          case MAX -> Fold.MAX;
          case MIN -> Fold.MIN;
          case LOG_SUM_EXP -> throw new IllegalStateException("Only scans use " + this + ".");
        };
    Expr total = fold.combine(Expr.input(0, dtype), Expr.input(1, dtype));
    return Formula.of("Segment".concat(name()), List.of(dtype, dtype), List.of(total));
  }

  double identity() {
    return switch (this) {
      case SUM -> 0;
      case PRODUCT -> 1;
      case MAX, LOG_SUM_EXP -> Double.NEGATIVE_INFINITY;
      case MIN -> Double.POSITIVE_INFINITY;
    };
  }

  public long identity(DType integer) {
    int bits = integer == DType.BOOL ? 1 : 8 * integer.byteSize();
    boolean signed = integer != DType.BOOL && !integer.isUnsigned();
    long largest = -1L >>> (64 - bits + (signed ? 1 : 0));
    return switch (this) {
      case SUM -> 0;
      case PRODUCT -> 1;
      case MAX, LOG_SUM_EXP -> signed ? ~largest : 0;
      case MIN -> largest;
    };
  }

  double finiteIdentity(DType dtype) {
    return Math.clamp(identity(), -largestFinite(dtype), largestFinite(dtype));
  }

  /** Returns the largest finite value of a floating-point dtype. */
  public static double largestFinite(DType dtype) {
    return switch (dtype) {
      case FLOAT16 -> 65504;
      case BFLOAT16 -> 0x1.fep127;
      case FLOAT32 -> Float.MAX_VALUE;
      default -> Double.MAX_VALUE;
    };
  }

  public double apply(double a, double b) {
    return switch (this) {
      case SUM -> a + b;
      case PRODUCT -> a * b;
      case MAX -> Math.max(a, b);
      case MIN -> Math.min(a, b);
      case LOG_SUM_EXP -> {
        double larger = Math.max(a, b);
        yield Double.isInfinite(larger) ? larger : larger + Math.log1p(Math.exp(-Math.abs(a - b)));
      }
    };
  }

  long apply(long a, long b, boolean unsigned) {
    return switch (this) {
      case SUM -> a + b;
      case PRODUCT -> a * b;
      case MAX, LOG_SUM_EXP, MIN ->
          (unsigned ? Long.compareUnsigned(a, b) < 0 : a < b) == (this == MIN) ? a : b;
    };
  }

  Complex apply(Complex a, Complex b) {
    return this == SUM ? a.add(b) : a.multiply(b);
  }
}
