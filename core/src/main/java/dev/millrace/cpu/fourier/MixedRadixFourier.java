package dev.millrace.cpu.fourier;

/** Stockham's self-sorting transform, for lengths that have only small prime factors. */
final class MixedRadixFourier extends Fourier {
  private static final int MAX_RADIX = 31;

  private final Roots roots;

  MixedRadixFourier(int length) {
    super(length);
    this.roots = new Roots(length, length);
  }

  static boolean suits(int length) {
    int rest = length;
    while (rest > 1 && radix(rest) <= MAX_RADIX) {
      rest /= radix(rest);
    }
    return rest == 1;
  }

  private static int radix(int length) {
    int radix = length % 4 == 0 ? 4 : 2;
    while (length % radix != 0 && radix <= MAX_RADIX) {
      radix++;
    }
    return radix;
  }

  @Override
  Sequences[] newWorkspace(int lanes) {
    return new Sequences[] {new Sequences(length, lanes)};
  }

  @Override
  Sequences transform(Sequences x, Sequences[] workspace) {
    Sequences from = x;
    Sequences to = workspace[0];
    for (int stride = 1; stride < length; ) {
      int radix = radix(length / stride);
      Butterflies.pass(radix, stride, roots, from, to);
      stride *= radix;
      Sequences free = from;
      from = to;
      to = free;
    }
    return from;
  }
}
