package dev.millrace.cpu.convolution;

import static dev.millrace.cpu.product.VectorFloats.L;
import static dev.millrace.cpu.product.VectorFloats.S;

import dev.millrace.cpu.jit.TimedCalls;
import dev.millrace.cpu.loops.Scratch;
import dev.millrace.cpu.product.Matrices;
import dev.millrace.cpu.product.Tiling;
import dev.millrace.ops.ConvolutionShape;
import dev.millrace.threads.Workers;
import java.util.Arrays;
import java.util.function.IntConsumer;
import jdk.incubator.vector.FloatVector;

/**
 * The gradient of a 3x3 depthwise filter, on vectors. Along a line of pixels all nine sums stay in
 * registers and each input is loaded once. {@link RowProducts} gives the same bits, line by line.
 */
final class NineTaps extends TimedCalls {
  static final NineTaps LOOP = new NineTaps();

  /**
   * Some padded input, the output's gradient and the sums so far.
   *
   * @param rowStep the distance in the input between two rows of a window
   * @param width the pixels in a line of the output
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Operands(
      float[] x, float[] dy, float[] sums, int channels, int rowStep, int width) {}

  /** Tells whether a convolution has a vector of channels, and 3x3 windows one pixel apart. */
  static boolean suit(ConvolutionShape shape) {
    return shape.inChannels() >= Tiling.LANES
        && Tiling.LANES > 1
        && shape.isSquare(3)
        && shape.width().stride() == 1
        && shape.width().dilation() == 1;
  }

  /** Overwrites the filter's gradient, given padded input that is laid out as {@code windows}. */
  static void run(
      Workers workers,
      ConvolutionShape shape,
      Matrices windows,
      float[] x,
      float[] dy,
      float[] result) {
    int lanes = Tiling.LANES;
    int channels = shape.inChannels();
    int width = shape.width().output();
    int vectors = Math.ceilDiv(channels, lanes);
    float[] sums = Scratch.take(9 * vectors * lanes);
    Arrays.fill(sums, 0, 9 * vectors * lanes, 0);
    var operands = new Operands(x, dy, sums, channels, windows.columns().offset(3), width);
    // Each thread takes adjacent channels, since neighbouring vectors share lines of the cache.
    int shares = Math.min(vectors, workers.threads());
    workers.forRanges(
        shares,
        3L * shape.outputSize() / shares,
        (from, to) -> {
          for (int pixel = 0; pixel < shape.pixels(); pixel += width) {
            for (int v = vectors * from / shares; v < vectors * to / shares; v++) {
              int channel = Math.min(v * lanes, channels - lanes);
              int xo = windows.rows().offset(pixel) + channel;
              Vectors.add(operands, xo, pixel * channels + channel, 9 * v * lanes);
            }
          }
        });
    for (int i = 0; i < 9 * vectors; i++) {
      int channel = Math.min(i / 9 * lanes, channels - lanes);
      System.arraycopy(sums, i * lanes, result, i % 9 * channels + channel, lanes);
    }
    Scratch.give(sums);
  }

  @Override
  protected IntConsumer script() {
    float[] x = new float[16 * Tiling.LANES];
    var operands = new Operands(x, x, x.clone(), Tiling.LANES, 0, 12);
    return turn -> Vectors.add(operands, 0, 0, turn == 0 ? -1 : 0);
  }

  private static final class Vectors {
    /** Does one vector of channels, whose nine sums are adjacent; nothing if {@code to} is -1. */
    @SuppressWarnings("MultiVariableDeclaration")
    static void add(Operands t, int xo, int dyo, int to) {
      if (to < 0) {
        return;
      }
      float[] x = t.x, dy = t.dy, sums = t.sums;
      int channels = t.channels, down = t.rowStep;
      FloatVector s0 = FloatVector.zero(S);
      FloatVector s1 = s0, s2 = s0, s3 = s0, s4 = s0, s5 = s0, s6 = s0, s7 = s0, s8 = s0;
      FloatVector x0 = FloatVector.fromArray(S, x, xo);
      FloatVector x1 = FloatVector.fromArray(S, x, xo + channels);
      FloatVector x3 = FloatVector.fromArray(S, x, xo + down);
      FloatVector x4 = FloatVector.fromArray(S, x, xo + down + channels);
      FloatVector x6 = FloatVector.fromArray(S, x, xo + 2 * down);
      FloatVector x7 = FloatVector.fromArray(S, x, xo + 2 * down + channels);
      for (int i = 0, at = xo + 2 * channels, width = t.width; i < width; i++, at += channels) {
        FloatVector g = FloatVector.fromArray(S, dy, dyo + i * channels);
        s0 = x0.fma(g, s0);
        s1 = x1.fma(g, s1);
        x0 = x1;
        x1 = FloatVector.fromArray(S, x, at);
        s2 = x1.fma(g, s2);
        s3 = x3.fma(g, s3);
        s4 = x4.fma(g, s4);
        x3 = x4;
        x4 = FloatVector.fromArray(S, x, at + down);
        s5 = x4.fma(g, s5);
        s6 = x6.fma(g, s6);
        s7 = x7.fma(g, s7);
        x6 = x7;
        x7 = FloatVector.fromArray(S, x, at + 2 * down);
        s8 = x7.fma(g, s8);
      }
      FloatVector.fromArray(S, sums, to).add(s0).intoArray(sums, to);
      FloatVector.fromArray(S, sums, to + L).add(s1).intoArray(sums, to + L);
      FloatVector.fromArray(S, sums, to + 2 * L).add(s2).intoArray(sums, to + 2 * L);
      FloatVector.fromArray(S, sums, to + 3 * L).add(s3).intoArray(sums, to + 3 * L);
      FloatVector.fromArray(S, sums, to + 4 * L).add(s4).intoArray(sums, to + 4 * L);
      FloatVector.fromArray(S, sums, to + 5 * L).add(s5).intoArray(sums, to + 5 * L);
      FloatVector.fromArray(S, sums, to + 6 * L).add(s6).intoArray(sums, to + 6 * L);
      FloatVector.fromArray(S, sums, to + 7 * L).add(s7).intoArray(sums, to + 7 * L);
      FloatVector.fromArray(S, sums, to + 8 * L).add(s8).intoArray(sums, to + 8 * L);
    }
  }
}
