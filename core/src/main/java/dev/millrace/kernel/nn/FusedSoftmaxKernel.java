package dev.millrace.kernel.nn;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.ops.Dimensions;
import dev.millrace.ops.FusedSoftmax;
import java.util.Arrays;

/** Runs {@link FusedSoftmax}. */
final class FusedSoftmaxKernel {
  private final ScaledSoftmax softmax;

  static void register(Kernels kernels) {
    kernels.define(
        FusedSoftmax.SIGNATURE,
        FusedSoftmax::shape,
        setup -> new FusedSoftmaxKernel(setup.attrs())::run);
  }

  private FusedSoftmaxKernel(Attributes attrs) {
    softmax = new ScaledSoftmax(attrs);
  }

  private void run(KernelCall call) {
    int[] dims = call.input(0).shape().dims();
    int inputs = call.inputCount();
    int[][] strides = new int[inputs + 3][dims.length];
    for (int i = 0; i < inputs; i++) {
      strides[i] = Dimensions.broadcastStrides(call.input(i).shape(), dims.length);
    }
    HostTensor output = call.outputOver(0, 0);
    Object[] arrays = softmax.arrays(call.input(0).array(), call, 1, output.array());
    strides[inputs + 2] = strides[0];
    int length = dims[dims.length - 1];
    call.workers()
        .forRanges(
            output.size() / Math.max(1, length),
            softmax.loop().cost(length),
            (from, to) -> runRows(arrays, dims, strides, from, to));
  }

  /** Along the last axis but one, the rows of each operand are evenly spaced. */
  private void runRows(Object[] arrays, int[] dims, int[][] strides, int from, int to) {
    int down = dims.length - 2;
    int height = down < 0 ? 1 : dims[down];
    int[] offsets = new int[arrays.length];
    int[] steps = new int[arrays.length];
    for (int row = from, count; row < to; row += count) {
      Arrays.fill(offsets, 0);
      for (int axis = down, rest = row; axis >= 0; rest /= dims[axis--]) {
        for (int i = 0; i < offsets.length; i++) {
          offsets[i] += rest % dims[axis] * strides[i][axis];
          steps[i] = strides[i][down];
        }
      }
      count = Math.min(to - row, height - row % height);
      softmax.loop().run(arrays, offsets, steps, count, dims[down + 1]);
    }
  }
}
