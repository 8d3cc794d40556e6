package dev.millrace.kernel.signal;

/**
 * The discrete Fourier transform of one length, in O(n log n) for every length. A plan is
 * immutable, and each thread brings its own {@link #newWorkspace workspace}.
 *
 * <p>JTransforms is not used because it splits long transforms over a static thread pool, which
 * only a JVM-wide setting turns off, and a context's thread limit has to hold.
 */
sealed interface Fourier permits MixedRadixFourier, BluesteinFourier {
  static Fourier of(int length) {
    return MixedRadixFourier.suits(length)
        ? new MixedRadixFourier(length)
        : new BluesteinFourier(length);
  }

  double[][] newWorkspace();

  /**
   * Transforms a sequence in place. Passing the imaginary parts first gives the inverse transform,
   * multiplied by the length.
   */
  void transform(double[] re, double[] im, double[][] workspace);
}
