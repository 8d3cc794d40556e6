package dev.millrace.nn;

import dev.millrace.Tensor;
import dev.millrace.Tf;

/** Standardises along the last axis. */
final class LayerNorm extends LazyLayer {
  private final double epsilon;

  LayerNorm(double epsilon) {
    super("layer_norm", ANY_RANK);
    this.epsilon = epsilon;
  }

  @Override
  void create(long width) {
    addWeight("gamma", Tf.ones(width));
    addWeight("beta", Tf.zeros(width));
  }

  @Override
  Tensor compute(Tensor input, boolean training) {
    Tensor centred = input.sub(input.reduceMean(-1, true));
    Tensor variance = centred.square().reduceMean(-1, true);
    return centred.mul(variance.add(epsilon).rsqrt()).mul(weight("gamma")).add(weight("beta"));
  }
}
