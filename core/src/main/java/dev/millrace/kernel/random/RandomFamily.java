package dev.millrace.kernel.random;

import dev.millrace.kernel.Kernels;
import java.util.function.IntSupplier;

/** Registers the ops of this package. */
public final class RandomFamily {
  private RandomFamily() {}

  public static void register(Kernels kernels) {
    FillKernels.register(kernels);
    ParameterizedKernels.register(kernels);
    Multinomial.register(kernels);
    Shuffle.register(kernels);
    StateKernels.register(kernels);
  }

  /** Returns the words that TensorFlow draws from two seeds, or random ones if both are 0. */
  public static IntSupplier words(long seed, long seed2) {
    return new Words(RandomSource.NodeState.start(seed, seed2))::nextInt;
  }
}
