package dev.millrace.kernel.nn;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cpu.loops.ColumnLoop;
import dev.millrace.cpu.loops.Loop;
import dev.millrace.cpu.loops.Loops;
import dev.millrace.cpu.loops.RowLoop;
import dev.millrace.cpu.loops.RowSet;
import dev.millrace.cpu.loops.Scratch;
import dev.millrace.expr.Elementary;
import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.expr.RowFormula;
import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.types.DType;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Divides each value by a power of the sum of squares of the channels around it. */
final class LocalResponseNorm {
  /** About this many values are worked on at a time, so that they stay in the nearest cache. */
  private static final int BLOCK = 2048;

  private final int radius;

  /** Alpha, the bias, {@code -beta} and {@code -2 * alpha * beta}, as operands of loops. */
  private final float[] constants;

  private final RowLoop product = RowLoop.of(rows("Product", 2, input(0).mul(input(1))));
  private final ColumnLoop sum = ColumnLoop.of(rows("WindowSum", 1, input(0).rowSum()));
  private final Loop norm = loop("Norm", 3, input(0).mul(input(1)).add(input(2)));
  private final Loop damping;

  /** From y, dy and the norm, what a channel's gradient gives to those around it, unscaled. */
  private final RowLoop coupling =
      RowLoop.of(rows("Coupling", 3, input(0).mul(input(1)).div(input(2))));

  private final Loop scale = loop("Scale", 2, input(0).mul(input(1)));
  private final RowLoop twoProducts =
      RowLoop.of(rows("TwoProducts", 4, input(0).mul(input(1)).add(input(2).mul(input(3)))));

  /** Does a block of pixels, whose first value has this index. */
  private interface Step {
    void run(Block block, int at);
  }

  static void register(Kernels kernels) {
    kernels.add(
        "LRN",
        shapes -> shapes.setOutput(0, shapes.input(0, 4)),
        setup -> new LocalResponseNorm(setup.attrs())::forward);
    kernels.add(
        "LRNGrad",
        shapes ->
            shapes.setOutput(0, shapes.input(0, 4).merge(shapes.input(1)).merge(shapes.input(2))),
        setup -> new LocalResponseNorm(setup.attrs())::backward);
  }

  private LocalResponseNorm(Attributes attrs) {
    radius = attrs.getInt("depth_radius");
    require(radius >= 0, "'depth_radius' is %d, but must not be negative.", radius);
    float alpha = attrs.getFloat("alpha");
    float beta = attrs.getFloat("beta");
    constants = new float[] {alpha, attrs.getFloat("bias"), -beta, -2 * alpha * beta};
    // Square roots are much quicker than a power, for the usual exponents.
    Expr root = input(0).sqrt().reciprocal();
    if (beta == 0.5) {
      damping = loop("Half", 2, root);
    } else if (beta == 0.75) {
      damping = loop("ThreeQuarters", 2, root.mul(root.sqrt()));
    } else {
      damping = loop("Power", 2, Elementary.pow(input(0), input(1)));
    }
  }

  private static Expr input(int index) {
    return Expr.input(index, DType.FLOAT32);
  }

  private static Formula formula(String name, int inputs, Expr result) {
    return Formula.of("Lrn" + name, Collections.nCopies(inputs, DType.FLOAT32), List.of(result));
  }

  private static RowFormula rows(String name, int inputs, Expr result) {
    return new RowFormula(formula(name, inputs, result), 0, 0);
  }

  /** Returns a loop in which each input but the first is a single value. */
  private static Loop loop(String name, int inputs, Expr result) {
    return Loops.of(formula(name, inputs, result)).get((1 << inputs) - 2);
  }

  private void forward(KernelCall call) {
    var data = new ChannelsLast(call, false);
    float[] x = data.input(0).floats();
    data.output(y ->
        forEachBlock(
            call,
            y,
            (block, at) -> {
              block.findNorms(x, at);
              block.dampNorms();
              block.run(product, at, x, block.norms, y.floats());
            }));
  }

  private void backward(KernelCall call) {
    var data = new ChannelsLast(call, false);
    float[] dy = data.input(0).floats();
    float[] x = data.input(1).floats();
    float[] y = data.input(2).floats();
    data.output(dx ->
        forEachBlock(
            call,
            dx,
            (block, at) -> {
              block.findNorms(x, at);
              block.run(coupling, at, y, dy, block.norms, block.terms);
              block.sumWindows(block.sums);
              scale.run(
                  block.sums, block.reach, constants, 3, block.sums, block.reach, block.span());
              block.dampNorms();
              block.run(twoProducts, at, block.sums, x, block.norms, dy, dx.floats());
            }));
  }

  private void forEachBlock(KernelCall call, HostTensor image, Step step) {
    int channels = image.dim(3);
    int reach = Math.min(radius, channels - 1);
    call.workers()
        .forRanges(
            image.size() / channels,
            (channels + 16L) * (reach + 4) / 4,
            (from, to) -> {
              var block = new Block(channels, reach, to - from);
              for (int pixel = from; pixel < to; pixel += block.pixels) {
                block.pixels = Math.min(block.pixels, to - pixel);
                step.run(block, pixel * channels);
              }
              block.release();
            });
  }

  /**
   * Working arrays for some pixels. In them each pixel has a gap of {@link #reach} on either side,
   * so one loop sums the windows of all pixels, and no window reads another pixel.
   */
  private final class Block {
    final int channels;
    final int reach;
    final int stride;
    int pixels;

    /** What is summed. Its gaps hold zeros. */
    final float[] terms;

    final float[] norms;
    final float[] sums;
    private final RowSet window;

    Block(int channels, int reach, int mostPixels) {
      this.channels = channels;
      this.reach = reach;
      stride = Math.addExact(channels, reach);
      pixels = Math.clamp(BLOCK / stride, 1, mostPixels);
      int size = Math.addExact(pixels * stride, reach);
      terms = Scratch.take(size);
      norms = Scratch.take(size);
      sums = Scratch.take(size);
      Arrays.fill(terms, 0, size, 0);
      window = new RowSet(2 * reach + 1);
      window.add(0, 1, 2 * reach + 1);
    }

    /** Returns the distance from the first pixel's start to the last one's end. */
    int span() {
      return pixels * stride - reach;
    }

    void findNorms(float[] x, int at) {
      run(product, at, x, x, terms);
      sumWindows(norms);
      norm.run(norms, reach, constants, 0, constants, 1, norms, reach, span());
    }

    void dampNorms() {
      damping.run(norms, reach, constants, 2, norms, reach, span());
    }

    void sumWindows(float[] into) {
      sum.run(new Object[] {terms, into}, window, reach, reach, span());
    }

    /** Runs a loop on each pixel of some working arrays, and of tensors from {@code at} on. */
    @SuppressWarnings("ReferenceEquality") // A working array is known by its identity.
    void run(RowLoop loop, int at, Object... arrays) {
      int[] offsets = new int[arrays.length];
      int[] steps = new int[arrays.length];
      for (int i = 0; i < arrays.length; i++) {
        boolean hasGaps = arrays[i] == terms || arrays[i] == norms || arrays[i] == sums;
        offsets[i] = hasGaps ? reach : at;
        steps[i] = hasGaps ? stride : channels;
      }
      loop.run(arrays, offsets, steps, pixels, channels);
    }

    void release() {
      Scratch.give(terms);
      Scratch.give(norms);
      Scratch.give(sums);
    }
  }
}
