package dev.millrace.kernel.random;

import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;

/** Permutes a tensor along its first axis, by the Fisher-Yates method. */
final class Shuffle {
  private Shuffle() {}

  static void register(Kernels kernels) {
    new RandomSource.NodeState().add(kernels, "RandomShuffle", ShapeRule.UNCHANGED, Shuffle::run);
    new RandomSource.KeyAndCounter(1)
        .add(kernels, "StatelessShuffle", ShapeRule.UNCHANGED, Shuffle::run);
  }

  private static void run(KernelCall call, RandomSource.Streams streams) {
    HostTensor input = call.input(0);
    if (input.size() <= 1 || input.dim(0) == 1) {
      call.setOutput(0, input);
      return;
    }
    int rows = input.dim(0);
    int width = input.size() / rows;
    var words = new Words(streams.reserve(call, Math.ceilDiv(rows - 1, 4)));
    int[] order = call.scratch(DType.INT32, Shape.of(rows)).ints();
    for (int i = 0; i < rows; i++) {
      order[i] = i;
    }
    for (int i = 0; i < rows; i++) {
      int pick = i + Integer.remainderUnsigned(words.nextInt(), rows - i);
      int row = order[pick];
      order[pick] = order[i];
      order[i] = row;
    }
    Object in = input.array();
    Object out = call.output(0).array();
    call.workers().forRanges(rows, 4L + width, (from, to) -> pick(in, order, width, out, from, to));
  }

  /** Single numbers are assigned, which is several times as fast as copying them. */
  private static void pick(Object in, int[] order, int width, Object out, int from, int to) {
    for (int i = from; i < to; i++) {
      if (width == 1 && in instanceof int[] ints) {
        ((int[]) out)[i] = ints[order[i]];
      } else if (width == 1 && in instanceof long[] longs) {
        ((long[]) out)[i] = longs[order[i]];
      } else if (width == 1 && in instanceof float[] floats) {
        ((float[]) out)[i] = floats[order[i]];
      } else {
        System.arraycopy(in, order[i] * width, out, i * width, width);
      }
    }
  }
}
