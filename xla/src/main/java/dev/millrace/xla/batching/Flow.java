package dev.millrace.xla.batching;

import dev.millrace.types.Shape;
import dev.millrace.xla.bytecode.Type;
import dev.millrace.xla.bytecode.Variable;
import java.util.List;

/** How a value of a module depends on the batch. */
sealed interface Flow {
  /** Tells whether the value is the same whatever the rows are, and however many. */
  default boolean isSame() {
    return this instanceof Same
        || (this instanceof Integers(List<Size> all) && all.stream().noneMatch(Size::isPerRow));
  }

  static Shape shape(Variable variable) {
    return variable.type() instanceof Type.Array type ? type.shape() : Shape.unknown();
  }

  /** A value that does not depend on the batch, and of which no more is known. */
  enum Same implements Flow {
    ANY
  }

  /** The rows follow each other along an axis, with {@code size} places for each. */
  record Rows(int axis, long size) implements Flow {
    static final Rows FIRST = new Rows(0, 1);

    Rows at(int other) {
      return new Rows(other, size);
    }
  }

  /** A few integers, from which shapes are computed. */
  record Integers(List<Size> elements) implements Flow {}

  /**
   * One of those.
   *
   * @param isPerRow whether the value is multiplied by the number of rows
   */
  record Size(long value, boolean isPerRow) {
    static final Size ZERO = new Size(0, false);
    static final Size UNKNOWN = new Size(Long.MIN_VALUE, false);
  }
}
