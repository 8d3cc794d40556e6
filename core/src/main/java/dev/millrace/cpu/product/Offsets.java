package dev.millrace.cpu.product;

/**
 * Where some neighbouring indexes of an {@link Axis} lie, counted from the first of them. It never
 * changes, so threads may share one without a lock.
 */
final class Offsets {
  static final Offsets NONE = new Offsets(Axis.SINGLE, 0, 0);

  final int[] values;

  Offsets(Axis axis, int first, int count) {
    int[] table = new int[count];
    for (int i = 0; i < count; i++) {
      table[i] = axis.offset(first + i) - axis.offset(first);
    }
    values = table;
  }
}
