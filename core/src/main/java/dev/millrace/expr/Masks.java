package dev.millrace.expr;

import static dev.millrace.types.DType.BOOL;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.INT32;

import java.util.Collections;
import java.util.List;

/**
 * Spells comparisons and selections as integer arithmetic on masks, which are ints of all ones or
 * all zeros. C2 vectorizes such arithmetic, but no loop that compares. The results keep their bits.
 */
public final class Masks {
  private Masks() {}

  /** Tells whether a formula makes float32s from float32s and booleans, in 32-bit arithmetic. */
  public static boolean suits(Formula formula) {
    for (int i = 0; i < formula.operandTypes().size(); i++) {
      boolean isFlag = i < formula.inputCount() && formula.operandTypes().get(i) == BOOL;
      if (!isFlag && formula.operandTypes().get(i) != FLOAT32) {
        return false;
      }
    }
    for (Expr value : formula.schedule()) {
      if (!List.of(FLOAT32, INT32, BOOL).contains(value.dtype())
          || value.primitive() == Primitive.CALL
          || value.primitive() == Primitive.APPROXIMATE) {
        return false;
      }
    }
    return true;
  }

  /** Returns a formula without booleans, which takes each boolean input as the float 0 or 1. */
  public static Formula lower(Formula formula) {
    return new Formula(
        formula.name(),
        Collections.nCopies(formula.operandTypes().size(), FLOAT32),
        formula.rewrite(Masks::toLimit).rewrite(Masks::lower).stored());
  }

  /** Turns {@link Expr#below} and {@link Expr#clamp} into minima and maxima, which need no mask. */
  private static Expr toLimit(Expr value) {
    if (value.primitive() != Primitive.SELECT || value.operand(0).primitive() != Primitive.LESS) {
      return value;
    }
    Expr less = value.operand(0).operand(0);
    Expr greater = value.operand(0).operand(1);
    Expr limit = value.operand(1);
    Expr rest = value.operand(2);
    // Zero is no such limit, since a minimum tells its two signs apart and a comparison does not.
    if (number(limit) == 0) {
      return value;
    } else if (number(less) == number(limit) && rest.equals(greater)) {
      return rest.min(limit);
    }
    float floor = number(limit);
    float threshold = number(greater);
    boolean isCapped =
        rest.primitive() == Primitive.MIN
            && rest.operand(0).equals(less)
            && number(rest.operand(1)) > threshold;
    if (isCapped && floor == threshold) {
      return rest.max(limit);
    } else if (isCapped && -0x1p70f < floor && floor < threshold && threshold <= -1) {
      // The product is under the floor below the threshold, and elsewhere not under the argument.
      return rest.min(less.sub(greater).mul(0x1p100)).max(limit);
    }
    return value;
  }

  /** Returns a float constant, or else NaN. */
  private static float number(Expr x) {
    boolean isNumber = x.primitive() == Primitive.CONSTANT && x.type() == MachineType.FLOAT;
    return isNumber ? Float.intBitsToFloat((int) x.immediate()) : Float.NaN;
  }

  /** The operands are lowered already. */
  private static Expr lower(Expr value) {
    if (value.primitive() == Primitive.SELECT) {
      return select(value.operand(0), value.operand(1), value.operand(2));
    } else if (value.type() != MachineType.BOOLEAN) {
      return value;
    } else if (value.primitive() == Primitive.INPUT) {
      return toInt(Expr.input((int) value.immediate(), FLOAT32)).neg();
    } else if (value.primitive() == Primitive.CONSTANT) {
      return Expr.integer(value.immediate() == 0 ? 0 : -1);
    }
    Expr x = value.operand(0);
    Expr y = value.operands().getLast();
    return switch (value.primitive()) {
      case LESS -> less(x, y);
      case AT_MOST -> less(y, x).or(isUnordered(x, y)).not();
      case EQUAL -> less(x, y).or(less(y, x)).or(isUnordered(x, y)).not();
      case NOT -> x.not();
      case CONVERT -> x;
      default -> Expr.of(value.primitive(), INT32, x, y);
    };
  }

  private static Expr select(Expr mask, Expr then, Expr otherwise) {
    if (then.type() == MachineType.FLOAT) {
      return select(mask, bitsOf(then), bitsOf(otherwise)).fromBits();
    }
    return otherwise.xor(then.xor(otherwise).and(mask));
  }

  private static Expr bitsOf(Expr x) {
    return x.primitive() == Primitive.CONSTANT ? Expr.integer((int) x.immediate()) : x.toBits();
  }

  /** A cast to an int makes 0 of a NaN, and keeps the sign of any other float from 1 upward. */
  private static Expr less(Expr x, Expr y) {
    if (x.type() == MachineType.INT) {
      // The sign of the difference, corrected where that overflows.
      Expr difference = x.sub(y);
      return signOf(difference.xor(x.xor(y).and(difference.xor(x))));
    }
    return signOf(toInt(x.sub(y).mul(0x1p75).mul(0x1p75)));
  }

  private static Expr isUnordered(Expr x, Expr y) {
    if (x.type() == MachineType.INT) {
      return Expr.integer(0);
    }
    return signOf(toInt(x.abs().add(y.abs()).from(-1))).not();
  }

  private static Expr toInt(Expr x) {
    return Expr.of(Primitive.CONVERT, INT32, x);
  }

  private static Expr signOf(Expr bits) {
    return bits.shiftRight(Integer.SIZE - 1);
  }
}
