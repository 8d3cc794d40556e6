package dev.millrace.autodiff;

import dev.millrace.Tensor;

/** The gradient for one tensor or variable. */
public sealed interface Gradient permits DenseGradient, SparseGradient {
  /** Returns it as a tensor shaped like its source. */
  Tensor dense();

  /** Returns the elements that are stored: all of them, or the rows of a sparse gradient. */
  Tensor values();

  /** Returns a gradient of the same kind with other {@link #values}, such as scaled ones. */
  Gradient withValues(Tensor replacement);
}
