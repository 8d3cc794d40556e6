package dev.millrace.kernel.list;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Variant;
import dev.millrace.kernel.array.Zeros;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An immutable list of tensors of one dtype. An element may be unset, and then reads as zeros.
 * Changing one element, or the length, takes logarithmic time.
 */
public final class TensorList implements Variant {
  /** The limit of a list that can grow without end. */
  public static final int UNLIMITED = -1;

  private final DType dtype;
  private final Shape elementShape;
  private final int limit;
  private final int size;
  private final TensorTrie elements;

  private TensorList(DType dtype, Shape elementShape, int limit, int size, TensorTrie elements) {
    this.dtype = dtype;
    this.elementShape = elementShape;
    this.limit = limit;
    this.size = size;
    this.elements = elements;
  }

  /** Returns an empty list, to which up to {@code limit} elements can be pushed. */
  public static TensorList empty(DType dtype, Shape elementShape, int limit) {
    return new TensorList(dtype, elementShape, limit, 0, TensorTrie.EMPTY);
  }

  public DType dtype() {
    return dtype;
  }

  /** Returns the shape, which may be partly unknown, that every element fits. */
  public Shape elementShape() {
    return elementShape;
  }

  public int limit() {
    return limit;
  }

  public int size() {
    return size;
  }

  /** Returns an element, or null if it is unset. */
  public @Nullable HostTensor get(int index) {
    requireIndex(index);
    return elements.get(index);
  }

  /** Returns this list with one element replaced. */
  public TensorList with(int index, HostTensor element) {
    return withAsIs(index, element.kept());
  }

  /** Like {@link #with}, for a caller that holds the element's array as long as the list lives. */
  TensorList withAsIs(int index, HostTensor element) {
    requireIndex(index);
    requireType(element.dtype());
    if (!elementShape.isCompatibleWith(element.shape())) {
      throw invalid(
          "A list of elements of shape %s cannot hold one of shape %s.",
          elementShape, element.shape());
    }
    return new TensorList(dtype, elementShape, limit, size, elements.with(index, element));
  }

  /** Returns this list with one more element at the end. */
  public TensorList pushed(HostTensor element) {
    if (limit != UNLIMITED && size >= limit) {
      throw invalid("The list is full: it may hold %d elements.", limit);
    }
    return resized(size + 1).with(size, element);
  }

  /** Returns this list cut short, or extended with unset elements. */
  public TensorList resized(int newSize) {
    if (newSize < 0) {
      throw invalid("A list cannot have %d elements.", newSize);
    }
    return new TensorList(
        dtype, elementShape, limit, newSize, newSize < size ? elements.before(newSize) : elements);
  }

  /** Returns this list, extended with unset elements if it ends before an index. */
  TensorList reaching(int index) {
    return index >= size ? resized(index + 1) : this;
  }

  /** Returns this list followed by another. */
  TensorList followedBy(TensorList other) {
    requireType(other.dtype);
    require(
        elementShape.equals(other.elementShape),
        "Cannot join lists of elements of shapes %s and %s.",
        elementShape,
        other.elementShape);
    TensorList joined = resized(size + other.size);
    for (int i = 0; i < other.size; i++) {
      HostTensor element = other.get(i);
      joined = element == null ? joined : joined.with(size + i, element);
    }
    return joined;
  }

  void requireType(DType expected) {
    if (dtype != expected) {
      throw invalid("The list holds %s, not %s.", dtype, expected);
    }
  }

  private void requireIndex(int index) {
    if (index < 0 || index >= size) {
      throw invalid("Index %d is outside a list of %d elements.", index, size);
    }
  }

  @Override
  public TensorList zerosLike() {
    TensorList zeros = this;
    for (int i = 0; i < size; i++) {
      HostTensor element = get(i);
      zeros = element == null ? zeros : zeros.with(i, Zeros.like(element));
    }
    return zeros;
  }

  @Override
  public TensorList add(Variant other, BinaryOperator<HostTensor> add) {
    if (!(other instanceof TensorList that) || that.dtype != dtype || that.size != size) {
      throw invalid("Cannot add %s and %s.", this, other);
    }
    var sum = new TensorList(dtype, elementShape.merge(that.elementShape), limit, size, elements);
    for (int i = 0; i < size; i++) {
      HostTensor mine = get(i);
      HostTensor theirs = that.get(i);
      if (theirs != null) {
        sum = sum.with(i, mine == null ? theirs : add.apply(mine, theirs));
      }
    }
    return sum;
  }

  @Override
  public String toString() {
    return "a list of " + size + " " + dtype + elementShape;
  }
}
