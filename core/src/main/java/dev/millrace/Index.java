package dev.millrace;

import static dev.millrace.host.Arguments.require;

import dev.millrace.types.DType;
import dev.millrace.types.StatusCode;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a slice takes from one axis, as between two commas in NumPy. A negative position counts from
 * the end, and a range is cut to fit its axis.
 *
 * {@snippet :
 * Tensor column = x.slice(Index.all(), Index.at(-1));        // x[:, -1]
 * Tensor odd = x.slice(Index.ellipsis(), Index.from(1).step(2)); // x[..., 1::2]
 * }
 */
public final class Index {
  private enum Kind {
    RANGE,
    AT,
    ELLIPSIS,
    NEW_AXIS
  }

  private static final int MOST = 32;

  private final Kind kind;

  // Each bound is a Long, a scalar Tensor, or null where it is left open.
  private final @Nullable Object begin;
  private final @Nullable Object end;
  private final long step;

  private Index(Kind kind, @Nullable Object begin, @Nullable Object end, long step) {
    require(step != 0, "The step of a slice cannot be 0.");
    this.kind = kind;
    this.begin = begin;
    this.end = end;
    this.step = step;
  }

  /** Takes the whole axis: {@code :}. */
  public static Index all() {
    return new Index(Kind.RANGE, null, null, 1);
  }

  /** Takes one position, and drops the axis: {@code i}. */
  public static Index at(long position) {
    return new Index(Kind.AT, position, null, 1);
  }

  /** Like {@link #at(long)}, with an integer scalar. */
  public static Index at(Operand position) {
    return new Index(Kind.AT, bound(position), null, 1);
  }

  /** Takes the positions from {@code begin} up to, but not including, {@code end}. */
  public static Index range(long begin, long end) {
    return new Index(Kind.RANGE, begin, end, 1);
  }

  /** Like {@link #range(long, long)}, with integer scalars. */
  public static Index range(Operand begin, Operand end) {
    return new Index(Kind.RANGE, bound(begin), bound(end), 1);
  }

  /** Takes the positions from {@code begin} on: {@code begin:}. */
  public static Index from(long begin) {
    return new Index(Kind.RANGE, begin, null, 1);
  }

  /** Like {@link #from(long)}, with an integer scalar. */
  public static Index from(Operand begin) {
    return new Index(Kind.RANGE, bound(begin), null, 1);
  }

  /** Takes the positions before {@code end}: {@code :end}. */
  public static Index until(long end) {
    return new Index(Kind.RANGE, null, end, 1);
  }

  /** Like {@link #until(long)}, with an integer scalar. */
  public static Index until(Operand end) {
    return new Index(Kind.RANGE, null, bound(end), 1);
  }

  /** Takes all of the axes that the other indices leave: {@code ...}. */
  public static Index ellipsis() {
    return new Index(Kind.ELLIPSIS, null, null, 1);
  }

  /** Inserts an axis of size 1: {@code None}. */
  public static Index newAxis() {
    return new Index(Kind.NEW_AXIS, null, null, 1);
  }

  /** Returns this range with a distance between its positions; a negative one goes backward. */
  public Index step(long distance) {
    require(kind == Kind.RANGE, "Only a range has a step, and '%s' is none.", this);
    return new Index(kind, begin, end, distance);
  }

  private static Tensor bound(Operand operand) {
    Tensor value = operand.asTensor();
    require(value.dtype().isInteger(), "An index must be an integer, not a %s.", value.dtype());
    return value.cast(DType.INT64);
  }

  static Index[] parse(String text) {
    try {
      return Arrays.stream(text.split(",", -1))
          .map(part -> parseOne(part.strip()))
          .toArray(Index[]::new);
    } catch (NumberFormatException e) {
      throw StatusCode.INVALID_ARGUMENT.error(
          e, "'%s' is not a slice such as '1:, ..., ::2, None, -1'.", text);
    }
  }

  private static Index parseOne(String text) {
    if (text.equals("...") || text.equals("None")) {
      return text.equals("None") ? newAxis() : ellipsis();
    }
    String[] parts = text.split(":", 3);
    if (parts.length == 1) {
      return at(Long.parseLong(text));
    }
    Long step = parts.length == 3 ? number(parts[2]) : null;
    return new Index(Kind.RANGE, number(parts[0]), number(parts[1]), step == null ? 1 : step);
  }

  private static @Nullable Long number(String text) {
    return text.isBlank() ? null : Long.valueOf(text.strip());
  }

  static Tensor slice(Tensor tensor, Index[] indices) {
    require(
        indices.length <= MOST, "A slice has at most %d indices, not %d.", MOST, indices.length);
    return Raw.stridedSlice(
        tensor,
        vector(indices, index -> index.begin),
        vector(indices, Index::stop),
        vector(indices, index -> index.step),
        o ->
            o.beginMask(mask(indices, index -> index.kind == Kind.RANGE && index.begin == null))
                .endMask(mask(indices, index -> index.kind == Kind.RANGE && index.end == null))
                .ellipsisMask(mask(indices, index -> index.kind == Kind.ELLIPSIS))
                .newAxisMask(mask(indices, index -> index.kind == Kind.NEW_AXIS))
                .shrinkAxisMask(mask(indices, index -> index.kind == Kind.AT)));
  }

  /** TensorFlow's shape inference reads the end of a single position too. */
  private @Nullable Object stop() {
    if (kind != Kind.AT) {
      return end;
    }
    return begin instanceof Long position
        ? (Object) (position + 1)
        : ((Tensor) Objects.requireNonNull(begin)).add(1);
  }

  private static Tensor vector(Index[] indices, Function<Index, @Nullable Object> part) {
    List<Object> items =
        Arrays.stream(indices)
            .map(index -> Objects.requireNonNullElse(part.apply(index), 0L))
            .toList();
    if (items.stream().allMatch(Long.class::isInstance)) {
      return Tf.tensor(items.stream().mapToLong(Long.class::cast).toArray());
    }
    return Raw.pack(
        items.stream()
            .map(item -> item instanceof Tensor tensor ? tensor : Tf.tensor((long) item))
            .toList());
  }

  private static int mask(Index[] indices, Predicate<Index> isSet) {
    int bits = 0;
    for (int i = 0; i < indices.length; i++) {
      bits |= isSet.test(indices[i]) ? 1 << i : 0;
    }
    return bits;
  }

  /** Returns the index in NumPy's syntax. */
  @Override
  public String toString() {
    return switch (kind) {
      case AT -> String.valueOf(begin);
      case ELLIPSIS -> "...";
      case NEW_AXIS -> "None";
      case RANGE ->
          Objects.toString(begin, "")
              + ":"
              + Objects.toString(end, "")
              + (step == 1 ? "" : ":" + step);
    };
  }
}
