package dev.millrace.benchmarks.gpu;

import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Variable;
import dev.millrace.nn.Initializer;
import dev.millrace.nn.Layer;
import dev.millrace.nn.Optimizer;
import java.util.Random;
import java.util.TreeMap;

/** The recipe of a classifier. {@code torch_models.py} has the same layers for PyTorch. */
interface Network {
  int CLASSES = 1000;

  /** Returns the input's dtype and shape, with the size of the batch left open. */
  TensorSpec input();

  /** Returns new layers, whose weights are the same each time. */
  Layer layers();

  Optimizer optimizer();

  /** Draws a batch of inputs, in host memory. */
  Tensor draw(int batch, Random random);

  /**
   * Returns the layers with their variables. Biases, scales and moving statistics are moved off 0
   * and 1, where a kernel that ignored them would pass the check.
   */
  default Layer build() {
    Layer model = layers();
    model.build(input());
    Rng rng = Rng.seeded(2);
    for (Variable variable : new TreeMap<>(model.variables()).values()) {
      if (variable.dtype().isFloating() && variable.shape().rank() == 1) {
        variable.assignAdd(Initializer.uniform(0.05).create(variable.shape(), rng));
      }
    }
    return model;
  }

  static long parameters(Layer model) {
    return model.trainableVariables().stream().mapToLong(each -> each.shape().elementCount()).sum();
  }
}
