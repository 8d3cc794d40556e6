package dev.millrace.kernel.image;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cpu.jit.WarmUp;
import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.DataFormatException;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

/** Compares kernels that take many pixels at once with loops that take one. */
class PixelKernelsTest {
  private static final Ops OPS = Ops.withThreads(3);

  @Property(tries = 20)
  void adjustsContrast(@ForAll long seed, @ForAll boolean isLarge) {
    var random = new Random(seed);
    int channels = random.nextInt(1, 6);
    int pixels = random.nextInt(1, isLarge ? 120_000 : 900);
    HostTensor images = Ops.random(seed, random.nextInt(1, 4), pixels, 1, channels);
    double[] expected = images.toDoubles();
    double[] means = new double[images.dim(0) * channels];
    for (int i = 0; i < expected.length; i++) {
      means[i / channels / pixels * channels + i % channels] += expected[i] / pixels;
    }
    for (int i = 0; i < expected.length; i++) {
      expected[i] = 3 * expected[i] - 2 * means[i / channels / pixels * channels + i % channels];
    }
    Ops.assertClose(
        OPS.call("AdjustContrastv2", Attributes.NONE, images, HostTensor.scalar(3f))[0],
        HostTensor.of(DType.FLOAT32, images.shape(), expected),
        1e-6);
  }

  @Property(tries = 20)
  void aThirdOfATurnOfHueRotatesTheChannels(
      @ForAll long seed, @ForAll @IntRange(min = 1, max = 20_000) int pixels) {
    HostTensor image = Ops.one("Abs", Ops.random(seed, pixels, 1, 3));
    double[] rotated = new double[image.size()];
    Arrays.setAll(rotated, i -> image.floats()[i - i % 3 + (i + 2) % 3]);
    Ops.assertClose(
        OPS.call("AdjustHue", Attributes.NONE, image, HostTensor.scalar(1f / 3))[0],
        HostTensor.of(DType.FLOAT32, image.shape(), rotated),
        1e-6);
    Ops.assertClose(Ops.one("HSVToRGB", Ops.one("RGBToHSV", image)), image, 1e-6);
    WarmUp.finish();
  }

  @Property(tries = 20)
  void cropsEachOfManyChannelsAsIfAlone(
      @ForAll long seed, @ForAll @IntRange(min = 16, max = 70) int channels) {
    HostTensor deep = Ops.random(seed, 1, 5, 6, channels);
    HostTensor flat = HostTensor.zeros(DType.FLOAT32, Shape.of(1, 5, 6, 1));
    int channel = Math.floorMod(seed, channels);
    for (int i = 0; i < flat.size(); i++) {
      flat.floats()[i] = deep.floats()[i * channels + channel];
    }
    HostTensor boxes = Ops.random(seed + 1, 3, 4);
    HostTensor owners = HostTensor.vector(0, 0, 0);
    HostTensor size = HostTensor.vector(4, 7);
    float[] all = Ops.one("CropAndResize", deep, boxes, owners, size).toFloats();
    float[] alone = Ops.one("CropAndResize", flat, boxes, owners, size).toFloats();
    for (int i = 0; i < alone.length; i++) {
      assertThat(all[i * channels + channel]).isEqualTo(alone[i]);
    }
    WarmUp.finish();
  }

  @Property(tries = 200)
  void undoesPngFilters(
      @ForAll long seed,
      @ForAll @IntRange(min = 0, max = 3) int filter,
      @ForAll @IntRange(min = 1, max = 8) int margin)
      throws DataFormatException {
    var random = new Random(seed);
    int end = margin * random.nextInt(2, 30);
    byte[] in = new byte[1 + end - margin + PngFilters.PADDING];
    byte[] above = new byte[end + PngFilters.PADDING];
    random.nextBytes(in);
    random.nextBytes(above);
    in[0] = (byte) filter;
    byte[] expected = new byte[end];
    for (int i = margin; i < end; i++) {
      int left = expected[i - margin] & 0xff;
      int up = above[i] & 0xff;
      int[] predictions = {0, left, up, (left + up) / 2};
      expected[i] = (byte) (in[1 + i - margin] + predictions[filter]);
    }
    byte[] row = new byte[above.length];
    PngFilters.undo(in, 0, margin, above, row);
    assertThat(row).startsWith(expected);
  }

  @Property(tries = 100)
  void givesOutBoxesByScore(@ForAll long seed, @ForAll @IntRange(max = 70) int count) {
    var random = new Random(seed);
    float[] scores = new float[count];
    for (int i = 0; i < count; i++) {
      scores[i] = random.nextInt(10) == 0 ? Float.NaN : random.nextInt(-5, 5);
    }
    List<Integer> order = new ArrayList<>();
    for (var boxes = new ScoreTournament(scores, 0, 1, count, -4);
        !boxes.isEmpty();
        boxes.removeBest()) {
      assertThat(boxes.bestScore()).isEqualTo(scores[boxes.best()]);
      order.add(boxes.best());
    }
    assertThat(order)
        .isEqualTo(
            IntStream.range(0, count)
                .filter(i -> scores[i] > -4)
                .boxed()
                .sorted(Comparator.comparingDouble(i -> -scores[i]))
                .toList());
  }
}
