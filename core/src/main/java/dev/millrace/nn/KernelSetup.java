package dev.millrace.nn;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.types.Shape;

/** How a layer starts its kernel, and whether it has a bias. */
record KernelSetup(Initializer initializer, long seed, boolean hasBias) {
  /** Adds "kernel", whose last axis is the outputs, and "bias". */
  void addTo(LazyLayer layer, long... dims) {
    layer.addWeight("kernel", Initializers.draw(initializer, Shape.of(dims), seed));
    if (hasBias) {
      layer.addWeight("bias", Tf.zeros(dims[dims.length - 1]));
    }
  }

  Tensor addBias(LazyLayer layer, Tensor product) {
    return hasBias ? Tf.biasAdd(product, layer.weight("bias")) : product;
  }
}
