package dev.millrace.accelerator.lowering;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Nested loops, outermost first, and the stride with which each moves through some tensors. Loops
 * of one step are left out, and neighbours that all tensors take as one loop are merged.
 */
public final class Walk {
  /** The loops that {@code coordinates} in {@code common.h} takes. The host runs any further. */
  private static final int DEVICE_LOOPS = 7;

  /** Receives a part of a walk, in the form of {@code common.h}. */
  public interface Part {
    void run(int count, int[] sizes, int[][] steps);
  }

  private final int[] sizes;
  private final int[][] strides;

  /** Takes, for each tensor, a stride for each loop. */
  Walk(int[] sizes, int[]... strides) {
    int[] merged = new int[sizes.length];
    int[][] steps = new int[strides.length][sizes.length];
    int rank = 0;
    for (int loop = 0; loop < sizes.length; loop++) {
      if (sizes[loop] == 1) {
        continue;
      }
      boolean continues = rank > 0;
      for (int tensor = 0; continues && tensor < strides.length; tensor++) {
        continues = steps[tensor][rank - 1] == (long) strides[tensor][loop] * sizes[loop];
      }
      if (!continues) {
        merged[rank++] = 1;
      }
      merged[rank - 1] *= sizes[loop];
      for (int tensor = 0; tensor < strides.length; tensor++) {
        steps[tensor][rank - 1] = strides[tensor][loop];
      }
    }
    this.sizes = Arrays.copyOf(merged, rank);
    this.strides = steps;
  }

  public int rank() {
    return sizes.length;
  }

  /** Returns the steps of a loop. Loop -1 is an absent one, which has a single step. */
  public int size(int loop) {
    return loop < 0 ? 1 : sizes[loop];
  }

  public int stride(int tensor, int loop) {
    return loop < 0 ? 0 : strides[tensor][loop];
  }

  /** Returns the variant of a program that spends no time on loops that this walk lacks. */
  Source specialize(Source source) {
    return rank() > 4 ? source : source.define("LOOPS", rank() > 2 ? 4 : Math.max(1, rank()));
  }

  /** Returns the other loops. */
  Walk without(int one, int another) {
    int[] rest = sizes.clone();
    IntStream.of(one, another).filter(loop -> loop >= 0).forEach(loop -> rest[loop] = 1);
    return new Walk(rest, strides);
  }

  /** Covers the walk, from the start of each tensor, with as few parts as the device needs. */
  public void run(Part part) {
    run(new int[strides.length], part);
  }

  /** Like {@link #run(Part)}, from these positions. */
  void run(int[] starts, Part part) {
    if (Arrays.stream(sizes).allMatch(size -> size > 0)) {
      run(0, starts, part);
    }
  }

  private void run(int first, int[] starts, Part part) {
    int loops = sizes.length - first;
    if (loops > DEVICE_LOOPS) {
      for (int i = 0; i < sizes[first]; i++) {
        int[] moved = starts.clone();
        for (int tensor = 0; tensor < moved.length; tensor++) {
          moved[tensor] += i * strides[tensor][first];
        }
        run(first + 1, moved, part);
      }
      return;
    }
    int[] divisors = new int[DEVICE_LOOPS * Divisor.WORDS];
    int[][] steps = new int[strides.length][DEVICE_LOOPS + 1];
    int count = 1;
    for (int i = 0; i < DEVICE_LOOPS; i++) {
      int loop = i < loops ? sizes.length - 1 - i : -1;
      count *= size(loop);
      System.arraycopy(Divisor.of(size(loop)), 0, divisors, i * Divisor.WORDS, Divisor.WORDS);
      for (int tensor = 0; tensor < steps.length; tensor++) {
        steps[tensor][i] = stride(tensor, loop);
      }
    }
    for (int tensor = 0; tensor < steps.length; tensor++) {
      steps[tensor][DEVICE_LOOPS] = starts[tensor];
    }
    part.run(count, divisors, steps);
  }
}
