package dev.millrace.kernel;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.host.HostTensor;
import dev.millrace.types.Shape;
import java.util.Arrays;

/** The offsets at which the rows of a ragged tensor start, followed by the end of the last. */
public final class RowSplits {
  private RowSplits() {}

  /** Checks that the splits rise from 0 to exactly {@code valueCount}. */
  public static void check(long[] splits, long valueCount) {
    checkWithin(splits, valueCount);
    require(splits[0] == 0, "Row splits must start at 0, but start at %d.", splits[0]);
    long end = splits[splits.length - 1];
    require(end == valueCount, "Row splits end at %d, but there are %d values.", end, valueCount);
  }

  /** Checks that the splits never fall and stay in {@code [0, valueCount]}. */
  public static void checkWithin(long[] splits, long valueCount) {
    require(splits.length > 0, "Row splits must not be empty.");
    long previous = 0;
    for (int i = 0; i < splits.length; i++) {
      if (splits[i] < previous || splits[i] > valueCount) {
        throw invalid(
            "Row split %d is %d, but must be in [%d, %d].", i, splits[i], previous, valueCount);
      }
      previous = splits[i];
    }
  }

  /** Turns a zero followed by the lengths of rows into their splits, in place. */
  public static void accumulate(long[] lengths) {
    for (int i = 1; i < lengths.length; i++) {
      lengths[i] += lengths[i - 1];
    }
  }

  /** Returns the row of each value. */
  public static int[] rowIds(long[] splits) {
    int[] rows = new int[(int) splits[splits.length - 1]];
    for (int row = 0; row < splits.length - 1; row++) {
      Arrays.fill(rows, (int) splits[row], (int) splits[row + 1], row);
    }
    return rows;
  }

  /** Returns the length of the longest row. */
  public static long longestRow(long[] splits) {
    long longest = 0;
    for (int i = 1; i < splits.length; i++) {
      longest = Math.max(longest, splits[i] - splits[i - 1]);
    }
    return longest;
  }

  /**
   * Sets the outputs that hold the indices and the dense shape of these rows as a sparse matrix.
   */
  public static void emitSparse(
      long[] splits, KernelCall call, int indicesOutput, int shapeOutput) {
    int rows = splits.length - 1;
    long[] indices = call.output(indicesOutput, Shape.of(splits[rows], 2)).longs();
    for (int row = 0, at = 0; row < rows; row++) {
      for (long column = 0; column < splits[row + 1] - splits[row]; column++) {
        indices[at++] = row;
        indices[at++] = column;
      }
    }
    call.setOutput(shapeOutput, HostTensor.vector(rows, longestRow(splits)));
  }

  /** Sets an output, of either integer dtype, to the splits. */
  public static void emit(long[] splits, KernelCall call, int output) {
    call.output(output, Shape.of(splits.length)).store(splits);
  }
}
