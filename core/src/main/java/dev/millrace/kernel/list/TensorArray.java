package dev.millrace.kernel.list;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Resource;
import dev.millrace.host.ResourceHandle;
import dev.millrace.host.ResourceStore;
import dev.millrace.kernel.array.Combiner;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The mutable array of tensors behind TensorFlow 1's loops. Each element is written once, before it
 * is read. In an array of gradients, several writes to one element add up.
 */
final class TensorArray implements Resource {
  /** How an array behaves; {@code sameShapes} makes the first write fix the element shape. */
  record Options(
      DType dtype,
      Shape elementShape,
      boolean grows,
      boolean clearsOnRead,
      boolean sameShapes,
      boolean sums) {}

  private static final class Slot {
    @Nullable HostTensor value;

    /** Outlives the value, so that a gradient that is never written can be zeros of this shape. */
    @Nullable Shape shape;

    boolean read;
  }

  private final String name;
  private final Options options;
  private final Map<Integer, Slot> slots = new HashMap<>();
  private final Map<String, ResourceHandle> gradients = new HashMap<>();
  private Shape elementShape;
  private int size;
  private boolean closed;

  TensorArray(String name, int size, Options options) {
    this.name = name;
    this.size = size;
    this.options = options;
    this.elementShape = options.elementShape;
  }

  synchronized int size() {
    requireOpen();
    return size;
  }

  /** Adds to what is known of the shape of the elements, and returns all of that. */
  synchronized Shape refineShape(Shape known) {
    elementShape = elementShape.merge(known);
    return elementShape;
  }

  synchronized void write(int index, HostTensor value) {
    requireType(value.dtype());
    if (options.grows && gradients.isEmpty() && index >= size) {
      size = Math.max(size, index + 1);
    }
    Slot slot = slot(index);
    if (!elementShape.isCompatibleWith(value.shape())) {
      throw invalid("TensorArray '%s' holds shape %s, not %s.", name, elementShape, value.shape());
    }
    if (slot.read || (slot.shape != null && !options.sums)) {
      throw invalid(
          "Element %d of TensorArray '%s' has already been %s.",
          index, name, slot.read ? "read" : "written");
    }
    slot.shape = slot.shape == null ? value.shape() : slot.shape.merge(value.shape());
    slot.value = slot.value == null ? value.kept() : sum(slot.value, value);
    if (options.sameShapes) {
      elementShape = value.shape();
    }
  }

  private static HostTensor sum(HostTensor a, HostTensor b) {
    HostTensor sum = a.copy();
    Combiner.ADD.apply(sum, 0, b, 0, sum.size());
    return sum;
  }

  /** Returns an element; one that was never written is zeros. */
  synchronized HostTensor read(int index) {
    Slot slot = slot(index);
    if (slot.read && options.clearsOnRead) {
      throw invalid(
          "Element %d of TensorArray '%s' was cleared by an earlier read; see clear_after_read.",
          index, name);
    }
    HostTensor value = slot.value;
    if (value == null) {
      value =
          HostTensor.zeros(
              options.dtype, slot.shape != null ? slot.shape : Elements.requireKnown(elementShape));
    }
    slot.read = true;
    slot.value = options.clearsOnRead ? null : value;
    return value;
  }

  /**
   * Returns the array for the gradients that {@code source} computes, creating it the first time.
   * Its elements have the dimensions {@code outer} in front. This array stops growing.
   */
  synchronized ResourceHandle gradient(String source, Shape outer, ResourceStore store) {
    requireOpen();
    return gradients.computeIfAbsent(
        source,
        _ -> {
          var summing =
              new Options(
                  options.dtype, outer.concat(elementShape), false, true, options.sameShapes, true);
          var gradient = new TensorArray(name + "@" + source, size, summing);
          slots.forEach((index, slot) ->
              gradient.slot(index).shape = slot.shape == null ? null : outer.concat(slot.shape));
          return gradient.placeIn(store);
        });
  }

  /** Returns a new handle to this array, which lives as long as the handle does. */
  ResourceHandle placeIn(ResourceStore store) {
    ResourceHandle handle = store.anonymous(name);
    handle.getOrCreate(TensorArray.class, () -> this);
    return handle;
  }

  void requireType(DType expected) {
    if (options.dtype != expected) {
      throw invalid("TensorArray '%s' holds %s, not %s.", name, options.dtype, expected);
    }
  }

  private Slot slot(int index) {
    requireOpen();
    if (index < 0 || index >= size) {
      throw invalid(
          "Index %d is outside TensorArray '%s', which has %d elements.", index, name, size);
    }
    return slots.computeIfAbsent(index, _ -> new Slot());
  }

  private void requireOpen() {
    require(!closed, "TensorArray '%s' has been closed.", name);
  }

  @Override
  public synchronized void destroy() {
    closed = true;
    slots.clear();
  }
}
