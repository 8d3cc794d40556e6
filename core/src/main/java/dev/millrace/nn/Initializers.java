package dev.millrace.nn;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Raw;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.types.Shape;

/** The arithmetic behind {@link Initializer}. */
final class Initializers {
  /** The standard deviation of a unit normal distribution that is cut off at plus and minus 2. */
  private static final double TRUNCATED_DEVIATION = 0.8796256610342398;

  private Initializers() {}

  /** Runs an initializer that may be a user's. */
  static Tensor draw(Initializer initializer, Shape shape, long seed) {
    Tensor value = initializer.create(shape, Rng.seeded(seed));
    require(
        value.shape().equals(shape),
        "The initializer was asked for shape %s, but gave %s.",
        shape,
        value.shape());
    return value;
  }

  static double inputs(Shape shape) {
    return fan(shape, -2);
  }

  static double outputs(Shape shape) {
    return fan(shape, -1);
  }

  private static double fan(Shape shape, int axis) {
    long count =
        shape.rank() < 2
            ? shape.elementCount()
            : shape.slice(0, shape.rank() - 2).elementCount() * shape.size(axis);
    return (double) Math.max(1, count);
  }

  static Tensor truncatedNormal(Shape shape, Rng rng, double variance) {
    return rng.truncatedNormal(shape.toArray()).mul(Math.sqrt(variance) / TRUNCATED_DEVIATION);
  }

  static Tensor orthogonal(Shape shape, Rng rng) {
    require(
        shape.rank() >= 2, "An orthogonal weight has at least 2 axes, but the shape is %s.", shape);
    long rows = shape.slice(0, shape.rank() - 1).elementCount();
    long columns = shape.size(-1);
    var factors = Raw.qr(rng.normal(Math.max(rows, columns), Math.min(rows, columns)));
    // The factorisation favours some signs, which this undoes.
    Tensor tall = factors.q().mul(Raw.matrixDiagPart(factors.r()).sign());
    return (rows < columns ? tall.transpose() : tall).reshape(shape);
  }
}
