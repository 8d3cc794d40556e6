package dev.millrace.benchmarks;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.types.DType;

/** Makes a million tensors of 1 MiB and closes none. It fails if they outgrow the heap. */
public final class UnclosedTensors {
  private static final int ELEMENTS = (1 << 20) / Float.BYTES;

  private UnclosedTensors() {}

  public static void main(String[] args) {
    int ops = args.length > 0 ? Integer.parseInt(args[0]) : 1_000_000;
    Tensor ones = Tf.ones(ELEMENTS);
    Tensor sum = Tf.zeros(ELEMENTS);
    for (int i = 0; i < ops; i++) {
      sum = sum.add(ones);
    }
    if (!sum.cast(DType.INT32).equal(ops).reduceAll().toBoolean()) {
      throw new AssertionError("After " + ops + " additions of 1, the sum is " + sum);
    }
    long heap = Runtime.getRuntime().maxMemory() >> 20;
    IO.println(ops + " eager ops on 1 MiB tensors ran in a heap of " + heap + " MiB.");
  }
}
