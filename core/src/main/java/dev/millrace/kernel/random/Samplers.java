package dev.millrace.kernel.random;

import org.apache.commons.numbers.gamma.LogGamma;

/**
 * Draws one gamma, Poisson or binomial number. The methods and their constants are the ones that
 * TensorFlow uses, since a seed has to give the same numbers.
 */
final class Samplers {
  /** From this mean on, transformed rejection beats counting events one by one. */
  private static final double LARGE_MEAN = 10;

  private static final int BLOCKS_PER_INVERSION = 42;

  private Samplers() {}

  /** Marsaglia and Tsang, "A simple method for generating gamma variables" (2000). */
  static double gamma(Draws draws, double alpha) {
    if (Math.abs(alpha - 1) < Math.ulp(1.0)) {
      return -Math.log(1 - draws.uniform());
    }
    double d = alpha + (alpha < 1 ? 2.0 / 3 : -1.0 / 3);
    double c = 1.0 / 3 / Math.sqrt(d);
    while (true) {
      double x = draws.normal();
      double v = 1 + c * x;
      if (v <= 0) {
        continue;
      }
      v = v * v * v;
      double u = draws.uniform();
      if (u < 1 - 0.0331 * (x * x) * (x * x)
          || Math.log(u) < 0.5 * x * x + d * (1 - v + Math.log(v))) {
        return alpha < 1 ? d * v * Math.pow(draws.uniform(), 1 / alpha) : d * v;
      }
    }
  }

  /** Knuth's product for small rates, and Hörmann's PTRS (1993) for large ones. */
  static double poisson(Draws draws, double rate) {
    if (rate < LARGE_MEAN) {
      double limit = Math.exp(-rate);
      int events = 0;
      for (double product = draws.uniform(); product > limit; product *= draws.uniform()) {
        events++;
      }
      return events;
    }
    if (!Double.isFinite(rate)) {
      return rate;
    }
    double b = 0.931 + 2.53 * Math.sqrt(rate);
    double a = -0.059 + 0.02483 * b;
    double inverseAlpha = 1.1239 + 1.1328 / (b - 3.4);
    while (true) {
      double u = draws.uniform() - 0.5;
      double v = draws.uniform();
      double edge = 0.5 - Math.abs(u);
      double k = Math.floor((2 * a / edge + b) * u + rate + 0.43);
      if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) {
        return k;
      }
      if (k >= 0
          && !(edge < 0.013 && v > edge)
          && Math.log(v * inverseAlpha / (a / (edge * edge) + b))
              <= k * Math.log(rate) - rate - LogGamma.value(k + 1)) {
        return k;
      }
    }
  }

  static double binomial(Draws draws, double count, double chance) {
    if (count <= 0 || chance <= 0) {
      return 0;
    }
    if (chance >= 1) {
      return count;
    }
    if (!Double.isFinite(count * chance)) {
      return count * chance;
    }
    if (chance > 0.5) {
      return count - binomial(draws, count, 1 - chance);
    }
    return count * chance >= LARGE_MEAN
        ? binomialByRejection(draws, count, chance)
        : binomialByInversion(draws, count, chance);
  }

  /** Counts the geometric waiting times that fit into the trials. */
  private static double binomialByInversion(Draws draws, double count, double chance) {
    draws.restart(BLOCKS_PER_INVERSION);
    int successes = -1;
    for (double trials = 0; trials <= count; successes++) {
      trials += Math.ceil(Math.log(draws.uniform()) / Math.log1p(-chance));
    }
    return successes;
  }

  /** Hörmann's BTRS (1993). */
  private static double binomialByRejection(Draws draws, double n, double p) {
    double deviation = Math.sqrt(n * p * (1 - p));
    double b = 1.15 + 2.53 * deviation;
    double a = -0.0873 + 0.0248 * b + 0.01 * p;
    double alpha = (2.83 + 5.1 / b) * deviation;
    double odds = p / (1 - p);
    double mode = Math.floor((n + 1) * p);
    while (true) {
      double u = draws.uniform() - 0.5;
      double v = draws.uniform();
      double edge = 0.5 - Math.abs(u);
      double k = Math.floor((2 * a / edge + b) * u + n * p + 0.5);
      if (edge >= 0.07 && v <= 0.92 - 4.2 / b) {
        return k;
      }
      if (k < 0 || k > n) {
        continue;
      }
      double logRatioToMode =
          (mode + 0.5) * Math.log((mode + 1) / (odds * (n - mode + 1)))
              + (n + 1) * Math.log((n - mode + 1) / (n - k + 1))
              + (k + 0.5) * Math.log(odds * (n - k + 1) / (k + 1))
              + stirlingError(mode)
              + stirlingError(n - mode)
              - stirlingError(k)
              - stirlingError(n - k);
      if (Math.log(v * alpha / (a / (edge * edge) + b)) <= logRatioToMode) {
        return k;
      }
    }
  }

  /** Returns log(k!) less Stirling's approximation of it. */
  private static double stirlingError(double k) {
    double x = k + 1;
    return k < 10
        ? LogGamma.value(x) - ((k + 0.5) * Math.log(x) - x + 0.5 * Math.log(2 * Math.PI))
        : (1.0 / 12 - (1.0 / 360 - 1.0 / 1260 / (x * x)) / (x * x)) / x;
  }
}
