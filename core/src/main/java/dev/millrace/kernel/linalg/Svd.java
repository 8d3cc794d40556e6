package dev.millrace.kernel.linalg;

import dev.millrace.host.Complex;

/** A matrix as {@code u diag(values) v*}, with the singular values falling. */
record Svd(Matrix values, Matrix u, Matrix v) {
  /** Which singular vectors to compute. Without any, u and v have no rows. */
  enum Vectors {
    NONE,
    THIN,
    FULL
  }

  /** May overwrite {@code a}. */
  static Svd of(Matrix a, Vectors vectors) {
    if (a.height() >= a.width()) {
      return new BidiagonalQr(a, vectors).result();
    }
    Svd adjoint = of(a.adjoint(), vectors);
    return new Svd(adjoint.values, adjoint.v, adjoint.u);
  }

  /**
   * Returns the least-squares solution of the smallest norm, from thin vectors. Singular values of
   * at most {@code cutoff} times the largest count as zero.
   */
  Matrix solve(Matrix rhs, double cutoff) {
    Matrix inner = u.adjoint().times(rhs);
    return v.times(
        inner.like(
            inner.height(),
            inner.width(),
            (i, j) ->
                values.get(0, i).re() <= cutoff * values.get(0, 0).re()
                    ? Complex.ZERO
                    : inner.get(i, j).divide(values.get(0, i))));
  }
}
