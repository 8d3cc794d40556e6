package dev.millrace.kernel.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class NormalizationProperties {
  private static final Ops THREADED = Ops.withThreads(3);

  @Property(tries = 25, seed = "1")
  void softmaxAndCrossEntropyMatchTheirDefinitions(@ForAll long seed) {
    var random = new SplittableRandom(seed);
    int classes = 1 << random.nextInt(13);
    checkSoftmax(seed, random.nextInt(1, 20), classes + random.nextInt(classes));
  }

  @Example
  void largeSoftmaxMatchesItsDefinition() {
    checkSoftmax(2, 1000, 1001);
  }

  private static void checkSoftmax(long seed, int rows, int classes) {
    HostTensor logits = Ops.random(seed, rows, classes);
    for (int i = 0; i < logits.size(); i++) {
      logits.floats()[i] = 100 + 8 * logits.floats()[i];
    }
    int[] labels = new SplittableRandom(seed).ints(rows, 0, classes).toArray();
    HostTensor oneHot = HostTensor.zeros(DType.FLOAT32, logits.shape());
    HostTensor softmax = oneHot.copy();
    HostTensor logarithms = oneHot.copy();
    float[] loss = new float[rows];
    double[] x = logits.toDoubles();
    for (int row = 0, at = 0; row < rows; row++, at += classes) {
      double total = Arrays.stream(x, at, at + classes).map(Math::exp).sum();
      for (int i = at; i < at + classes; i++) {
        softmax.floats()[i] = (float) (Math.exp(x[i]) / total);
        logarithms.floats()[i] = (float) (x[i] - Math.log(total));
      }
      oneHot.floats()[at + labels[row]] = 1;
      loss[row] = -logarithms.floats()[at + labels[row]];
    }
    Ops.assertClose(THREADED.call("Softmax", Attributes.NONE, logits)[0], softmax, 1e-6);
    Ops.assertClose(THREADED.call("LogSoftmax", Attributes.NONE, logits)[0], logarithms, 1e-6);
    for (HostTensor[] result :
        List.of(
            THREADED.call("SoftmaxCrossEntropyWithLogits", Attributes.NONE, logits, oneHot),
            THREADED.call(
                "SparseSoftmaxCrossEntropyWithLogits",
                Attributes.NONE,
                logits,
                HostTensor.vector(labels)))) {
      Ops.assertClose(result[0], HostTensor.vector(loss), 1e-6);
      Ops.assertClose(result[1], Ops.one("Sub", softmax, oneHot), 1e-6);
    }
  }

  @Property(tries = 12, seed = "3")
  void batchNormAndItsGradientMatchANaiveLoop(@ForAll long seed) {
    var random = new SplittableRandom(seed);
    int channels = random.nextInt(1, 70);
    HostTensor x = Ops.random(seed, random.nextInt(2, 9), random.nextInt(1, 40), 21, channels);
    HostTensor dy = Ops.random(seed + 1, x.shape().toArray());
    HostTensor gain = Ops.random(seed + 2, channels);
    HostTensor none = Ops.random(0, 0);
    HostTensor[] forward =
        THREADED.call("FusedBatchNormV3", Attributes.NONE, x, gain, gain, none, none);
    HostTensor[] backward =
        THREADED.call(
            "FusedBatchNormGradV3",
            Attributes.NONE,
            dy,
            x,
            gain,
            forward[3],
            forward[4],
            forward[5]);
    HostTensor y = x.copy();
    HostTensor dx = x.copy();
    for (int c = 0; c < channels; c++) {
      int[] column = IntStream.iterate(c, i -> i < x.size(), i -> i + channels).toArray();
      double mean = average(column, i -> x.floats()[i]);
      double scale = 1 / Math.sqrt(average(column, i -> Math.pow(x.floats()[i] - mean, 2)) + 1e-4);
      IntToDoubleFunction normal = i -> (x.floats()[i] - mean) * scale;
      double shift = average(column, i -> dy.floats()[i]);
      double slope = average(column, i -> dy.floats()[i] * normal.applyAsDouble(i));
      for (int i : column) {
        y.floats()[i] = (float) (gain.floats()[c] * (normal.applyAsDouble(i) + 1));
        dx.floats()[i] =
            (float)
                (gain.floats()[c]
                    * scale
                    * (dy.floats()[i] - shift - slope * normal.applyAsDouble(i)));
      }
      assertThat(backward[1].floats()[c] / (double) column.length).isCloseTo(slope, within(1e-6));
    }
    Ops.assertClose(forward[0], y, 1e-5);
    Ops.assertClose(backward[0], dx, 1e-5);
    Ops.assertClose(Ops.one("FusedBatchNormV3", x, gain, gain, none, none), forward[0], 0);
  }

  private static double average(int[] indexes, IntToDoubleFunction value) {
    return Arrays.stream(indexes).mapToDouble(value).average().orElseThrow();
  }
}
