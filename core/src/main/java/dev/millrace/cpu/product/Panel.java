package dev.millrace.cpu.product;

import dev.millrace.cpu.jit.VectorSupport;
import dev.millrace.cpu.loops.Scratch;

/**
 * The arguments of {@code c = clamp(init + a * b)} for one panel of B's columns. Mutable, so that a
 * task fills in one of these and the micro-kernels need few registers for arguments.
 */
public final class Panel {
  public int rows;
  public int depth;
  public int width;

  /** How many of the first tiles are {@linkplain Tiling#lowTiles low}. */
  int lowTiles;

  float[] a = Scratch.NONE;
  int aOffset;

  /** Where each row starts, counted from {@link #aOffset}. */
  Offsets aRows = Offsets.NONE;

  /** Whether A's columns are not adjacent, and so are found through {@link #aColumns}. */
  boolean indexed;

  Offsets aColumns = Offsets.NONE;

  /** Rows of {@link #width} values, each padded to whole vectors. */
  float[] b = Scratch.NONE;

  int bOffset;

  /** The bias, with a stride of zero, or sums so far, which may be {@link #c} itself. */
  float[] init = Scratch.NONE;

  int initOffset;
  int initStride;

  float[] c = Scratch.NONE;
  int cOffset;
  int cStride;

  float low = Float.NEGATIVE_INFINITY;
  float high = Float.POSITIVE_INFINITY;

  /**
   * Takes as A the block of a matrix that has this corner. Its rows and depth must have been set.
   */
  public void left(float[] array, int base, Matrices layout, int row, int column) {
    Axis columns = layout.columns();
    a = array;
    indexed = !columns.isContiguous();
    aOffset = base + layout.rows().offset(row) + columns.offset(column);
    aRows = layout.rows().stretch(row, rows);
    aColumns = indexed ? columns.stretch(column, depth) : Offsets.NONE;
  }

  int aRowStart(int row) {
    return aOffset + aRows.values[row];
  }

  int aColumnOffset(int column) {
    return indexed ? aColumns.values[column] : column;
  }

  public void right(float[] array, int offset) {
    b = array;
    bOffset = offset;
  }

  public void start(float[] array, int offset, int stride) {
    init = array;
    initOffset = offset;
    initStride = stride;
  }

  public void result(float[] array, int offset, int stride) {
    c = array;
    cOffset = offset;
    cStride = stride;
  }

  /** Computes the panel, which must be at least one vector wide. */
  public void multiply() {
    boolean usesVectors =
        TileWarmUp.of(this, /* low= */ false).usesVectors((long) rows * depth * width / 8);
    lowTiles = VectorSupport.enabled() ? TileWarmUp.readyLowTiles(this) : 0;
    if (usesVectors) {
      multiplyVectors();
    } else {
      PlainTiles.multiply(this);
    }
  }

  void multiplyVectors() {
    int vectors = Math.ceilDiv(width, Tiling.LANES);
    int usual = Tiling.height(width);
    int lowHeight = Tiling.lowHeight(width);
    for (int row = 0, height; row < rows; row += height) {
      height = row < lowTiles * lowHeight ? lowHeight : usual;
      VectorTiles.multiply(this, height, vectors, row);
    }
  }
}
