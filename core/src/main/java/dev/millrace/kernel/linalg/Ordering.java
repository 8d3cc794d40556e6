package dev.millrace.kernel.linalg;

import java.util.Comparator;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** Sorts indices by a key. */
final class Ordering {
  private Ordering() {}

  /** Returns 0 to {@code count - 1}; those with equal keys keep their order. */
  static int[] rising(int count, IntToDoubleFunction key) {
    return IntStream.range(0, count)
        .boxed()
        .sorted(Comparator.comparingDouble(key::applyAsDouble))
        .mapToInt(Integer::intValue)
        .toArray();
  }
}
