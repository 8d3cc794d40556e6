package dev.millrace.kernel.sparse;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Runs;
import dev.millrace.kernel.array.index.Rows;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.Shape;

/** Writes sparse entries into a dense tensor of default values. */
final class SparseToDense {
  private SparseToDense() {}

  static void shape(ShapeContext shapes) {
    Shape indices = asMatrix(shapes.input(0));
    Dimensions.merge(
        indices.size(1), shapes.input(1, 1).size(0), "The ranks of the indices and the output");
    if (shapes.input(2).rank() > 0) {
      Dimensions.merge(
          indices.size(0), shapes.input(2, 1).size(0), "The numbers of indices and of values");
    }
    shapes.input(3, 0);
    shapes.setOutput(0, shapes.shapeValue(1));
  }

  private static Shape asMatrix(Shape indices) {
    return switch (indices.rank()) {
      case 0 -> Shape.of(1, 1);
      case 1 -> Shape.of(indices.size(0), 1);
      case 2, Shape.UNKNOWN -> indices;
      default -> throw invalid("The indices have shape %s, but may have at most 2 axes.", indices);
    };
  }

  static Kernel prepare(KernelSetup setup) {
    boolean validates = setup.attrs().getBoolean("validate_indices");
    return call -> {
      Indices indices = Indices.of(call.input(0).reshape(asMatrix(call.input(0).shape())));
      HostTensor dense = Rows.filledOutput(call, call.outputShape(0), call.input(3));
      indices.checkBounds(dense.shape().toArray());
      if (!scatter(indices, call.input(2), dense) && validates) {
        indices.checkOrder();
      }
    };
  }

  /**
   * Writes a vector of values, or one scalar, at indices that lie inside the dense tensor.
   *
   * @return whether each index came after the one before it
   */
  static boolean scatter(Indices indices, HostTensor values, HostTensor dense) {
    int[] offsets = indices.offsets(Dimensions.strides(dense.shape()));
    int step = values.rank();
    Object from = values.array();
    Object to = dense.array();
    int signs = 0;
    for (int entry = 0, previous = -1; entry < offsets.length; previous = offsets[entry++]) {
      Runs.copy(from, entry * step, to, offsets[entry], 1);
      signs |= offsets[entry] - previous - 1;
    }
    return signs >= 0;
  }
}
