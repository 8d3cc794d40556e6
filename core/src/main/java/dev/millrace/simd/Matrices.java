package dev.millrace.simd;

/** The layout of a batch of matrices: an element lies at the sum of its three offsets. */
public record Matrices(Axis batch, Axis rows, Axis columns) {
  /** One row-major matrix. */
  public static Matrices dense(int rows, int columns) {
    return new Matrices(Axis.SINGLE, Axis.of(rows, columns), Axis.of(columns, 1));
  }

  public Matrices transposed() {
    return new Matrices(batch, columns, rows);
  }

  /** Copies a block of the matrix that starts at {@code base} to rows {@code stride} apart. */
  void copy(
      float[] from,
      int base,
      int row,
      int height,
      int column,
      int width,
      float[] to,
      int at,
      int stride) {
    int run = columns.run();
    if (run == 1) {
      copyElements(from, base, row, height, column, width, to, at, stride);
      return;
    }
    for (int done = 0, skip = column % run; done < width; done += run - skip, skip = 0) {
      int count = Math.min(run - skip, width - done);
      DenseLoops.BEST.copyRows(
          from,
          base + columns.offset(column + done),
          rows,
          row,
          height,
          count,
          to,
          at + done,
          stride,
          stride - done);
    }
  }

  /** Four columns at a time, so that a transpose reads four streams and writes whole words. */
  private void copyElements(
      float[] from,
      int base,
      int row,
      int height,
      int column,
      int width,
      float[] to,
      int at,
      int stride) {
    int last = width - 1;
    for (int j = 0; j < width; j += 4) {
      int j1 = Math.min(j + 1, last);
      int j2 = Math.min(j + 2, last);
      int j3 = Math.min(j + 3, last);
      int from0 = base + columns.offset(column + j);
      int from1 = base + columns.offset(column + j1);
      int from2 = base + columns.offset(column + j2);
      int from3 = base + columns.offset(column + j3);
      for (int i = 0, line = at; i < height; i++, line += stride) {
        int offset = rows.offset(row + i);
        to[line + j] = from[from0 + offset];
        to[line + j1] = from[from1 + offset];
        to[line + j2] = from[from2 + offset];
        to[line + j3] = from[from3 + offset];
      }
    }
  }
}
