package dev.millrace.kernel.signal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cpu.jit.WarmUp;
import dev.millrace.graph.Attributes;
import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class FourierBatchTest {
  private static final int[] LENGTHS = {1, 2, 7, 8, 12, 16, 30, 37, 64, 74, 105, 144, 200};

  @Test
  void planesMatchTheDefinitionWithTheSameBitsColdAndWarm() {
    List<HostTensor> cold = checkAll(Ops.withThreads(1));
    WarmUp.finish();
    List<HostTensor> warm = checkAll(Ops.withThreads(3));
    for (int i = 0; i < cold.size(); i++) {
      assertThat(warm.get(i).contentEquals(cold.get(i))).as("result %d", i).isTrue();
    }
  }

  private static List<HostTensor> checkAll(Ops ops) {
    var random = new SplittableRandom(2);
    List<HostTensor> results = new ArrayList<>();
    for (int width : LENGTHS) {
      int height = 1 + random.nextInt(40);
      HostTensor real = Ops.random(width, 1 + random.nextInt(3), height, width);
      HostTensor lengths = HostTensor.vector(height, width);
      HostTensor once = ops.call("FFT", Attributes.NONE, real.cast(DType.COMPLEX64))[0];
      HostTensor plane = ops.call("FFT2D", Attributes.NONE, once)[0];
      HostTensor half = ops.call("RFFT2D", Attributes.NONE, real, lengths)[0];
      HostTensor back = ops.call("IRFFT2D", Attributes.NONE, half, lengths)[0];
      HostTensor undone = ops.call("IFFT2D", Attributes.NONE, plane)[0];
      assertClose(plane, naive(naive(once.toComplexes(), width, 1), height, width), width);
      assertClose(half, naive(naive(real.toComplexes(), width, 1), height, width), width);
      assertClose(undone, once.toComplexes(), width);
      Ops.assertClose(back, real, 1e-5);
      results.addAll(List.of(plane, half, back, undone));
    }
    return results;
  }

  private static Complex[] naive(Complex[] x, int length, int stride) {
    Complex[] y = new Complex[x.length];
    for (int at = 0; at < x.length; at++) {
      int k = at / stride % length;
      y[at] = Complex.ZERO;
      for (int i = 0; i < length; i++) {
        double angle = -2 * Math.PI * (i * k % length) / length;
        var root = new Complex(Math.cos(angle), Math.sin(angle));
        y[at] = y[at].add(x[at + (i - k) * stride].multiply(root));
      }
    }
    return y;
  }

  /** Compares rows with the start of expected rows of this width. */
  private static void assertClose(HostTensor actual, Complex[] expected, int width) {
    Complex[] values = actual.toComplexes();
    int bins = actual.dim(-1);
    double error = 0;
    for (int i = 0; i < values.length; i++) {
      error = Math.max(error, values[i].subtract(expected[i / bins * width + i % bins]).abs());
    }
    double largest = Arrays.stream(expected).mapToDouble(Complex::abs).max().orElseThrow();
    assertThat(error).isBetween(0.0, 3e-7 * largest);
  }
}
