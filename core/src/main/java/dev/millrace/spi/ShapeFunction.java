package dev.millrace.spi;

import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.util.List;

/**
 * Says what shapes the outputs of a {@link CustomOp} have. It runs while graphs are built and
 * compiled, where shapes may be partly unknown, and before the kernel.
 */
@FunctionalInterface
public interface ShapeFunction {
  /**
   * Returns a shape for each output, which leaves unknown whatever does not follow for certain. It
   * throws a {@link MillraceException} if the inputs cannot fit the op.
   */
  List<Shape> infer(Call call);

  /**
   * What is known of one use of the op.
   *
   * @param inputs the shape of each input, with those of lists in line
   * @param attrs all of the op's attributes
   */
  record Call(List<Shape> inputs, OpAttributes attrs) {
    /** Returns the shape of one input. */
    public Shape input(int index) {
      return inputs.get(index);
    }
  }
}
