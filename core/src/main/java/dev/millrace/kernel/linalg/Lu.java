package dev.millrace.kernel.linalg;

import static dev.millrace.host.Arguments.require;

import dev.millrace.host.Complex;
import java.util.stream.IntStream;

/** Gaussian elimination with partial pivoting. */
final class Lu {
  /** U, with L below its diagonal; L's own diagonal is all ones. */
  final Matrix factors;

  /** For each row of the product LU, the row of the input that it equals. */
  final int[] order;

  private boolean oddSwaps;
  private boolean singular;

  /** Factors a square matrix in place. */
  Lu(Matrix a) {
    factors = a;
    order = IntStream.range(0, a.height()).toArray();
    for (int k = 0; k < order.length; k++) {
      pivot(k);
      Complex pivot = a.get(k, k);
      if (pivot.abs() == 0) {
        singular = true;
        continue;
      }
      for (int i = k + 1; i < order.length; i++) {
        Complex factor = a.get(i, k).divide(pivot);
        a.set(i, k, factor);
        a.row(i).add(factor.negate(), a.row(k), k + 1);
      }
    }
  }

  private void pivot(int k) {
    int best = k;
    for (int i = k + 1; i < order.length; i++) {
      if (factors.row(i).abs(k) > factors.row(best).abs(k)) {
        best = i;
      }
    }
    factors.swapRows(k, best);
    int source = order[best];
    order[best] = order[k];
    order[k] = source;
    oddSwaps ^= best != k;
  }

  void requireInvertible() {
    require(
        IntStream.range(0, order.length).allMatch(k -> factors.row(k).abs(k) > 0),
        "The %d by %d matrix is not invertible.",
        order.length,
        order.length);
  }

  Matrix solve(Matrix rhs) {
    requireInvertible();
    Matrix solution = rhs.pickRows(order);
    factors.solveTriangular(true, true, solution);
    factors.solveTriangular(false, false, solution);
    return solution;
  }

  /** Returns the determinant divided by its magnitude, or zero. */
  Complex determinantSign() {
    Complex sign = Matrix.real(oddSwaps ? -1 : 1);
    for (int k = 0; k < order.length; k++) {
      sign = sign.multiply(factors.get(k, k).divide(Matrix.real(factors.row(k).abs(k))));
    }
    return singular ? Complex.ZERO : sign;
  }

  double logAbsDeterminant() {
    return IntStream.range(0, order.length).mapToDouble(k -> Math.log(factors.row(k).abs(k))).sum();
  }

  /** Goes by way of logarithms only where the plain product leaves the range of a double. */
  Complex determinant() {
    Complex product = Matrix.real(oddSwaps ? -1 : 1);
    for (int k = 0; k < order.length; k++) {
      product = product.multiply(factors.get(k, k));
      if (!(product.abs() >= Double.MIN_NORMAL && product.abs() <= Double.MAX_VALUE)) {
        return determinantSign().multiply(Math.exp(logAbsDeterminant()));
      }
    }
    return product;
  }
}
