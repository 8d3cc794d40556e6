package dev.millrace.kernel.training;

import dev.millrace.host.Complex;
import dev.millrace.types.StatusCode;

/** An element-wise step of an update rule, with its meaning for each kind of number. */
enum Operation {
  /** The value of an input of the op. */
  INPUT,
  CONSTANT,
  ADD,
  SUB,
  MUL,
  DIV,
  /** A product that is zero wherever its second factor is. */
  MUL_NO_NAN,
  MAX,
  POW,
  SQRT,
  ABS,
  SIGN,
  EXP;

  /** Applies the operation; one with a single operand ignores {@code b}. */
  double apply(double a, double b) {
    return switch (this) {
      case INPUT, CONSTANT -> a;
      case ADD -> a + b;
      case SUB -> a - b;
      case MUL -> a * b;
      case DIV -> a / b;
      case MUL_NO_NAN -> b == 0 ? 0 : a * b;
      case MAX -> Math.max(a, b);
      case POW -> b == 0.5 ? Math.sqrt(a) : Math.pow(a, b);
      case SQRT -> Math.sqrt(a);
      case ABS -> Math.abs(a);
      case SIGN -> Math.signum(a);
      case EXP -> Math.exp(a);
    };
  }

  Complex apply(Complex a, Complex b) {
    return switch (this) {
      case ADD -> a.add(b);
      case SUB -> a.subtract(b);
      case MUL -> a.multiply(b);
      case DIV -> a.divide(b);
      case SQRT -> {
        double root = Math.sqrt(a.abs());
        double angle = Math.atan2(a.im(), a.re()) / 2;
        yield new Complex(root * Math.cos(angle), root * Math.sin(angle));
      }
      default -> throw StatusCode.UNIMPLEMENTED.error("%s is only for real numbers.", this);
    };
  }
}
