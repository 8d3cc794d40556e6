package dev.millrace.kernel.dense;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.kernel.Dimensions;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;

/** MatMul and its batched forms. */
final class MatMul {
  private MatMul() {}

  static void register(Kernels kernels) {
    for (String op : List.of("MatMul", "SparseMatMul")) {
      kernels.add(
          op,
          MatMul::matrixShape,
          setup -> prepare(setup, Fusion.NONE, "transpose_a", "transpose_b"));
    }
    kernels.add(
        "BatchMatMul",
        MatMul::sameBatchShape,
        setup -> prepare(setup, Fusion.NONE, "adj_x", "adj_y"));
    for (String op : List.of("BatchMatMulV2", "BatchMatMulV3")) {
      kernels.add(op, MatMul::batchShape, setup -> prepare(setup, Fusion.NONE, "adj_x", "adj_y"));
    }
    Fusion.define(
        kernels,
        Fusion.MAT_MUL,
        "adj_x: bool = false; adj_y: bool = false",
        MatMul::batchShape,
        (setup, fusion) -> prepare(setup, fusion, "adj_x", "adj_y"));
  }

  private static void matrixShape(ShapeContext shapes) {
    Attributes attrs = shapes.attrs();
    shapes.setOutput(
        0,
        product(
            shapes.input(0, 2),
            attrs.getBoolean("transpose_a"),
            shapes.input(1, 2),
            attrs.getBoolean("transpose_b")));
  }

  private static void sameBatchShape(ShapeContext shapes) {
    batchShape(shapes);
    Shape x = shapes.input(0);
    Shape y = shapes.input(1);
    if (x.hasRank() && y.hasRank() && !batch(x).isCompatibleWith(batch(y))) {
      throw invalid("Shapes %s and %s must have the same batch dimensions.", x, y);
    }
  }

  private static void batchShape(ShapeContext shapes) {
    Shape x = shapes.inputOfRankAtLeast(0, 2);
    Shape y = shapes.inputOfRankAtLeast(1, 2);
    if (x.hasRank() && y.hasRank()) {
      Shape matrix =
          product(x, shapes.attrs().getBoolean("adj_x"), y, shapes.attrs().getBoolean("adj_y"));
      shapes.setOutput(0, Dimensions.broadcast(batch(x), batch(y)).concat(matrix));
    }
  }

  private static Shape product(Shape x, boolean transposeX, Shape y, boolean transposeY) {
    long left = x.size(transposeX ? -2 : -1);
    long right = y.size(transposeY ? -1 : -2);
    if (left != right && left >= 0 && right >= 0) {
      throw invalid(
          "Cannot multiply shapes %s and %s: the inner dimensions are %d and %d.",
          x, y, left, right);
    }
    return Shape.of(x.size(transposeX ? -1 : -2), y.size(transposeY ? -2 : -1));
  }

  private static Shape batch(Shape shape) {
    return shape.slice(0, shape.rank() - 2);
  }

  private static Kernel prepare(
      KernelSetup setup, Fusion fusion, String firstFlag, String secondFlag) {
    boolean transposeX = setup.attrs().getBoolean(firstFlag);
    boolean transposeY = setup.attrs().getBoolean(secondFlag);
    boolean adjoint = firstFlag.equals("adj_x");
    return new ProductKernel(
        setup,
        (x, y) -> indexes(x, transposeX, y, transposeY),
        fusion,
        adjoint && transposeX,
        adjoint && transposeY);
  }

  static List<Index> indexes(Shape x, boolean transposeX, Shape y, boolean transposeY) {
    Shape result =
        Dimensions.broadcast(batch(x), batch(y)).concat(product(x, transposeX, y, transposeY));
    int rank = result.rank();
    int[] left = Dimensions.broadcastStrides(x, rank);
    int[] right = Dimensions.broadcastStrides(y, rank);
    int[] strides = Dimensions.strides(result);
    List<Index> indexes = new ArrayList<>();
    for (int d = 0; d < rank - 2; d++) {
      indexes.add(new Index(result.dim(d), left[d], right[d], strides[d]));
    }
    int leftDepth = transposeX ? 2 : 1;
    int rightDepth = transposeY ? 1 : 2;
    indexes.add(new Index(result.dim(-2), left[rank - 3 + leftDepth], 0, strides[rank - 2]));
    indexes.add(new Index(result.dim(-1), 0, right[rank - 3 + rightDepth], 1));
    indexes.add(new Index(x.dim(-leftDepth), left[rank - leftDepth], right[rank - rightDepth], 0));
    return indexes;
  }
}
