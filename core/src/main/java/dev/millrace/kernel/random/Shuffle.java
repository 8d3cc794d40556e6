package dev.millrace.kernel.random;

import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import java.util.stream.IntStream;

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
    int[] remaining = IntStream.range(0, rows).toArray();
    HostTensor out = call.output(0);
    for (int i = 0; i < rows; i++) {
      int pick = i + Integer.remainderUnsigned(words.nextInt(), rows - i);
      System.arraycopy(input.array(), remaining[pick] * width, out.array(), i * width, width);
      remaining[pick] = remaining[i];
    }
  }
}
