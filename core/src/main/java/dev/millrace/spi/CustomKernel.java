package dev.millrace.spi;

import dev.millrace.Tensor;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import java.util.List;

/** Computes a {@link CustomOp}. Any number of threads may call it at once. */
@FunctionalInterface
public interface CustomKernel {
  /**
   * Returns the outputs, with those of lists in line. It may read the inputs as Java arrays, or run
   * ops on them. A {@link MillraceException} fails the op with its code, and any other exception
   * with UNKNOWN.
   */
  List<Tensor> compute(Call call);

  /**
   * One run of a kernel.
   *
   * @param inputs with those of lists in line; they have the declared dtypes
   * @param attrs all of the op's attributes
   * @param cancellation what a kernel that waits or loops for long must watch
   */
  record Call(List<Tensor> inputs, OpAttributes attrs, Cancellation cancellation) {
    /** Returns one input. */
    public Tensor input(int index) {
      return inputs.get(index);
    }
  }
}
