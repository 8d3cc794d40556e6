package dev.millrace.kernel.queue;

import static dev.millrace.host.Arguments.require;

import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Cuts batches into a queue's elements, and joins elements into batches. */
final class Batches {
  private Batches() {}

  /** Returns the shape of a batch's rows, of which it must have as many as {@code first} has. */
  static Shape rowShape(HostTensor batch, HostTensor first) {
    require(
        batch.rank() > 0 && batch.dim(0) == first.dim(0),
        "The components of a batch must have the same first dimension, but got %s and %s.",
        first,
        batch);
    return batch.shape().slice(1, batch.rank());
  }

  static List<HostTensor[]> split(HostTensor[] components) {
    List<HostTensor[]> elements = new ArrayList<>();
    for (int row = 0; row < components[0].dim(0); row++) {
      HostTensor[] element = new HostTensor[components.length];
      for (int i = 0; i < element.length; i++) {
        HostTensor batch = components[i];
        element[i] = HostTensor.zeros(batch.dtype(), batch.shape().slice(1, batch.rank()));
        System.arraycopy(
            batch.array(), row * element[i].size(), element[i].array(), 0, element[i].size());
      }
      elements.add(element);
    }
    return elements;
  }

  /** Stacks one component, padded with zeros along the dimensions that its shape leaves unknown. */
  static HostTensor join(List<HostTensor[]> elements, int component, DType dtype, Shape declared) {
    long[] dims = Arrays.stream(declared.toArray()).map(dim -> Math.max(dim, 0)).toArray();
    for (HostTensor[] element : elements) {
      Arrays.setAll(dims, axis -> Math.max(dims[axis], element[component].dim(axis)));
    }
    HostTensor batch = HostTensor.zeros(dtype, Shape.of(elements.size()).concat(Shape.of(dims)));
    for (int row = 0; row < elements.size(); row++) {
      copy(elements.get(row)[component], batch, 0, 0, row);
    }
    return batch;
  }

  /**
   * Copies one block, given by its flat position over the axes before {@code axis} on each side.
   */
  private static void copy(HostTensor element, HostTensor batch, int axis, int from, int to) {
    Shape block = element.shape().slice(axis, element.rank());
    int length = (int) block.elementCount();
    int room = (int) batch.shape().slice(axis + 1, batch.rank()).elementCount();
    if (length == room || block.rank() == 1 || length == 0) {
      System.arraycopy(element.array(), from * length, batch.array(), to * room, length);
      return;
    }
    for (int i = 0; i < element.dim(axis); i++) {
      copy(element, batch, axis + 1, from * element.dim(axis) + i, to * batch.dim(axis + 1) + i);
    }
  }
}
