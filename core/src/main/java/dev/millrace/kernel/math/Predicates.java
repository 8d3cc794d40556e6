package dev.millrace.kernel.math;

import dev.millrace.host.Complex;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.simd.FloatOp;
import dev.millrace.types.DType;
import java.util.Map;

/** Logical ops, and the tests of numbers that are not plain comparisons. */
final class Predicates {
  static final Map<String, FloatOp> OPS =
      Map.of(
          "LogicalAnd", FloatOp.AND,
          "LogicalOr", FloatOp.OR,
          "LogicalNot", FloatOp.NOT,
          "IsNan", FloatOp.IS_NAN,
          "IsInf", FloatOp.IS_INF,
          "IsFinite", FloatOp.IS_FINITE);

  private Predicates() {}

  static void register(Kernels kernels) {
    for (Map.Entry<String, FloatOp> op : OPS.entrySet()) {
      kernels.add(op.getKey(), Operands.BROADCAST, setup -> prepare(op.getValue(), setup));
    }
    kernels.add("ApproximateEqual", Operands.SAME, Predicates::approximateEqual);
  }

  private static Kernel prepare(FloatOp op, KernelSetup setup) {
    if (setup.inputType(0) == DType.FLOAT32 || setup.inputType(0) == DType.BOOL) {
      return new FloatKernel(op);
    }
    return call -> {
      double[] x = call.input(0).toDoubles();
      boolean[] out = call.output(0).booleans();
      for (int i = 0; i < x.length; i++) {
        out[i] =
            switch (op) {
              case IS_NAN -> Double.isNaN(x[i]);
              case IS_INF -> Double.isInfinite(x[i]);
              default -> Double.isFinite(x[i]);
            };
      }
    };
  }

  private static Kernel approximateEqual(KernelSetup setup) {
    DType dtype = setup.inputType(0);
    double tolerance = Operands.round(setup.attrs().getFloat("tolerance"), dtype);
    return call -> {
      Complex[] x = call.input(0).toComplexes();
      Complex[] y = call.input(1).toComplexes();
      boolean[] out = call.output(0).booleans();
      for (int i = 0; i < x.length; i++) {
        out[i] = Operands.round(x[i].subtract(y[i]).abs(), dtype) <= tolerance;
      }
    };
  }
}
