package dev.millrace.kernel.linalg;

import static dev.millrace.host.Arguments.require;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The eigenvalues and eigenvectors of a self-adjoint matrix, by implicit QR on a tridiagonal. */
final class HermitianEigen {
  private final double[] diagonal;
  private final double[] beside;

  /** The eigenvectors, which have no elements if they are not wanted. */
  private final Basis basis;

  /** Reads only the lower triangle. */
  HermitianEigen(Matrix lower, boolean withVectors) {
    int n = lower.height();
    Matrix a = lower.adjoint();
    for (int i = 0; i < n; i++) {
      a.block(0, n, 0, i).row(i).copyFrom(lower.row(i));
      a.set(i, i, Matrix.real(lower.get(i, i).re()));
    }
    double scale = a.maxAbs();
    require(Double.isFinite(scale), "A matrix that holds %s has no eigenvalues.", scale);
    List<Reflector> reflectors = Hessenberg.reduceHermitian(a);
    basis =
        new Basis(withVectors ? Reflector.product(reflectors, a.identity(n, n)) : a.zeros(0, n));
    diagonal = IntStream.range(0, n).mapToDouble(i -> a.get(i, i).re()).toArray();
    beside = reflectors.stream().mapToDouble(Reflector::beta).toArray();
    iterate(scale);
  }

  private void iterate(double scale) {
    for (int last = diagonal.length - 1, sweeps = 0; last > 0; ) {
      int first = last;
      while (first > 0 && !isNegligible(first - 1, scale)) {
        first--;
      }
      if (first == last) {
        last--;
      } else {
        Rotation.requireProgress(++sweeps, diagonal.length);
        sweep(first, last);
      }
    }
  }

  private boolean isNegligible(int i, double scale) {
    double neighbours = Math.abs(diagonal[i]) + Math.abs(diagonal[i + 1]) + Math.ulp(scale);
    return Math.abs(beside[i]) <= Math.ulp(neighbours);
  }

  /** Chases the bulge that a shifted rotation makes from one end of a block to the other. */
  private void sweep(int first, int last) {
    double shift = Rotation.wilkinsonShift(diagonal[last - 1], beside[last - 1], diagonal[last]);
    double x = diagonal[first] - shift;
    double bulge = beside[first];
    for (int k = first; k < last; k++) {
      Rotation g = Rotation.of(x, bulge);
      if (k > first) {
        beside[k - 1] = g.length();
      }
      double turn = g.sin() * (diagonal[k + 1] - diagonal[k]) + 2 * g.cos() * beside[k];
      diagonal[k] += g.sin() * turn;
      diagonal[k + 1] -= g.sin() * turn;
      beside[k] = g.cos() * turn - beside[k];
      x = beside[k];
      if (k + 1 < last) {
        bulge = g.sin() * beside[k + 1];
        beside[k + 1] *= g.cos();
      }
      basis.prepare(k, g);
    }
    basis.sweep(first, last);
  }

  /** Returns the eigenvalues in rising order, and a matrix with their vectors as columns. */
  List<Matrix> valuesAndVectors() {
    int[] order = Ordering.rising(diagonal.length, i -> diagonal[i]);
    Matrix vectors = basis.inOrder(order);
    return List.of(
        vectors.vector(Arrays.stream(order).mapToDouble(i -> diagonal[i]).toArray()), vectors);
  }
}
