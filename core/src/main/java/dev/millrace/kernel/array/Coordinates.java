package dev.millrace.kernel.array;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.Runs;
import dev.millrace.kernel.array.index.Axes;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.kernel.array.index.Rows;
import dev.millrace.kernel.array.index.ShapeRules;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.Shape;

/** Ops that make indices, or turn them into another form. */
final class Coordinates {
  private Coordinates() {}

  static void register(Kernels kernels) {
    kernels.addPlain("Where", Where::shape, Where::run);
    kernels.addPlain("UnravelIndex", Coordinates::unravelRule, Coordinates::unravel);
    kernels.addPlain(
        "InvertPermutation",
        shapes -> shapes.setOutput(0, shapes.input(0, 1)),
        Coordinates::invert);
    kernels.add("OneHot", Coordinates::oneHotRule, Coordinates::oneHot);
  }

  private static void unravelRule(ShapeContext shapes) {
    ShapeRules.scalarOrVector(shapes.input(0), "The indices");
    shapes.setOutput(0, shapes.input(1, 1).concat(shapes.input(0)));
  }

  private static void unravel(KernelCall call) {
    long[] indices = Indices.longs(call.input(0));
    Shape shape = Shape.of(Indices.longs(call.input(1)));
    require(
        shape.elementCount() > 0, "Every dimension must be positive, but the shape is %s.", shape);
    HostTensor output = call.output(0);
    long[] coordinates = new long[output.size()];
    for (int i = 0; i < indices.length; i++) {
      long rest = indices[i];
      if (rest >= shape.elementCount()) {
        throw invalid("Index %d is outside shape %s.", rest, shape);
      }
      for (int axis = shape.rank() - 1; axis >= 0; axis--) {
        coordinates[axis * indices.length + i] = rest % shape.size(axis);
        rest /= shape.size(axis);
      }
    }
    Indices.store(coordinates, output);
  }

  private static void invert(KernelCall call) {
    int size = call.input(0).size();
    int[] permutation = Indices.below(size, call.input(0));
    long[] inverse = Indices.unknowns(size);
    for (int i = 0; i < size; i++) {
      if (inverse[permutation[i]] != Indices.UNKNOWN) {
        throw invalid("%d is in the permutation twice.", permutation[i]);
      }
      inverse[permutation[i]] = i;
    }
    Indices.store(inverse, call.output(0));
  }

  private static void oneHotRule(ShapeContext shapes) {
    Shape indices = shapes.input(0);
    long depth = Indices.size(shapes, 1, "The depth");
    ShapeRules.scalarsFrom(shapes, 2);
    long axis = shapes.attrs().getLong("axis");
    require(axis >= -1, "The axis must be -1 or more, but is %d.", axis);
    if (indices.hasRank()) {
      shapes.setOutput(0, Axes.insert(indices, Dimensions.axis(axis, indices.rank() + 1), depth));
    }
  }

  private static Kernel oneHot(KernelSetup setup) {
    int givenAxis = setup.attrs().getInt("axis");
    return call -> {
      HostTensor output = Rows.filledOutput(call, call.outputShape(0), call.input(3));
      int axis = Dimensions.axis(givenAxis, output.rank());
      int depth = output.dim(axis);
      int inner = Axes.sizeFrom(output.shape(), axis + 1);
      long[] indices = Indices.longs(call.input(0));
      Object on = call.input(2).array();
      for (int i = 0; i < indices.length; i++) {
        if (indices[i] >= 0 && indices[i] < depth) {
          Runs.copy(
              on, 0, output.array(), (i / inner * depth + (int) indices[i]) * inner + i % inner, 1);
        }
      }
    };
  }
}
