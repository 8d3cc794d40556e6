package dev.millrace.benchmarks.gpu;

import static dev.millrace.Padding.SAME;

import dev.millrace.Operand;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.nn.Initializer;
import dev.millrace.nn.Layer;
import dev.millrace.nn.Layers;
import dev.millrace.nn.Optimizer;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * A residual network of bottleneck blocks, with the stride in their 3x3 convolution as in
 * torchvision.
 *
 * @param side the height and the width of an image
 * @param width the channels of the first convolution
 * @param stages how many blocks there are at each resolution
 */
record ResNet(int side, int width, List<Integer> stages) implements Network {
  static final ResNet FULL = new ResNet(224, 64, List.of(3, 4, 6, 3));
  static final ResNet SMALL = new ResNet(64, 8, List.of(2, 1));

  /**
   * The first scale of each block's last normalisation. At 1, rounding errors grow so fast in
   * training that two correct devices disagree after a few steps.
   */
  private static final double BRANCH_SCALE = 0.2;

  private record Block(Layer branch, Layer shortcut) implements Layer {
    @Override
    public Tensor call(Operand input, boolean training) {
      return branch.call(input, training).add(shortcut.call(input, training)).relu();
    }

    @Override
    public Map<String, ?> children() {
      return Map.of("branch", branch, "shortcut", shortcut);
    }
  }

  @Override
  public TensorSpec input() {
    return TensorSpec.of("images", DType.FLOAT32, -1, side, side, 3);
  }

  @Override
  public Layer layers() {
    Layers nn = Layers.seeded(1);
    List<Layer> layers = new ArrayList<>();
    layers.add(nn.sequence(convolution(nn, width, 7, 2), norm(nn)).then(Tensor::relu));
    layers.add(nn.maxPool2d(3, 2, SAME));
    for (int stage = 0; stage < stages.size(); stage++) {
      for (int i = 0; i < stages.get(stage); i++) {
        layers.add(block(nn, width << stage, i == 0 && stage > 0 ? 2 : 1, i == 0));
      }
    }
    layers.add(nn.globalAvgPool());
    layers.add(nn.dense(CLASSES));
    return nn.sequence(layers);
  }

  private static Layer block(Layers nn, int inner, int stride, boolean projects) {
    int outer = 4 * inner;
    Layer last = norm(nn);
    last.build(TensorSpec.of("x", DType.FLOAT32, -1, outer));
    last.variables()
        .forEach((name, variable) -> {
          if (name.equals("gamma")) {
            variable.assign(variable.mul(BRANCH_SCALE));
          }
        });
    return new Block(
        nn.sequence(
            convolution(nn, inner, 1, 1),
            norm(nn).then(Tensor::relu),
            convolution(nn, inner, 3, stride),
            norm(nn).then(Tensor::relu),
            convolution(nn, outer, 1, 1),
            last),
        projects ? nn.sequence(convolution(nn, outer, 1, stride), norm(nn)) : nn.sequence());
  }

  private static Layer convolution(Layers nn, int filters, int size, int stride) {
    return nn.withoutBias().withInitializer(ResNet::heUniform).conv2d(filters, size, stride, SAME);
  }

  /** Devices draw the same uniform numbers, but may differ on which normal ones to truncate. */
  private static Tensor heUniform(Shape filter, Rng rng) {
    long inputs = filter.elementCount() / filter.size(-1);
    return Initializer.uniform(Math.sqrt(6.0 / inputs)).create(filter, rng);
  }

  private static Layer norm(Layers nn) {
    return nn.batchNorm(0.9, 1e-5);
  }

  @Override
  public Optimizer optimizer() {
    return Optimizer.sgd(1e-3, 0.9);
  }

  /** Each image has its own brightness, since pooling makes all plain noise look alike. */
  @Override
  public Tensor draw(int batch, Random random) {
    var pixels = new float[batch * side * side * 3];
    float brightness = 0;
    for (int i = 0; i < pixels.length; i++) {
      if (i % (side * side * 3) == 0) {
        brightness = random.nextFloat(-1, 1);
      }
      pixels[i] = brightness + random.nextFloat(-1, 1);
    }
    return Tf.tensor(Shape.of(batch, side, side, 3), pixels);
  }
}
