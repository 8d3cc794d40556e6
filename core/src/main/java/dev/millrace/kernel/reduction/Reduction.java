package dev.millrace.kernel.reduction;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;

/**
 * The reduction of a tensor over some of its axes, for any dtype. Neighbouring axes that are all
 * reduced or all kept count as one group, and axes of size 1 are ignored.
 */
public final class Reduction {
  private final int[] sizes;
  private final boolean[] reduced;
  private int groups;

  /** Plans the reduction of a tensor of this shape over the marked axes. */
  public Reduction(Shape shape, boolean[] axes) {
    sizes = new int[axes.length];
    reduced = new boolean[axes.length];
    for (int axis = 0; axis < axes.length; axis++) {
      int size = shape.dim(axis);
      if (size != 1 && groups > 0 && reduced[groups - 1] == axes[axis]) {
        sizes[groups - 1] *= size;
      } else if (size != 1) {
        sizes[groups] = size;
        reduced[groups++] = axes[axis];
      }
    }
  }

  /** Tells whether each result comes from exactly one element. */
  boolean isTrivial() {
    return groups == 0 || (groups == 1 && !reduced[0]);
  }

  /** Fills {@code output} with the results, or with means if the sums are to be averaged. */
  public void run(
      KernelCall call, Reducer reducer, boolean average, HostTensor input, HostTensor output) {
    if (output.size() == 0) {
      return;
    }
    int count = input.size() / output.size();
    if (input.dtype() == DType.FLOAT32 && reducer != Reducer.PRODUCT && count > 1) {
      reduceFloats(call, reducer, input, output.floats(), output.size());
      for (int i = 0; average && i < output.size(); i++) {
        output.floats()[i] /= count;
      }
      return;
    }
    Totals totals = Totals.of(reducer, input, output);
    if (count == 1) {
      totals.add(0, 0, input.size());
    } else if (count > 1) {
      walk(totals, 0, 0, 0);
    }
    if (average) {
      totals.divide(0, output.size(), count);
    }
    totals.finish();
  }

  /** Reduces one group at a time, from the outermost, whose rows are the widest. */
  private void reduceFloats(
      KernelCall call, Reducer reducer, HostTensor input, float[] output, int outputSize) {
    float[] x = input.floats();
    int outer = 1;
    int inner = input.size();
    for (int group = 0; group < groups; group++) {
      inner /= sizes[group];
      if (reduced[group]) {
        int size = outer * inner;
        float[] y =
            size == outputSize ? output : call.scratch(DType.FLOAT32, Shape.of(size)).floats();
        new AxisReduction(reducer, outer, sizes[group], inner).run(call, x, 1, y);
        x = y;
      } else {
        outer *= sizes[group];
      }
    }
  }

  /** Visits one group; {@code from} and {@code to} are flat indexes over the groups before it. */
  private void walk(Totals totals, int group, int from, int to) {
    int size = sizes[group];
    if (group < groups - 1) {
      for (int i = 0; i < size; i++) {
        walk(totals, group + 1, from * size + i, reduced[group] ? to : to * size + i);
      }
    } else if (reduced[group]) {
      totals.fold(to, from * size, size);
    } else {
      totals.add(to * size, from * size, size);
    }
  }
}
