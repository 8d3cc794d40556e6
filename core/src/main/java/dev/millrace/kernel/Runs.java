package dev.millrace.kernel;

import dev.millrace.host.Storage;
import java.util.Arrays;

/** The innermost loops of data movement, for arrays of any one {@link Storage}. */
public final class Runs {
  private Runs() {}

  /** Copies {@code count} adjacent elements. */
  public static void copy(Object from, int f, Object to, int t, int count) {
    if (count == 1) {
      copy(from, f, 1, to, t, 1, 1);
    } else if (from instanceof float[] source) {
      // With the types known, the JIT compiler copies a short run without a call.
      System.arraycopy(source, f, (float[]) to, t, count);
    } else {
      System.arraycopy(from, f, to, t, count);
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

  /** Repeats the element at {@code f} in {@code count} adjacent places. */
  public static void fill(Object from, int f, Object to, int t, int count) {
    if (from instanceof float[] source) {
      Arrays.fill((float[]) to, t, t + count, source[f]);
      return;
    }
    // Doubling reaches the speed of memory for every element type, with no loop for each.
    int done = Math.min(count, 16);
    copy(from, f, 0, to, t, 1, done);
    while (done < count) {
      int more = Math.min(Math.min(done, count - done), 4096);
      System.arraycopy(to, t, to, t + done, more);
      done += more;
    }
  }
}
