package dev.millrace.types;

import java.util.Arrays;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * The dimensions of a tensor, outermost first. The shape of a value is fully known; that of a
 * symbolic tensor or a signature may have unknown dimensions, or even an unknown rank.
 */
public final class Shape {
  /** Stands for a dimension or a rank that is not known. */
  public static final int UNKNOWN = -1;

  /** The most dimensions that a shape can have, as in TensorFlow. */
  public static final int MAX_RANK = 254;

  private static final Shape SCALAR = new Shape(new long[0], true);
  private static final Shape ANY = new Shape(new long[0], false);

  private final long[] dims;
  private final boolean hasRank;
  private final long elementCount;

  private Shape(long[] dims, boolean hasRank) {
    checkRank(dims.length);
    this.dims = dims;
    this.hasRank = hasRank;
    this.elementCount = hasRank ? product(dims) : UNKNOWN;
  }

  /** Returns the shape with these dimensions; -1 is an unknown one. */
  public static Shape of(long... dims) {
    return dims.length == 0 ? SCALAR : new Shape(dims.clone(), true);
  }

  /** Returns the shape with these dimensions; -1 is an unknown one. */
  public static Shape of(int[] dims) {
    long[] wide = new long[dims.length];
    for (int i = 0; i < dims.length; i++) {
      wide[i] = dims[i];
    }
    return new Shape(wide, true);
  }

  /** Returns the shape of a single value, which has no dimensions. */
  public static Shape scalar() {
    return SCALAR;
  }

  /** Returns the shape about which nothing is known. */
  public static Shape unknown() {
    return ANY;
  }

  /** Returns a shape of which only the rank is known, or nothing if the rank is -1. */
  public static Shape ofRank(int rank) {
    if (rank < 0) {
      return ANY;
    }
    checkRank(rank);
    long[] dims = new long[rank];
    Arrays.fill(dims, UNKNOWN);
    return new Shape(dims, true);
  }

  private static void checkRank(int rank) {
    if (rank > MAX_RANK) {
      throw StatusCode.INVALID_ARGUMENT.error(
          "A shape has %d dimensions; the limit is %d.", rank, MAX_RANK);
    }
  }

  private static long product(long[] dims) {
    long product = 1;
    boolean known = true;
    boolean empty = false;
    boolean overflow = false;
    for (long dim : dims) {
      if (dim < UNKNOWN) {
        throw StatusCode.INVALID_ARGUMENT.error(
            "Shape %s has a negative dimension.", Arrays.toString(dims));
      }
      known &= dim != UNKNOWN;
      empty |= dim == 0;
      if (dim > 0) {
        overflow |= Math.multiplyHigh(product, dim) != 0 || product * dim < 0;
        product *= dim;
      }
    }
    if (known && overflow && !empty) {
      throw StatusCode.INVALID_ARGUMENT.error(
          "Shape %s has more than 2^63 elements.", Arrays.toString(dims));
    }
    return !known ? UNKNOWN : empty ? 0 : product;
  }

  /** Returns the number of dimensions, or -1 if that is unknown. */
  public int rank() {
    return hasRank ? dims.length : UNKNOWN;
  }

  /** Tells whether the number of dimensions is known. */
  public boolean hasRank() {
    return hasRank;
  }

  /** Tells whether the rank and every dimension are known. */
  public boolean isKnown() {
    return elementCount != UNKNOWN;
  }

  /** Returns the product of the dimensions, or -1 unless the shape is fully known. */
  public long elementCount() {
    return elementCount;
  }

  /**
   * Returns one dimension, or -1 if it or the rank is unknown. A negative axis counts from the end.
   */
  public long size(int axis) {
    return hasRank ? dims[index(axis)] : UNKNOWN;
  }

  /** Returns {@link #size} as an {@code int}, which any dimension of a non-empty tensor fits. */
  public int dim(int axis) {
    long size = size(axis);
    if (size > Integer.MAX_VALUE) {
      throw StatusCode.RESOURCE_EXHAUSTED.error("Shape %s has a dimension above 2^31 - 1.", this);
    }
    return (int) size;
  }

  /** Returns the dimensions as {@code int}s. The rank must be known. */
  public int[] dims() {
    int[] narrow = new int[ranked().length];
    for (int i = 0; i < narrow.length; i++) {
      narrow[i] = dim(i);
    }
    return narrow;
  }

  /** Returns the dimensions. The rank must be known. */
  public long[] toArray() {
    return ranked().clone();
  }

  /** Returns this shape with one dimension replaced. A negative axis counts from the end. */
  public Shape with(int axis, long size) {
    if (!hasRank) {
      return this;
    }
    long[] changed = dims.clone();
    changed[index(axis)] = size;
    return new Shape(changed, true);
  }

  /** Returns the dimensions from {@code from} up to, but not including, {@code to}. */
  public Shape slice(int from, int to) {
    if (!hasRank) {
      return this;
    }
    if (from < 0 || from > to || to > dims.length) {
      throw StatusCode.INVALID_ARGUMENT.error("Shape %s has no axes %d to %d.", this, from, to);
    }
    return new Shape(Arrays.copyOfRange(dims, from, to), true);
  }

  /** Returns these dimensions followed by those of {@code inner}. */
  public Shape concat(Shape inner) {
    if (!hasRank || !inner.hasRank) {
      return ANY;
    }
    long[] joined = Arrays.copyOf(dims, dims.length + inner.dims.length);
    System.arraycopy(inner.dims, 0, joined, dims.length, inner.dims.length);
    return new Shape(joined, true);
  }

  /** Tells whether one tensor could have both this shape and {@code other}. */
  public boolean isCompatibleWith(Shape other) {
    if (!hasRank || !other.hasRank) {
      return true;
    }
    if (dims.length != other.dims.length) {
      return false;
    }
    for (int i = 0; i < dims.length; i++) {
      if (dims[i] != other.dims[i] && dims[i] != UNKNOWN && other.dims[i] != UNKNOWN) {
        return false;
      }
    }
    return true;
  }

  /**
   * Returns all that two descriptions of one tensor say together.
   *
   * @throws MillraceException with INVALID_ARGUMENT if they contradict each other
   */
  public Shape merge(Shape other) {
    if (!isCompatibleWith(other)) {
      throw StatusCode.INVALID_ARGUMENT.error("Shapes %s and %s must be equal.", this, other);
    }
    if (isKnown() || !other.hasRank) {
      return this;
    }
    if (other.isKnown() || !hasRank) {
      return other;
    }
    long[] merged = new long[dims.length];
    Arrays.setAll(merged, i -> Math.max(dims[i], other.dims[i]));
    return new Shape(merged, true);
  }

  /** Returns the most specific shape that covers both this one and {@code other}. */
  public Shape generalize(Shape other) {
    if (!hasRank || rank() != other.rank()) {
      return ANY;
    }
    long[] common = new long[dims.length];
    Arrays.setAll(common, i -> dims[i] == other.dims[i] ? dims[i] : UNKNOWN);
    return new Shape(common, true);
  }

  private int index(int axis) {
    if (axis < -dims.length || axis >= dims.length) {
      throw StatusCode.INVALID_ARGUMENT.error("Shape %s has no axis %d.", this, axis);
    }
    return axis < 0 ? axis + dims.length : axis;
  }

  private long[] ranked() {
    if (!hasRank) {
      throw StatusCode.INVALID_ARGUMENT.error("The rank of this shape is unknown.");
    }
    return dims;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof Shape that
            && hasRank == that.hasRank
            && Arrays.equals(dims, that.dims));
  }

  @Override
  public int hashCode() {
    return hasRank ? Arrays.hashCode(dims) : 0;
  }

  /** Returns text such as {@code [?, 64]}, or {@code [*]} if the rank is unknown. */
  @Override
  public String toString() {
    if (!hasRank) {
      return "[*]";
    }
    var text = new StringJoiner(", ", "[", "]");
    for (long dim : dims) {
      text.add(dim == UNKNOWN ? "?" : Long.toString(dim));
    }
    return text.toString();
  }
}
