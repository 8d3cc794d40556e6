package dev.millrace.kernel.math;

import dev.millrace.graph.ShapeRule;
import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.OpKernel;
import dev.millrace.simd.FloatOp;
import dev.millrace.simd.Workers;
import dev.millrace.types.DType;
import java.util.Arrays;

/** Runs a {@link BinaryOp} on any dtype. */
final class BinaryKernel implements Kernel {
  private static final int COST = 8;

  private final BinaryOp op;
  private final float slope;

  private BinaryKernel(BinaryOp op, float slope) {
    this.op = op;
    this.slope = slope;
  }

  static void register(Kernels kernels) {
    for (BinaryOp op : BinaryOp.values()) {
      ShapeRule rule = op.broadcasts() ? Operands.BROADCAST : Operands.SAME;
      OpKernel kernel = kernels.add(op.opName, rule, setup -> prepare(op, setup));
      if (op == BinaryOp.FLOOR_DIV || op == BinaryOp.TRUNCATE_DIV) {
        kernel.only("T", dtype -> !dtype.isComplex());
      }
    }
  }

  private static Kernel prepare(BinaryOp op, KernelSetup setup) {
    float slope = op == BinaryOp.LEAKY_RELU_GRAD ? setup.attrs().getFloat("alpha") : 0;
    var general = new BinaryKernel(op, slope);
    if (setup.inputType(0) != DType.FLOAT32) {
      return general;
    }
    if (op == BinaryOp.POW) {
      return general::runFloatPower;
    }
    if (op.onFloats == null) {
      return general;
    }
    return op == BinaryOp.LEAKY_RELU_GRAD
        ? new FloatKernel(op.onFloats, slope)
        : new FloatKernel(op.onFloats);
  }

  private void runFloatPower(KernelCall call) {
    FloatOp power = FloatOps.power(call.input(1));
    if (power == null) {
      run(call);
    } else {
      HostTensor base = call.input(0);
      new FloatKernel(power).apply(base, base, base, call.outputOver(0, 0), call.workers());
    }
  }

  @Override
  public void run(KernelCall call) {
    HostTensor x = call.input(0);
    HostTensor y = call.input(1);
    HostTensor output = call.outputOverAny(0, 2);
    if (output.size() != 1 || !computeOne(x, y, output)) {
      compute(x, y, output, call.workers());
    }
  }

  /** Loop counters and learning rates are single values, for which conversions would dominate. */
  private boolean computeOne(HostTensor x, HostTensor y, HostTensor z) {
    DType dtype = z.dtype();
    switch (dtype) {
      case INT32 -> z.ints()[0] = (int) op.integer(x.ints()[0], y.ints()[0], dtype);
      case INT64 -> z.longs()[0] = op.integer(x.longs()[0], y.longs()[0], dtype);
      case FLOAT32 -> z.floats()[0] = (float) op.real(x.floats()[0], y.floats()[0], dtype, slope);
      default -> {
        return false;
      }
    }
    return true;
  }

  /** Fills {@code output}, which may be a full-size operand, by the fastest means for its dtype. */
  static void apply(BinaryOp op, HostTensor x, HostTensor y, HostTensor output, Workers workers) {
    if (op.onFloats != null && x.dtype() == DType.FLOAT32) {
      new FloatKernel(op.onFloats).apply(x, y, y, output, workers);
    } else {
      new BinaryKernel(op, 0).compute(x, y, output, workers);
    }
  }

  private void compute(HostTensor first, HostTensor second, HostTensor output, Workers workers) {
    DType dtype = output.dtype();
    DType wide = dtype == DType.INT32 || dtype == DType.STRING ? dtype : Operands.wide(dtype);
    HostTensor x = Operands.flat(first.cast(wide), output.shape());
    HostTensor y = Operands.flat(second.cast(wide), output.shape());
    HostTensor z = Operands.workspace(output, wide);
    workers.forRanges(z.size(), COST, (from, to) -> compute(x, y, z, dtype, from, to));
    Operands.finish(z, output);
  }

  private void compute(HostTensor x, HostTensor y, HostTensor z, DType dtype, int from, int to) {
    int xStep = Operands.step(x);
    int yStep = Operands.step(y);
    if (z.array() instanceof int[] out) {
      int[] a = x.ints();
      int[] b = y.ints();
      for (int i = from; i < to; i++) {
        out[i] = (int) op.integer(a[i * xStep], b[i * yStep], dtype);
      }
    } else if (z.array() instanceof long[] out) {
      long[] a = x.longs();
      long[] b = y.longs();
      for (int i = from; i < to; i++) {
        out[i] = op.integer(a[i * xStep], b[i * yStep], dtype);
      }
    } else if (z.array() instanceof double[] out) {
      double[] a = x.doubles();
      double[] b = y.doubles();
      for (int i = from; i < to; i++) {
        out[i] = op.real(a[i * xStep], b[i * yStep], dtype, slope);
      }
    } else {
      for (int i = from; i < to; i++) {
        z.objects()[i] = combine(x.objects()[i * xStep], y.objects()[i * yStep]);
      }
    }
  }

  private Object combine(Object x, Object y) {
    if (x instanceof byte[] head && y instanceof byte[] tail) {
      byte[] joined = Arrays.copyOf(head, head.length + tail.length);
      System.arraycopy(tail, 0, joined, head.length, tail.length);
      return joined;
    }
    return op.complex((Complex) x, (Complex) y);
  }
}
