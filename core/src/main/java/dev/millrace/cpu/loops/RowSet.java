package dev.millrace.cpu.loops;

import org.jspecify.annotations.Nullable;

/**
 * Some rows of an array, given by where each starts. One thread fills it and uses it, repeatedly.
 */
public final class RowSet {
  int[] starts;
  int count;

  public RowSet(int capacity) {
    starts = new int[capacity];
  }

  public int count() {
    return count;
  }

  public int start(int row) {
    return starts[row];
  }

  public void clear() {
    count = 0;
  }

  /** Moves every row by the same distance. */
  public void shift(int distance) {
    for (int i = 0; i < count; i++) {
      starts[i] += distance;
    }
  }

  /**
   * Makes these the rows {@code numbers[from]} up to {@code numbers[to]} of a matrix, however many
   * they are. Without numbers they are the rows {@code from} up to {@code to}.
   */
  public void pick(int @Nullable [] numbers, int from, int to, int width) {
    count = to - from;
    if (count > starts.length) {
      starts = new int[Math.max(count, 2 * starts.length)];
    }
    for (int i = 0; i < count; i++) {
      starts[i] = (numbers == null ? from + i : numbers[from + i]) * width;
    }
  }

  /** Adds rows that start at {@code first} and are {@code stride} apart. */
  public void add(int first, int stride, int rows) {
    for (int i = 0; i < rows; i++) {
      starts[count + i] = first + i * stride;
    }
    count += rows;
  }
}
