package dev.millrace.kernel.image;

/** The reconstruction filters of ScaleAndTranslate. */
enum Filter {
  LANCZOS1(1),
  LANCZOS3(3),
  LANCZOS5(5),
  GAUSSIAN(1.5f),
  BOX(1),
  TRIANGLE(1),
  KEYSCUBIC(2),
  MITCHELLCUBIC(2);

  final float radius;

  Filter(float radius) {
    this.radius = radius;
  }

  /** Returns the weight of a pixel at a distance that is not negative. */
  double weight(double x) {
    if (x >= radius) {
      return 0;
    }
    return switch (this) {
      case LANCZOS1, LANCZOS3, LANCZOS5 -> x <= 1e-3 ? 1 : sinc(x) * sinc(x / radius);
      case GAUSSIAN -> Math.exp(-2 * x * x);
      case BOX -> x < 0.5 ? 1 : x == 0.5 ? 0.5 : 0;
      case TRIANGLE -> 1 - x;
      case KEYSCUBIC -> cubic(x, -0.5);
      case MITCHELLCUBIC ->
          x >= 1
              ? ((-7.0 / 18 * x + 2) * x - 10.0 / 3) * x + 16.0 / 9
              : (7.0 / 6 * x - 2) * x * x + 8.0 / 9;
    };
  }

  private static double sinc(double x) {
    return Math.sin(Math.PI * x) / (Math.PI * x);
  }

  /** Keys's cubic convolution kernel with slope {@code a} at 1, for {@code x} up to 2. */
  static double cubic(double x, double a) {
    return x >= 1 ? a * (((x - 5) * x + 8) * x - 4) : ((a + 2) * x - (a + 3)) * x * x + 1;
  }
}
