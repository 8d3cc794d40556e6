package dev.millrace.cpu.product;

import java.util.List;

/**
 * The loops of {@link WideProducts} that depend on the type of the elements. The build writes a
 * subclass for each type, and every {@code Object} here is an array of that type.
 */
abstract class ElementLoops {
  final int bytes;

  /** Elements in a vector. */
  final int lanes;

  /** The tiles of one, two and four vectors. */
  final List<WideTile> tiles;

  final WideBlock.Pool blocks = new WideBlock.Pool();

  ElementLoops(int bytes) {
    this.bytes = bytes;
    lanes = Math.max(1, Tiling.LANES * Float.BYTES / bytes);
    tiles = List.of(new WideTile(this, 8, 1), new WideTile(this, 4, 2), new WideTile(this, 6, 4));
  }

  static ElementLoops of(Object array) {
    return switch (array) {
      case float[] _ -> FloatLoops.INSTANCE;
      case double[] _ -> DoubleLoops.INSTANCE;
      case int[] _ -> IntLoops.INSTANCE;
      case long[] _ -> LongLoops.INSTANCE;
      default -> throw new IllegalArgumentException("There is no product of " + array.getClass());
    };
  }

  /** Returns the tile for a result of this many columns. */
  final WideTile tile(int columns) {
    return tiles.get(columns <= lanes ? 0 : columns > 2 * lanes && Tiling.hasWideTiles() ? 2 : 1);
  }

  abstract Object allocate(int length);

  /** {@link System#arraycopy}, which starts sooner when it knows the type. */
  abstract void copy(Object source, int from, Object target, int to, int count);

  /** Copies the elements at some indexes of an axis to places that are {@code step} apart. */
  abstract void gather(
      Object source, int base, Axis axis, int first, int count, Object target, int at, int step);

  abstract void negate(Object array, int from, int to);

  /** Adds up to four rows, each times its weight, to the target, in that order. */
  abstract void addRows(Object weights, int at, Object[] rows, int count, Object target, int width);

  /** Does {@link #addRows} of four rows to four targets, whose weights are packed rows of A. */
  void addToFour(Object weights, int at, Object[] rows, Object[] targets, int first, int width) {
    for (int i = 0; i < 4; i++) {
      addRows(weights, at + i * WideTile.STRIDE, rows, 4, targets[first + i], width);
    }
  }

  /**
   * Computes up to four rows of a result an element at a time, with the operands where they lie.
   */
  abstract void multiplyFourRows(WideProducts job, int matrix, int row);

  abstract void multiplyTile(int vectors, WideTile.Operands operands);
}
