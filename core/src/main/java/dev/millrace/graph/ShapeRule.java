package dev.millrace.graph;

import dev.millrace.types.Shape;

/**
 * Checks an op's input shapes and says what follows for its outputs. One rule serves graph
 * building, the compiler and the kernel: it always runs before the kernel does, which therefore
 * repeats none of its checks. It must hold for partly unknown shapes too, and never guess.
 */
@FunctionalInterface
public interface ShapeRule {
  /** Checks nothing and knows nothing. */
  ShapeRule UNKNOWN = _ -> {};

  /** The first output is shaped like the first input. */
  ShapeRule UNCHANGED =
      shapes -> {
        shapes.setOutput(0, shapes.input(0));
        shapes.setContentShape(0, shapes.contentShape(0));
      };

  /** Every output is a scalar. */
  ShapeRule SCALAR =
      shapes -> {
        for (int i = 0; i < shapes.outputCount(); i++) {
          shapes.setOutput(i, Shape.scalar());
        }
      };

  /** Throws INVALID_ARGUMENT if the inputs cannot fit the op. */
  void apply(ShapeContext shapes);
}
