package dev.millrace.accelerator.plugin;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.Arrays;

/** What a plugin passed to a host function, in the order of its {@code FORWARD} in C. */
record Arguments(long address) {
  /** Returns the index of an input or output, or throws with this code if the op has no such. */
  static int index(StatusCode code, String kind, int index, int count) {
    if (index < 0 || index >= count) {
      throw code.error("There is no %s %d: the op has %d.", kind, index, count);
    }
    return index;
  }

  long get(int index) {
    return Native.memory(address, (index + 1L) * Long.BYTES).getAtIndex(JAVA_LONG, index);
  }

  int integer(int index) {
    return (int) get(index);
  }

  boolean flag(int index) {
    return get(index) != 0;
  }

  String string(int index) {
    return Native.string(get(index));
  }

  DType dtype(int index) {
    return DType.ofNumber(integer(index));
  }

  /** Returns the shape that is given by a pointer to its sizes and, next, their number. */
  Shape shape(int index) {
    long[] sizes = Native.longs(get(index), get(index + 1));
    if (Arrays.stream(sizes).anyMatch(size -> size < 0)) {
      throw StatusCode.INVALID_ARGUMENT.error(
          "A tensor cannot have the shape %s.", Arrays.toString(sizes));
    }
    return Shape.of(sizes);
  }
}
