package dev.millrace.kernel;

import dev.millrace.host.Storage;
import java.util.Arrays;

/** The innermost loops of data movement, for arrays of any one {@link Storage}. */
public final class Runs {
  /** So many elements can be read again and again from the first-level cache. */
  private static final int CACHED_RUN = 2048;

  private Runs() {}

  /** Copies {@code count} adjacent elements. */
  public static void copy(Object from, int f, Object to, int t, int count) {
    if (count == 1) {
      copyOne(from, f, to, t);
    } else if (from instanceof float[] source) {
      // With the types known, the JIT compiler copies a short run without a call.
      System.arraycopy(source, f, (float[]) to, t, count);
    } else {
      System.arraycopy(from, f, to, t, count);
    }
  }

  private static void copyOne(Object from, int f, Object to, int t) {
    if (from instanceof float[] source) {
      ((float[]) to)[t] = source[f];
    } else if (from instanceof int[] source) {
      ((int[]) to)[t] = source[f];
    } else if (from instanceof long[] source) {
      ((long[]) to)[t] = source[f];
    } else {
      copyRarer(from, f, 1, to, t, 1, 1);
    }
  }

  /** Copies {@code count} elements that are a step apart; a step may be zero or negative. */
  public static void copy(
      Object from, int f, int fromStep, Object to, int t, int toStep, int count) {
    // A chain of class tests is cheaper than a pattern switch, and this runs once for each row.
    if (from instanceof float[] source) {
      float[] target = (float[]) to;
      for (int i = 0; i < count; i++) {
        target[t + i * toStep] = source[f + i * fromStep];
      }
    } else if (from instanceof int[] source) {
      int[] target = (int[]) to;
      for (int i = 0; i < count; i++) {
        target[t + i * toStep] = source[f + i * fromStep];
      }
    } else if (from instanceof long[] source) {
      long[] target = (long[]) to;
      for (int i = 0; i < count; i++) {
        target[t + i * toStep] = source[f + i * fromStep];
      }
    } else {
      copyRarer(from, f, fromStep, to, t, toStep, count);
    }
  }

  private static void copyRarer(
      Object from, int f, int fromStep, Object to, int t, int toStep, int count) {
    switch (from) {
      case double[] source -> {
        double[] target = (double[]) to;
        for (int i = 0; i < count; i++) {
          target[t + i * toStep] = source[f + i * fromStep];
        }
      }
      case byte[] source -> {
        byte[] target = (byte[]) to;
        for (int i = 0; i < count; i++) {
          target[t + i * toStep] = source[f + i * fromStep];
        }
      }
      case short[] source -> {
        short[] target = (short[]) to;
        for (int i = 0; i < count; i++) {
          target[t + i * toStep] = source[f + i * fromStep];
        }
      }
      case boolean[] source -> {
        boolean[] target = (boolean[]) to;
        for (int i = 0; i < count; i++) {
          target[t + i * toStep] = source[f + i * fromStep];
        }
      }
      default -> {
        Object[] source = (Object[]) from;
        Object[] target = (Object[]) to;
        for (int i = 0; i < count; i++) {
          target[t + i * toStep] = source[f + i * fromStep];
        }
      }
    }
  }

  /** Copies {@code count} runs to adjacent places: run {@code picks[p + i]} from {@code f} on. */
  public static void gather(
      Object from, int f, int[] picks, int p, int length, Object to, int t, int count) {
    if (length == 1 && from instanceof float[] source && to instanceof float[] target) {
      for (int i = 0; i < count; i++) {
        target[t + i] = source[f + picks[p + i]];
      }
    } else {
      for (int i = 0; i < count; i++) {
        copy(from, f + picks[p + i] * length, to, t + i * length, length);
      }
    }
  }

  /** Repeats the element at {@code f} in {@code count} adjacent places. */
  public static void fill(Object from, int f, Object to, int t, int count) {
    if (from instanceof float[] source) {
      Arrays.fill((float[]) to, t, t + count, source[f]);
    } else if (from instanceof int[] source) {
      Arrays.fill((int[]) to, t, t + count, source[f]);
    } else if (from instanceof long[] source) {
      Arrays.fill((long[]) to, t, t + count, source[f]);
    } else {
      int done = Math.min(count, 16);
      copy(from, f, 0, to, t, 1, done);
      repeat(to, t, done, count);
    }
  }

  /** Repeats the {@code length} elements at {@code at} until there are {@code count}. */
  public static void repeat(Object array, int at, int length, int count) {
    // Doubling reaches the speed of memory for every element type, with no loop for each.
    for (int done = length, run = length; done < count && length > 0; ) {
      int more = Math.min(run, count - done);
      System.arraycopy(array, at, array, at + done, more);
      done += more;
      run = run < CACHED_RUN ? done : run;
    }
  }
}
