package dev.millrace.accelerator.plugin;

import static dev.millrace.host.Arguments.require;

import dev.millrace.types.Shape;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/** The host functions that a plugin's shape function calls. */
final class ShapeFunctions {
  private static final String PREFIX = "TF_ShapeInferenceContext";
  private static final Handles<AtomicReference<Shape>> SHAPES = new Handles<>("TF_ShapeHandle");
  private static final Handles<AtomicLong> DIMENSIONS = new Handles<>("TF_DimensionHandle");

  private ShapeFunctions() {}

  static void define(HostFunctions host) {
    defineHandles(host);
    defineContext(host);
    defineArithmetic(host);
  }

  private static void defineHandles(HostFunctions host) {
    host.function("TF_NewShapeHandle", _ -> give(Shape.unknown()));
    host.function(PREFIX + "Scalar", _ -> give(Shape.scalar()));
    host.function(PREFIX + "VectorFromSize", a -> give(Shape.of(a.get(0))));
    host.action("TF_DeleteShapeHandle", a -> SHAPES.delete(a.get(0)));
    host.function("TF_NewDimensionHandle", _ -> DIMENSIONS.add(new AtomicLong(Shape.UNKNOWN)));
    host.function("TF_DimensionHandleValue", a -> DIMENSIONS.get(a.get(0)).get());
    host.action("TF_DeleteDimensionHandle", a -> DIMENSIONS.delete(a.get(0)));
  }

  private static void defineContext(HostFunctions host) {
    host.function(PREFIX + "NumInputs", a -> context(a).inputCount());
    host.action(PREFIX + "GetInput", a -> set(a, 2, context(a).input(a.integer(1))));
    host.action(PREFIX + "SetOutput", a -> context(a).setOutput(a.integer(1), shape(a, 2)));
    host.action(PREFIX + "SetUnknownShape", a -> context(a).forgetOutputs());
    host.action(
        PREFIX + "_GetAttrType",
        a -> Native.putInt(a.get(2), context(a).attrs.getType(a.string(1)).number()));
  }

  private static void defineArithmetic(HostFunctions host) {
    host.function(PREFIX + "Rank", a -> shape(a, 0).hasRank() ? shape(a, 0).rank() : -1);
    host.action(PREFIX + "WithRank", a -> set(a, 2, withRank(shape(a, 0), a.get(1))));
    host.action(
        PREFIX + "WithRankAtLeast",
        a -> set(a, 2, bounded(shape(a, 0), a.get(1), Long.MAX_VALUE, a.get(1) + " or more")));
    host.action(
        PREFIX + "WithRankAtMost",
        a -> set(a, 2, bounded(shape(a, 0), 0, a.get(1), a.get(1) + " or less")));
    host.action(PREFIX + "Dim", a -> DIMENSIONS.get(a.get(2)).set(size(shape(a, 0), a.get(1))));
    host.action(PREFIX + "Subshape", a -> set(a, 3, slice(shape(a, 0), a.get(1), a.get(2))));
    host.action(PREFIX + "ConcatenateShapes", a -> set(a, 2, shape(a, 0).concat(shape(a, 1))));
  }

  private static ShapeInference context(Arguments a) {
    return ShapeInference.RUNNING.get(a.get(0));
  }

  private static long give(Shape shape) {
    return SHAPES.add(new AtomicReference<>(shape));
  }

  private static Shape shape(Arguments a, int index) {
    return Objects.requireNonNull(SHAPES.get(a.get(index)).get());
  }

  private static void set(Arguments a, int index, Shape shape) {
    SHAPES.get(a.get(index)).set(shape);
  }

  private static Shape withRank(Shape shape, long rank) {
    require(rank >= 0 && rank <= Shape.MAX_RANK, "No shape has the rank %d.", rank);
    return shape.hasRank()
        ? bounded(shape, rank, rank, Long.toString(rank))
        : Shape.ofRank((int) rank);
  }

  private static Shape bounded(Shape shape, long least, long most, String expected) {
    require(
        !shape.hasRank() || (shape.rank() >= least && shape.rank() <= most),
        "The shape must have rank %s, but is %s.",
        expected,
        shape);
    return shape;
  }

  /** The function has no status to set, so an axis that does not exist has an unknown size. */
  private static long size(Shape shape, long axis) {
    boolean exists = shape.hasRank() && axis >= -shape.rank() && axis < shape.rank();
    return exists ? shape.size(position(shape, axis)) : Shape.UNKNOWN;
  }

  private static Shape slice(Shape shape, long start, long end) {
    return shape.hasRank() ? shape.slice(position(shape, start), position(shape, end)) : shape;
  }

  /** A negative position counts from the end, and one beyond the end means the end. */
  private static int position(Shape shape, long axis) {
    require(axis >= -shape.rank(), "The shape %s has no axis %d.", shape, axis);
    return (int) (axis < 0 ? axis + shape.rank() : Math.min(axis, shape.rank()));
  }
}
