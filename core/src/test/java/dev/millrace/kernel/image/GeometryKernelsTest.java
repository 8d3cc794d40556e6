package dev.millrace.kernel.image;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GeometryKernelsTest {
  private static final Attributes CENTERED = Attributes.of("half_pixel_centers", true);
  private static final HostTensor IMAGES = Ops.random(1, 2, 7, 9, 3);
  private static final HostTensor SIZE = HostTensor.vector(12, 4);
  private static final HostTensor GRADIENTS = Ops.random(2, 2, 12, 4, 3);

  private static HostTensor floats(Shape shape, double... values) {
    return HostTensor.of(DType.FLOAT32, shape, values);
  }

  @Test
  void bilinearAndNearestMatchNaiveLoops() {
    Ops ops = Ops.withThreads(3);
    for (int channels : new int[] {1, 3, 20}) {
      var in = new ImageBatch(Ops.random(channels, 2, 23, 64, channels));
      HostTensor images = HostTensor.wrap(DType.FLOAT32, Shape.of(2, 23, 64, channels), in.values);
      HostTensor size = HostTensor.vector(92, 32);
      HostTensor smooth = ops.call("ResizeBilinear", Attributes.NONE, images, size)[0];
      HostTensor blocky = ops.call("ResizeNearestNeighbor", Attributes.NONE, images, size)[0];
      double[] blended = new double[smooth.size()];
      double[] picked = new double[smooth.size()];
      for (int i = 0; i < picked.length; i++) {
        int x = i / channels % 32 * 2;
        int y = i / channels / 32 % 92;
        int image = i / channels / 32 / 92;
        picked[i] = in.values[in.offset(image, y / 4, x) + i % channels];
        double below = in.values[in.offset(image, Math.min(y / 4 + 1, 22), x) + i % channels];
        blended[i] = picked[i] + (below - picked[i]) * (y % 4) / 4;
      }
      Ops.assertClose(smooth, floats(smooth.shape(), blended), 1e-6);
      Ops.assertClose(blocky, floats(smooth.shape(), picked), 0);
    }
  }

  @Test
  void areaAverages() {
    Ops.assertClose(
        Ops.one("ResizeArea", floats(Shape.of(1, 1, 3, 1), 0, 3, 6), HostTensor.vector(1, 2)),
        floats(Shape.of(1, 1, 2, 1), 1, 5),
        1e-6);
  }

  @Test
  void gradientsAreTransposes() {
    for (String op : List.of("ResizeBilinear", "ResizeBicubic")) {
      assertTransposed(
          Ops.one(op, CENTERED, IMAGES, SIZE), Ops.one(op + "Grad", CENTERED, GRADIENTS, IMAGES));
    }
    assertTransposed(
        Ops.one("ResizeNearestNeighbor", IMAGES, SIZE),
        Ops.one("ResizeNearestNeighborGrad", GRADIENTS, HostTensor.vector(7, 9)));
    HostTensor scale = HostTensor.vector(1.7f, 0.4f);
    HostTensor shift = HostTensor.vector(0.3f, -1f);
    assertTransposed(
        Ops.one("ScaleAndTranslate", IMAGES, SIZE, scale, shift),
        Ops.one("ScaleAndTranslateGrad", GRADIENTS, IMAGES, scale, shift));
    HostTensor boxes = floats(Shape.of(2, 4), 0.1, 0.2, 1.1, 0.9, 0.8, 0.7, 0.1, 0);
    HostTensor owners = HostTensor.vector(1, 0);
    assertTransposed(
        Ops.one("CropAndResize", IMAGES, boxes, owners, SIZE),
        Ops.one(
            "CropAndResizeGradImage",
            Attributes.of("T", DType.FLOAT32),
            GRADIENTS,
            boxes,
            owners,
            HostTensor.vector(2, 7, 9, 3)));
  }

  private static void assertTransposed(HostTensor forward, HostTensor backward) {
    assertThat(dot(forward, GRADIENTS)).isCloseTo(dot(backward, IMAGES), within(1e-4));
  }

  private static double dot(HostTensor a, HostTensor b) {
    return IntStream.range(0, a.size()).mapToDouble(i -> a.floats()[i] * b.floats()[i]).sum();
  }

  @Test
  void aShiftShowsTheFillMode() {
    Map<String, double[]> expected =
        Map.of(
            "CONSTANT", new double[] {9, 9, 1},
            "NEAREST", new double[] {1, 1, 1},
            "REFLECT", new double[] {2, 1, 1});
    expected.forEach((mode, values) ->
        Ops.assertClose(
            Ops.one(
                "ImageProjectiveTransformV3",
                Attributes.of("interpolation", "BILINEAR").with("fill_mode", mode),
                floats(Shape.of(1, 1, 3, 1), 1, 2, 3),
                floats(Shape.of(1, 8), 1, 0, -2, 0, 1, 0, 0, 0),
                HostTensor.vector(1, 3),
                HostTensor.scalar(9f)),
            floats(Shape.of(1, 1, 3, 1), values),
            0));
  }

  @Test
  void aThirdOfATurnOfHueRotatesTheChannels() {
    Ops.assertClose(
        Ops.one("AdjustHue", floats(Shape.of(1, 1, 3), 0.9, 0.5, 0.2), HostTensor.scalar(1 / 3f)),
        floats(Shape.of(1, 1, 3), 0.2, 0.9, 0.5),
        1e-6);
  }

  @Test
  void suppressionKeepsTheBestOfEachCluster() {
    HostTensor boxes = floats(Shape.of(4, 4), 0, 0, 1, 1, 1, 1.1, 0, 0.1, 0, 5, 1, 6, 0, 9, 1, 10);
    HostTensor scores = HostTensor.vector(0.5f, 0.9f, -0.5f, -0.5f);
    HostTensor limit = HostTensor.scalar(9);
    HostTensor half = HostTensor.scalar(0.5f);
    assertThat(Ops.one("NonMaxSuppressionV2", boxes, scores, limit, half).toInts())
        .containsExactly(1, 2, 3);
    HostTensor[] soft =
        Ops.run(
            "NonMaxSuppressionV5",
            Attributes.NONE,
            boxes,
            scores,
            limit,
            half,
            HostTensor.scalar(0f),
            half);
    double iou = 0.9 / 1.1;
    Ops.assertClose(soft[1], floats(Shape.of(2), 0.9, 0.5 * Math.exp(-iou * iou)), 1e-6);
  }
}
