package dev.millrace.kernel.math;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Dimensions;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.simd.FloatOp;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;

/** Select, whose condition picks everything, rows or elements, and SelectV2, which broadcasts. */
final class Select implements Kernel {
  private final boolean picksRows;
  private final FloatKernel onFloats = new FloatKernel(FloatOp.SELECT);

  private Select(boolean picksRows) {
    this.picksRows = picksRows;
  }

  static void register(Kernels kernels) {
    kernels.add("Select", Select::shape, _ -> new Select(true));
    kernels.add("SelectV2", Operands.BROADCAST, _ -> new Select(false));
  }

  private static void shape(ShapeContext shapes) {
    Shape condition = shapes.input(0);
    Shape shape = shapes.input(1).merge(shapes.input(2));
    if (condition.rank() > 1) {
      shape = shape.merge(condition);
    } else if (condition.rank() == 1 && shape.hasRank()) {
      require(shape.rank() > 0, "A condition of shape %s cannot select from scalars.", condition);
      String what = "The condition's length and the first dimension of the values";
      shape = shape.with(0, Dimensions.merge(condition.size(0), shape.size(0), what));
    }
    shapes.setOutput(0, shape);
  }

  @Override
  public void run(KernelCall call) {
    HostTensor condition = call.input(0);
    Shape shape = call.outputShape(0);
    if (condition.size() == 1) {
      HostTensor chosen = call.input(condition.booleans()[0] ? 1 : 2);
      if (chosen.shape().equals(shape)) {
        call.setOutput(0, chosen);
        return;
      }
    }
    if (picksRows && condition.rank() == 1) {
      long[] column = new long[shape.rank()];
      Arrays.fill(column, 1);
      column[0] = condition.size();
      condition = condition.reshape(Shape.of(column));
    }
    HostTensor then = call.input(1);
    HostTensor otherwise = call.input(2);
    HostTensor out = call.outputOverAny(0, 3);
    if (out.dtype() == DType.FLOAT32) {
      onFloats.apply(condition, then, otherwise, out, call.workers());
      return;
    }
    HostTensor mask = Operands.flat(condition, shape);
    HostTensor x = Operands.flat(then, shape);
    HostTensor y = Operands.flat(otherwise, shape);
    call.workers().forRanges(out.size(), 4, (from, to) -> select(mask, x, y, out, from, to));
  }

  private static void select(
      HostTensor condition, HostTensor x, HostTensor y, HostTensor output, int from, int to) {
    boolean[] mask = condition.booleans();
    int step = Operands.step(condition);
    int xStep = Operands.step(x);
    int yStep = Operands.step(y);
    if (output.array() instanceof int[] out) {
      int[] a = x.ints();
      int[] b = y.ints();
      for (int i = from; i < to; i++) {
        int then = a[i * xStep];
        int otherwise = b[i * yStep];
        out[i] = mask[i * step] ? then : otherwise;
      }
    } else if (output.array() instanceof long[] out) {
      for (int i = from; i < to; i++) {
        out[i] = mask[i * step] ? x.longs()[i * xStep] : y.longs()[i * yStep];
      }
    } else if (output.array() instanceof boolean[] out) {
      for (int i = from; i < to; i++) {
        boolean then = x.booleans()[i * xStep];
        boolean otherwise = y.booleans()[i * yStep];
        out[i] = mask[i * step] ? then : otherwise;
      }
    } else {
      for (int i = from; i < to; i++) {
        HostTensor chosen = mask[i * step] ? x : y;
        System.arraycopy(chosen.array(), i * Operands.step(chosen), output.array(), i, 1);
      }
    }
  }
}
