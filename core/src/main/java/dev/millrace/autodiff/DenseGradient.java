package dev.millrace.autodiff;

import dev.millrace.Tensor;

/**
 * A gradient with a value for every element.
 *
 * @param values shaped like the source
 */
public record DenseGradient(Tensor values) implements Gradient {
  @Override
  public Tensor dense() {
    return values;
  }

  @Override
  public DenseGradient withValues(Tensor replacement) {
    return new DenseGradient(replacement);
  }
}
