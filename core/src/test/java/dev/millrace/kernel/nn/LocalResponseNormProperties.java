package dev.millrace.kernel.nn;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class LocalResponseNormProperties {
  private static final Ops THREADED = Ops.withThreads(3);
  private static final float ALPHA = 0.3f;
  private static final float BIAS = 1.5f;

  @Property(tries = 60, seed = "1")
  void matchesANaiveLoop(@ForAll long seed) {
    var random = new SplittableRandom(seed);
    int channels = random.nextInt(1, 70);
    int radius = new int[] {0, 1, 2, 5, 100}[random.nextInt(5)];
    float beta = new float[] {0.5f, 0.75f, 1.3f}[random.nextInt(3)];
    HostTensor x = Ops.random(seed, 2, random.nextInt(1, 30), random.nextInt(1, 30), channels);
    HostTensor dy = Ops.random(seed + 1, x.shape().toArray());
    double[] y = new double[x.size()];
    double[] dx = new double[x.size()];
    float[] in = x.floats();
    for (int i = 0; i < y.length; i++) {
      int first = i - Math.min(radius, i % channels);
      int last = i + Math.min(radius, channels - 1 - i % channels);
      double norm = BIAS;
      for (int k = first; k <= last; k++) {
        norm += (double) ALPHA * in[k] * in[k];
      }
      y[i] = in[i] * Math.pow(norm, -beta);
      dx[i] += dy.floats()[i] * Math.pow(norm, -beta);
      for (int k = first; k <= last; k++) {
        dx[k] -= 2 * y[i] / norm * ALPHA * beta * in[k] * dy.floats()[i];
      }
    }
    Attributes attrs =
        Attributes.of("depth_radius", radius)
            .with("alpha", ALPHA)
            .with("bias", BIAS)
            .with("beta", beta);
    HostTensor result = THREADED.call("LRN", attrs, x)[0];
    Ops.assertClose(result, HostTensor.of(DType.FLOAT32, x.shape(), y), 1e-5);
    Ops.assertClose(
        THREADED.call("LRNGrad", attrs, dy, x, result)[0],
        HostTensor.of(DType.FLOAT32, x.shape(), dx),
        1e-5);
  }
}
