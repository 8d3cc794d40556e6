package dev.millrace.kernel.sparse;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeContext;
import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.array.Combiner;
import dev.millrace.kernel.array.index.Rows;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.Shape;

/** Element-wise arithmetic between a sparse tensor and a dense one. */
final class SparseDenseArithmetic {
  private SparseDenseArithmetic() {}

  static void register(Kernels kernels) {
    ShapeRule rule = shapes -> shapes.setOutput(0, Shape.of(Sparse.Extent.of(shapes, 0).count()));
    kernels.addPlain("SparseDenseCwiseAdd", rule, call -> atEntries(call, Combiner.ADD));
    kernels.addPlain("SparseDenseCwiseMul", rule, call -> atEntries(call, Combiner.MUL));
    kernels.addPlain("SparseDenseCwiseDiv", rule, call -> atEntries(call, Combiner.DIV));
    kernels.addPlain(
        "SparseTensorDenseAdd", SparseDenseArithmetic::addShape, SparseDenseArithmetic::add);
  }

  private static void atEntries(KernelCall call, Combiner combiner) {
    Sparse sparse = Sparse.inBounds(call, 0);
    Shape shape = Shape.of(sparse.dims());
    Shape dense = call.input(3).shape();
    require(
        Dimensions.broadcast(shape, dense).equals(shape),
        "The dense shape %s must broadcast to the sparse shape %s.",
        dense,
        shape);

    int[] strides = Dimensions.broadcastStrides(dense, sparse.rank());
    int[] offsets = sparse.indices().offsets(strides);
    HostTensor flat = call.input(3).reshape(Shape.of(dense.elementCount()));
    HostTensor others = Rows.take(flat, offsets);
    HostTensor values = sparse.values().copy();
    combiner.check(others);
    combiner.apply(values, 0, others, 0, values.size());
    call.setOutput(0, values);
  }

  private static void addShape(ShapeContext shapes) {
    Sparse.Extent.of(shapes, 0);
    shapes.setOutput(0, shapes.shapeValue(2).merge(shapes.input(3)));
  }

  private static void add(KernelCall call) {
    Sparse sparse = Sparse.inBounds(call, 0);

    int[] strides = Dimensions.strides(call.outputShape(0));
    HostTensor sum = call.input(3).copy();
    int[] offsets = sparse.indices().offsets(strides);
    Combiner.ADD.scatter(sum, offsets, sparse.values(), null, offsets.length, 1, call.workers());
    call.setOutput(0, sum);
  }
}
