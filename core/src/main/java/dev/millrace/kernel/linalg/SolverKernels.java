package dev.millrace.kernel.linalg;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeContext;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.function.BinaryOperator;

/** The ops that invert matrices and solve linear systems. */
final class SolverKernels {
  private SolverKernels() {}

  static void register(Kernels kernels) {
    kernels.add(
        "MatrixInverse",
        shapes -> shapes.setOutput(0, MatrixBatch.squares(shapes, 0)),
        setup -> solver(setup, 1, (a, _) -> new Lu(a).inverse()));
    kernels.add(
        "MatrixSolve",
        shapes -> solutionShape(shapes, MatrixBatch.squares(shapes, 0), Shape::merge),
        setup -> solver(setup, 2, (a, rhs) -> new Lu(a).solve(rhs)));
    kernels.add(
        "MatrixTriangularSolve",
        shapes -> solutionShape(shapes, MatrixBatch.squares(shapes, 0), Dimensions::broadcast),
        SolverKernels::triangular);
    kernels.add(
        "MatrixSolveLs",
        shapes -> {
          shapes.input(2, 0);
          solutionShape(shapes, shapes.inputOfRankAtLeast(0, 2), Shape::merge);
        },
        SolverKernels::leastSquares);
  }

  /** The rule for matrices of this shape and the right-hand sides in input 1. */
  static void solutionShape(ShapeContext shapes, Shape matrices, BinaryOperator<Shape> batches) {
    Shape rhs = shapes.inputOfRankAtLeast(1, 2);
    Dimensions.merge(
        matrices.size(-2), rhs.size(-2), "The heights of the matrix and of the right-hand side");
    Shape batch = batches.apply(MatrixBatch.batchOf(matrices), MatrixBatch.batchOf(rhs));
    shapes.setOutput(0, batch.concat(Shape.of(matrices.size(-1), rhs.size(-1))));
  }

  private static Kernel solver(KernelSetup setup, int inputs, BinaryOperator<Matrix> solve) {
    boolean adjoint = setup.attrs().getBoolean("adjoint");
    MatrixBatch.MatrixFunction function =
        in -> List.of(solve.apply(adjoint ? in.getFirst().adjoint() : in.getFirst(), in.getLast()));
    return call -> MatrixBatch.map(call, inputs, 1, function);
  }

  private static Kernel triangular(KernelSetup setup) {
    boolean lower = setup.attrs().getBoolean("lower") != setup.attrs().getBoolean("adjoint");
    return solver(
        setup,
        2,
        (a, rhs) -> {
          a.solveTriangular(lower, false, rhs);
          return rhs;
        });
  }

  private static Kernel leastSquares(KernelSetup setup) {
    boolean fast = setup.attrs().getBoolean("fast");
    double epsilon = isDouble(setup.inputType(0)) ? Math.ulp(1.0) : Math.ulp(1f);
    return call -> {
      double ridge = call.input(2).asDouble();
      require(ridge >= 0, "l2_regularizer must not be negative, but is %s.", ridge);
      double cutoff = epsilon * Math.min(call.input(0).dim(-2), call.input(0).dim(-1));
      MatrixBatch.map(
          call,
          2,
          1,
          in ->
              List.of(
                  fast
                      ? byNormalEquations(in.get(0), in.get(1), ridge)
                      : Svd.of(in.get(0), Svd.Vectors.THIN).solve(in.get(1), cutoff)));
    };
  }

  static boolean isDouble(DType dtype) {
    return dtype == DType.FLOAT64 || dtype == DType.COMPLEX128;
  }

  private static Matrix byNormalEquations(Matrix a, Matrix rhs, double ridge) {
    Matrix adjoint = a.adjoint();
    return a.height() >= a.width()
        ? solveDefinite(adjoint.times(a), ridge, adjoint.times(rhs))
        : adjoint.times(solveDefinite(a.times(adjoint), ridge, rhs));
  }

  private static Matrix solveDefinite(Matrix gram, double ridge, Matrix rhs) {
    for (int i = 0; i < gram.height(); i++) {
      gram.set(i, i, gram.get(i, i).add(Matrix.real(ridge)));
    }
    Matrix lower = Cholesky.factor(gram);
    if (lower == null) {
      throw invalid("The matrix lacks full rank: set fast to false, or raise l2_regularizer.");
    }
    lower.solveTriangular(true, false, rhs);
    lower.adjoint().solveTriangular(false, false, rhs);
    return rhs;
  }
}
