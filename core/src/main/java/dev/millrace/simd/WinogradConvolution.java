package dev.millrace.simd;

import java.util.List;

/**
 * A 3x3 convolution by Winograd's F(4x4, 3x3): 36 multiplications for a tile of 16 outputs in place
 * of 144. Its error is about 1e-5 of the largest output, and an infinity or NaN in the input
 * spreads to every tile that reads it.
 */
final class WinogradConvolution implements Contraction {
  private static final int POINTS = WinogradTiles.POINTS;

  /** The point that the output transform adds, unscaled, to all 16 outputs: the bias goes there. */
  private static final int BIAS_POINT = 7;

  private static final DenseLoops LOOPS = DenseLoops.BEST;
  private static final float NO_LOW = Float.NEGATIVE_INFINITY;
  private static final float NO_HIGH = Float.POSITIVE_INFINITY;

  private final ConvolutionShape shape;
  private final Matrices filter;
  private final PanelLayout layout;
  private final int in;
  private final int out;
  private final WinogradTiles tiles;

  /** The transformed input at one point: a row for each tile. */
  private final Matrices points;

  WinogradConvolution(ConvolutionShape shape, Matrices filter) {
    this.shape = shape;
    this.filter = filter;
    layout = new PanelLayout(filter);
    in = shape.inChannels();
    out = shape.outChannels();
    tiles = new WinogradTiles(shape);
    points = Matrices.dense(tiles.count(), in);
  }

  @Override
  public Weights pack(Workers workers, float[] weights) {
    WarmUp.postpone();
    float[] transformed = new float[Math.multiplyExact(POINTS, planeSize())];
    transformFilter(workers, weights, transformed);
    return new Weights(transformed, true);
  }

  @Override
  public Object packingKey() {
    return List.of(WinogradConvolution.class, filter);
  }

  /**
   * Floats in the packed matrix of one point, and a cache line to keep points in different sets.
   */
  private int planeSize() {
    return in * Tiling.padded(out) + 16;
  }

  /** Packs each panel of the nine taps, then mixes them into 36 by a product. */
  private void transformFilter(Workers workers, float[] weights, float[] transformed) {
    workers.forRanges(
        layout.panels(),
        100L * planeSize() / layout.panels(),
        (from, to) -> {
          for (int p = from; p < to; p++) {
            int size = in * Tiling.padded(layout.width(p));
            float[] taps = Scratch.take(9 * size);
            layout.packRows(weights, 0, p, 0, 9 * in, taps, 0);
            Axis points =
                Axis.of(layout.start(p) * in, new int[] {POINTS}, new int[] {planeSize()});
            new Product(
                    Matrices.dense(POINTS, 9),
                    Matrices.dense(9, size),
                    new Matrices(Axis.SINGLE, points, Axis.of(size, 1)))
                .run(
                    Workers.CALLER_ONLY,
                    WinogradTiles.FILTER_TRANSFORM,
                    Weights.of(taps),
                    transformed,
                    Epilogue.NONE);
            Scratch.give(taps);
          }
        });
  }

  @Override
  public void run(
      Workers workers, float[] input, Weights weights, float[] output, Epilogue epilogue) {
    float[] transformed = weights.packed ? weights.values : Scratch.take(POINTS * planeSize());
    if (!weights.packed) {
      transformFilter(workers, weights.values, transformed);
    }
    // Every round reads the whole filter, so a large one wants long rounds that threads share.
    boolean small = in * out <= 64 * 128;
    int most = small ? 28 : 64;
    int rounds = Math.ceilDiv(tiles.count(), most);
    boolean apart = small || rounds >= 2 * workers.threads();
    if (apart) {
      rounds = Math.ceilDiv(rounds, workers.threads()) * workers.threads();
    }
    int length = Math.ceilDiv(Math.ceilDiv(tiles.count(), rounds), 2) * 2;
    Workers outer = apart ? workers : Workers.CALLER_ONLY;
    Workers inner = apart ? Workers.CALLER_ONLY : workers;
    outer.forRanges(
        Math.ceilDiv(tiles.count(), length),
        9L * length * in * out,
        (from, to) -> {
          Round round = new Round(length, input, transformed, output, epilogue);
          for (int i = from; i < to; i++) {
            round.run(inner, i * length, Math.min(length, tiles.count() - i * length));
          }
          round.close();
        });
    if (!weights.packed) {
      Scratch.give(transformed);
    }
  }

  /** Some tiles on their way through the input transform, 36 products and the output transform. */
  private final class Round {
    private final float[] input;
    private final float[] weights;
    private final float[] output;
    private final Epilogue epilogue;
    private final int inPlane;
    private final int outPlane;
    private final float[] spectrum;
    private final float[] products;

    Round(int length, float[] input, float[] weights, float[] output, Epilogue epilogue) {
      this.input = input;
      this.weights = weights;
      this.output = output;
      this.epilogue = epilogue;
      inPlane = length * in + 16;
      outPlane = length * out + 16;
      spectrum = Scratch.take(POINTS * inPlane);
      products = Scratch.take(POINTS * outPlane);
    }

    void run(Workers workers, int first, int count) {
      workers.forRanges(
          count,
          150L * in,
          (from, to) -> tiles.transformInput(input, first, from, to, spectrum, inPlane));
      workers.forRanges(
          POINTS, (long) count * in * out / 4, (from, to) -> multiply(count, from, to));
      workers.forRanges(count, 150L * out, (from, to) -> store(first, from, to));
    }

    void close() {
      Scratch.give(spectrum);
      Scratch.give(products);
    }

    private void multiply(int count, int from, int to) {
      Panel panel = new Panel();
      panel.rows = count;
      panel.depth = in;
      for (int point = from; point < to; point++) {
        float[] start = point == BIAS_POINT ? epilogue.biasOrZeros(out) : Scratch.zeros(out);
        panel.left(spectrum, point * inPlane, points, 0, 0);
        for (int p = 0; p < layout.panels(); p++) {
          int column = layout.start(p);
          panel.width = layout.width(p);
          panel.right(weights, point * planeSize() + column * in);
          panel.start(start, column, 0);
          panel.result(products, point * outPlane + column, out);
          LOOPS.multiply(panel);
        }
      }
    }

    private void store(int first, int from, int to) {
      int height = shape.height().output();
      int width = shape.width().output();
      int line = 4 * out;
      int whole = 6 * line;
      float[] residual = epilogue.residual();
      float[] work = Scratch.take(whole + 4 * line);
      for (int slot = from; slot < to; slot++) {
        int tile = first + slot;
        int top = tiles.top(tile);
        int left = tiles.left(tile);
        int corner = ((tiles.image(tile) * height + top) * width + left) * out;
        int rows = Math.min(4, height - top);
        int count = Math.min(4, width - left) * out;
        for (int r = 0; r < 6; r++) {
          LOOPS.winogradOutput(
              products,
              r * 6 * outPlane + slot * out,
              outPlane,
              work,
              r * line,
              out,
              out,
              NO_LOW,
              NO_HIGH);
        }
        boolean direct = rows == 4 && residual == null;
        if (direct) {
          LOOPS.winogradOutput(
              work, 0, line, output, corner, width * out, count, epilogue.low(), epilogue.high());
        } else {
          LOOPS.winogradOutput(work, 0, line, work, whole, line, count, NO_LOW, NO_HIGH);
        }
        for (int r = 0, at = corner; r < rows; r++, at += width * out) {
          if (!direct) {
            float[] other = residual == null ? Scratch.zeros(count) : residual;
            LOOPS.add(
                work,
                whole + r * line,
                other,
                residual == null ? 0 : at,
                output,
                at,
                count,
                epilogue.low(),
                epilogue.high());
          }
          epilogue.activate(output, at, at + count);
        }
      }
      Scratch.give(work);
    }
  }
}
