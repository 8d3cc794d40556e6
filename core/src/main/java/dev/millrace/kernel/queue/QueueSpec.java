package dev.millrace.kernel.queue;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.Attributes;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;

/**
 * What a queue holds, and how. An element is one tensor for each component.
 *
 * @param shapes the shape of each component, or none if any shape will do
 * @param reserve how many elements stay behind until the queue is closed
 */
record QueueSpec(Kind kind, List<DType> types, List<Shape> shapes, int capacity, int reserve) {
  enum Kind {
    FIFO,
    PADDING,
    SHUFFLE
  }

  static QueueSpec of(Kind kind, Attributes attrs) {
    List<DType> types = attrs.getTypes("component_types");
    List<Shape> shapes = attrs.getShapes("shapes");
    require(
        shapes.size() == types.size() || (shapes.isEmpty() && kind != Kind.PADDING),
        "The queue has %d components, but %d shapes.",
        types.size(),
        shapes.size());
    for (Shape shape : shapes) {
      require(
          kind == Kind.PADDING ? shape.hasRank() : shape.isKnown(),
          "The shape %s is too vague for this queue.",
          shape);
    }
    int capacity = attrs.getInt("capacity") < 0 ? Integer.MAX_VALUE : attrs.getInt("capacity");
    int reserve = kind == Kind.SHUFFLE ? attrs.getInt("min_after_dequeue") : 0;
    require(
        kind != Kind.SHUFFLE || (reserve >= 0 && reserve < capacity),
        "min_after_dequeue is %d, but must be from 0 to below the capacity, %d.",
        reserve,
        capacity);
    return new QueueSpec(kind, types, shapes, capacity, reserve);
  }

  void checkTypes(List<DType> given) {
    require(types.equals(given), "The queue holds %s, not %s.", types, given);
  }

  void checkShape(int component, Shape given) {
    if (!shapes.isEmpty() && !shapes.get(component).isCompatibleWith(given)) {
      throw invalid(
          "Component %d must have shape %s, but has %s.", component, shapes.get(component), given);
    }
  }
}
