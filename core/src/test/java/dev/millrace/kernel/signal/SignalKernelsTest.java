package dev.millrace.kernel.signal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.graph.Attributes;
import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SignalKernelsTest {
  private static final int[] LENGTHS = {1, 2, 3, 8, 15, 31, 37, 74, 98, 128, 360};

  private static Complex bin(double[] samples, int k) {
    Complex sum = Complex.ZERO;
    for (int i = 0; i < samples.length; i++) {
      double angle = -2 * Math.PI * i * k / samples.length;
      sum = sum.add(new Complex(Math.cos(angle), Math.sin(angle)).multiply(samples[i]));
    }
    return sum;
  }

  @Test
  void transformsMatchTheDefinitionAndInvert() {
    for (int n : LENGTHS) {
      HostTensor signal = Ops.random(n, n).cast(DType.FLOAT64);
      HostTensor length = HostTensor.vector(n);
      HostTensor whole = Ops.one("FFT", signal.cast(DType.COMPLEX128));
      HostTensor half =
          Ops.one("RFFT", Attributes.of("Tcomplex", DType.COMPLEX128), signal, length);
      for (HostTensor spectrum : List.of(whole, half)) {
        Complex[] bins = spectrum.toComplexes();
        for (int k = 0; k < bins.length; k++) {
          assertThat(bins[k].subtract(bin(signal.toDoubles(), k)).abs()).isLessThan(1e-10);
        }
      }
      Ops.assertClose(Ops.one("IFFT", whole).cast(DType.FLOAT64), signal, 1e-12);
      Ops.assertClose(
          Ops.one("IRFFT", Attributes.of("Treal", DType.FLOAT64), half, length), signal, 1e-12);
    }
  }

  @Test
  void aThreadedVolumeSurvivesARoundTrip() {
    Ops ops = Ops.withThreads(3);
    HostTensor volume = Ops.random(1, 2, 12, 37, 20);
    HostTensor lengths = HostTensor.vector(12, 37, 20);
    HostTensor spectrum = ops.call("RFFT3D", Attributes.NONE, volume, lengths)[0];
    assertThat(spectrum.shape()).isEqualTo(Shape.of(2, 12, 37, 11));
    Ops.assertClose(ops.call("IRFFT3D", Attributes.NONE, spectrum, lengths)[0], volume, 1e-5);
  }

  @Test
  void aToneShowsInItsSpectrogramBin() {
    double[] tone = IntStream.range(0, 96).mapToDouble(i -> Math.cos(Math.PI * i / 4)).toArray();
    HostTensor spectrogram =
        Ops.one(
            "AudioSpectrogram",
            Attributes.of("window_size", 64).with("stride", 32),
            HostTensor.of(DType.FLOAT32, Shape.of(96, 1), tone));
    assertThat(spectrogram.shape()).isEqualTo(Shape.of(1, 2, 33));
    assertThat(Arrays.copyOfRange(spectrogram.toFloats(), 6, 11))
        .containsExactly(new float[] {0, 8, 16, 8, 0}, within(1e-4f));
  }

  @Test
  void silenceHasOnlyAFirstCepstralCoefficient() {
    HostTensor silence = HostTensor.zeros(DType.FLOAT32, Shape.of(1, 1, 257));
    double[] expected = new double[13];
    expected[0] = Math.log(1e-12) * Math.sqrt(2 * 40);
    Ops.assertClose(
        Ops.one("Mfcc", silence, HostTensor.scalar(16000)),
        HostTensor.of(DType.FLOAT32, Shape.of(1, 1, 13), expected),
        1e-5);
  }

  @Test
  void wavSurvivesARoundTripAndIsRefusedWhenCutShort() {
    HostTensor audio = Ops.random(2, 10, 2);
    HostTensor file = Ops.one("EncodeWav", audio, HostTensor.scalar(8000));
    HostTensor[] decoded = Ops.run("DecodeWav", Attributes.NONE, file);
    Ops.assertClose(decoded[0], audio, 1.0 / 32768);
    assertThat(decoded[1].asInt()).isEqualTo(8000);
    byte[] bytes = file.strings()[0];
    for (int length = 0; length < bytes.length; length++) {
      HostTensor cut =
          HostTensor.wrap(
              DType.STRING, Shape.scalar(), new byte[][] {Arrays.copyOf(bytes, length)});
      assertThatThrownBy(() -> Ops.one("DecodeWav", cut)).hasMessageContaining("WAV file");
    }
  }
}
