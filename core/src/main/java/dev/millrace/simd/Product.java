package dev.millrace.simd;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A batch of float32 matrix products, {@code C = A * B}.
 *
 * <p>Each sum is taken in the order of its terms, so the result does not depend on how the work is
 * cut into blocks or shared among threads.
 */
public final class Product implements Contraction {
  private static final DenseLoops LOOPS = DenseLoops.BEST;
  private static final int MAX_DEPTH = 1024;

  /** The heights of all micro-kernels divide this. */
  private static final int ROW_UNIT = 40;

  /** This many floats of each operand stay in the second-level cache. */
  private static final int CACHED = 1 << 16;

  /** A block that packs B for itself has this many rows, to make that worth while. */
  private static final int UNPACKED_ROWS = 8 * ROW_UNIT;

  private static final int MAX_SCRATCH = 1 << 22;

  private final Matrices a;
  private final Matrices b;
  private final Matrices c;
  private final Axis biasStarts;
  private final PanelLayout layout;
  private final int batch;
  private final int m;
  private final int k;
  private final int n;
  private final int blockDepth;

  /**
   * Whether blocks of A are copied, because a micro-kernel cannot or should not read it in place.
   */
  private final boolean gathers;

  private final boolean gathersTransposed;

  /** Whether B is best read once, in place, because there is a single row to use it on. */
  private final boolean streams;

  /** Whether the matrices of A share their rows, so that a block of all is best done in one go. */
  private final boolean interleaved;

  /** C's rows must be even and its columns contiguous. */
  public Product(Matrices a, Matrices b, Matrices c) {
    this(a, b, c, Axis.of(c.batch().size(), 0));
  }

  /** A product in which each matrix of the batch starts at its own place in the bias. */
  Product(Matrices a, Matrices b, Matrices c, Axis biasStarts) {
    if (!c.rows().isEven() || !c.columns().isContiguous()) {
      throw new IllegalArgumentException("The result of a product must be row-major.");
    }
    this.a = a;
    this.b = b;
    this.c = c;
    this.biasStarts = biasStarts;
    batch = c.batch().size();
    m = c.rows().size();
    k = a.columns().size();
    n = c.columns().size();
    layout = new PanelLayout(b);
    // Each step of a transposed A is a cache line of its own.
    int deepest = a.columns().run() == 1 ? MAX_DEPTH / 4 : MAX_DEPTH;
    blockDepth = k == 0 ? 1 : Math.ceilDiv(k, Math.ceilDiv(k, deepest));
    boolean farApart = a.columns().stride() >= 512 && n >= 256;
    gathers = !a.rows().isEven() || !a.columns().isEven() || farApart;
    gathersTransposed = a.rows().run() > 1 && a.columns().run() == 1;
    streams =
        m == 1
            && n >= Tiling.LANES
            && a.columns().isContiguous()
            && b.rows().isEven()
            && b.columns().isContiguous();
    interleaved = a.batch().stride() < a.rows().stride() && (long) batch * k * n <= CACHED;
  }

  /** The product of two row-major matrices. */
  public static Product dense(int m, int k, int n) {
    return new Product(Matrices.dense(m, k), Matrices.dense(k, n), Matrices.dense(m, n));
  }

  @Override
  public Weights pack(Workers workers, float[] weights) {
    WarmUp.postpone();
    float[] packed = new float[layout.size()];
    layout.pack(workers, weights, packed);
    return new Weights(packed, true);
  }

  @Override
  public @Nullable Object packingKey() {
    // A single row gains from packing only what comes from memory, which is best read in order.
    return streams && (long) k * n <= 4 * CACHED
        ? null
        : List.of(b.batch().isBroadcast() ? Axis.SINGLE : b.batch(), b.rows(), b.columns());
  }

  @Override
  public void run(Workers workers, float[] left, Weights right, float[] result, Epilogue epilogue) {
    run(workers, left, 0, right, result, epilogue);
  }

  void run(
      Workers workers,
      float[] left,
      int leftOffset,
      Weights right,
      float[] result,
      Epilogue epilogue) {
    if (batch == 0 || m == 0 || n == 0) {
      return;
    }
    long size = (long) k * n;
    boolean reused = batch > 1 || (m > 2 * ROW_UNIT && (size <= CACHED || m > UNPACKED_ROWS));
    if (right.packed || streams || !reused || size > MAX_SCRATCH || layout.matrices() > 1) {
      new Job(workers.threads(), left, leftOffset, right, result, epilogue).run(workers);
      return;
    }
    float[] packed = packToScratch(workers, right.values);
    new Job(workers.threads(), left, leftOffset, new Weights(packed, true), result, epilogue)
        .run(workers);
    Scratch.give(packed);
  }

  /**
   * As many rows as stay cached while all of B goes by; fewer if that keeps a copy nearer still.
   */
  private int packedRows() {
    return gathers && (long) k * n <= CACHED
        ? ROW_UNIT
        : Math.clamp(CACHED / blockDepth, ROW_UNIT, 5 * ROW_UNIT);
  }

  /** Packs for one use; the caller gives the array back to {@link Scratch}. */
  float[] packToScratch(Workers workers, float[] weights) {
    float[] packed = Scratch.take(layout.size());
    layout.pack(workers, weights, packed);
    return packed;
  }

  /** One run, cut into blocks of rows by groups of panels. */
  private final class Job {
    private final float[] left;
    private final int leftOffset;
    private final Weights right;
    private final float[] result;
    private final Epilogue epilogue;
    private final int blockRows;
    private final int rowBlocks;
    private final int groups;

    Job(
        int threads,
        float[] left,
        int leftOffset,
        Weights right,
        float[] result,
        Epilogue epilogue) {
      this.left = left;
      this.leftOffset = leftOffset;
      this.right = right;
      this.result = result;
      this.epilogue = epilogue;
      int blocks = Math.ceilDiv(m, right.packed ? packedRows() : UNPACKED_ROWS);
      int shares =
          threads == 1 || (long) batch * blocks >= 4L * threads
              ? 1
              : Math.ceilDiv(2 * threads, batch);
      // Threads that share out rows each read all of B, but keep to their own parts of A and C.
      boolean byColumns = (long) k * n > (long) m * (k + n) && layout.panels() >= threads;
      if (!byColumns && shares > 1) {
        int unit = right.packed ? shares : Math.min(shares, threads);
        blocks = Math.ceilDiv(blocks, unit) * unit;
      }
      int rows = Math.ceilDiv(m, blocks);
      int height = shares > 1 ? Tiling.height(layout.width(layout.panels() - 1)) : ROW_UNIT / 2;
      blockRows = Math.min(m, Math.ceilDiv(rows, height) * height);
      groups = Math.min(layout.panels(), columnGroups(byColumns ? shares : 1, threads));
      rowBlocks = Math.ceilDiv(m, blockRows);
    }

    /**
     * Each group copies A again, if it is copied; a block that is passed over twice stays small.
     */
    private int columnGroups(int shares, int threads) {
      if (gathers) {
        return Math.min(shares, threads);
      }
      boolean twice = epilogue.residual() != null || epilogue.activation() != null;
      return shares
          * (twice ? (int) Math.ceilDiv((long) blockRows * n, (long) shares * CACHED) : 1);
    }

    void run(Workers workers) {
      long cost = Math.max(blockRows, 8L) * (k + 8) * n / groups / 4;
      workers.forRanges(batch * rowBlocks * groups, cost, this::runBlocks);
    }

    private void runBlocks(int from, int to) {
      Panel panel = new Panel();
      float[] gathered =
          gathers ? Scratch.take(gatherStride(blockRows) * gatherStride(blockDepth)) : Scratch.NONE;
      float[] packed =
          right.packed || streams
              ? Scratch.NONE
              : Scratch.take(blockDepth * Math.min(Tiling.WIDEST_PANEL, Tiling.padded(n)));
      for (int item = from; item < to; item++) {
        int group = item % groups;
        int block = item / groups;
        int row = (interleaved ? block / batch : block % rowBlocks) * blockRows;
        int matrix = interleaved ? block % batch : block / rowBlocks;
        int first = (int) ((long) layout.panels() * group / groups);
        int end = (int) (layout.panels() * (group + 1L) / groups);
        panel.rows = Math.min(blockRows, m - row);
        int at = c.batch().offset(matrix) + c.rows().offset(row);
        int column = layout.start(first);
        int width = layout.start(end) - column;
        if (k == 0 || (streams && !right.packed)) {
          streamBlock(matrix, panel.rows, at, column, width);
        } else {
          if (epilogue.residual() != null) {
            startRows(matrix, panel.rows, at, column, width);
          }
          multiplyBlock(panel, matrix, row, at, first, end, gathered, packed);
        }
        activate(panel.rows, at + column, width);
      }
      Scratch.give(gathered);
      Scratch.give(packed);
    }

    private void multiplyBlock(
        Panel panel,
        int matrix,
        int row,
        int at,
        int first,
        int end,
        float[] gathered,
        float[] packed) {
      float[] bias = epilogue.biasOrZeros(n);
      int biasOffset = biasOffset(matrix);
      for (int done = 0; done < k; done += blockDepth) {
        panel.depth = Math.min(blockDepth, k - done);
        boolean last = done + panel.depth == k;
        panel.low = last ? epilogue.low() : Float.NEGATIVE_INFINITY;
        panel.high = last ? epilogue.high() : Float.POSITIVE_INFINITY;
        selectLeft(panel, leftOffset + a.batch().offset(matrix), row, done, gathered);
        for (int p = first; p < end; p++) {
          panel.width = layout.width(p);
          if (right.packed) {
            panel.right(right.values, layout.offset(matrix, p, done));
          } else {
            layout.packRows(right.values, matrix, p, done, panel.depth, packed, 0);
            panel.right(packed, 0);
          }
          panel.result(result, at + layout.start(p), c.rows().stride());
          if (done == 0 && epilogue.residual() == null) {
            panel.start(bias, biasOffset + layout.start(p), 0);
          } else {
            panel.start(result, panel.cOffset, panel.cStride);
          }
          if (n < Tiling.LANES) {
            multiplyNarrow(panel);
          } else {
            LOOPS.multiply(panel);
          }
        }
      }
    }

    private void selectLeft(Panel panel, int base, int row, int column, float[] gathered) {
      if (!gathers) {
        int offset = base + a.rows().offset(row) + a.columns().offset(column);
        panel.left(left, offset, a.rows().stride(), a.columns().stride());
      } else if (gathersTransposed) {
        int stride = gatherStride(panel.rows);
        a.transposed().copy(left, base, column, panel.depth, row, panel.rows, gathered, 0, stride);
        panel.left(gathered, 0, 1, stride);
      } else {
        int stride = gatherStride(panel.depth);
        a.copy(left, base, row, panel.rows, column, panel.depth, gathered, 0, stride);
        panel.left(gathered, 0, stride, 1);
      }
    }

    /** Does a block of one row, or one with nothing to sum, without a micro-kernel. */
    private void streamBlock(int matrix, int rows, int at, int column, int width) {
      startRows(matrix, rows, at, column, width);
      int ao = leftOffset + a.batch().offset(matrix) + a.rows().offset(0) + a.columns().offset(0);
      int bo = b.batch().offset(matrix) + b.columns().offset(column);
      // A few rows at a time, if they come from memory: prefetchers follow only so many streams.
      int step = (long) k * n <= CACHED ? k : 8;
      for (int p = 0; p < k; p += step) {
        LOOPS.addRows(
            Math.min(step, k - p),
            left,
            ao + p,
            right.values,
            bo + b.rows().offset(p),
            b.rows().stride(),
            result,
            at + column,
            width);
      }
      for (int i = 0; i < rows; i++) {
        int line = at + i * c.rows().stride() + column;
        LOOPS.add(
            result,
            line,
            Scratch.zeros(width),
            0,
            result,
            line,
            width,
            epilogue.low(),
            epilogue.high());
      }
    }

    /** Sets a block of the result to the bias plus the residual. */
    private void startRows(int matrix, int rows, int at, int column, int width) {
      float[] bias = epilogue.biasOrZeros(n);
      int biasOffset = biasOffset(matrix) + column;
      float[] residual = epilogue.residual();
      for (int i = 0; i < rows; i++) {
        int line = at + i * c.rows().stride() + column;
        if (residual == null) {
          System.arraycopy(bias, biasOffset, result, line, width);
        } else {
          LOOPS.add(
              residual,
              line,
              bias,
              biasOffset,
              result,
              line,
              width,
              Float.NEGATIVE_INFINITY,
              Float.POSITIVE_INFINITY);
        }
      }
    }

    private int biasOffset(int matrix) {
      return epilogue.bias() == null ? 0 : biasStarts.offset(matrix);
    }

    private void activate(int rows, int at, int width) {
      if (width == c.rows().stride()) {
        epilogue.activate(result, at, at + rows * width);
      } else {
        for (int i = 0, line = at;
            i < rows && epilogue.activation() != null;
            i++, line += c.rows().stride()) {
          epilogue.activate(result, line, line + width);
        }
      }
    }
  }

  /** Leaves room to copy whole vectors, and is odd in cache lines so that rows share no set. */
  private static int gatherStride(int count) {
    return ((Math.ceilDiv(count, 16) + 1) | 1) * 16;
  }

  /** Runs a panel that is narrower than a vector on a widened copy of its block of C. */
  private static void multiplyNarrow(Panel panel) {
    int lanes = Tiling.LANES;
    int width = panel.width;
    float[] c = panel.c;
    int at = panel.cOffset;
    int stride = panel.cStride;
    float[] wide = Scratch.take((panel.rows + 1) * lanes);
    int startRows = panel.initStride == 0 ? 1 : panel.rows;
    int start = panel.initStride == 0 ? panel.rows * lanes : 0;
    for (int i = 0; i < startRows; i++) {
      System.arraycopy(
          panel.init, panel.initOffset + i * panel.initStride, wide, start + i * lanes, width);
    }
    panel.width = lanes;
    panel.start(wide, start, panel.initStride == 0 ? 0 : lanes);
    panel.result(wide, 0, lanes);
    LOOPS.multiply(panel);
    for (int i = 0; i < panel.rows; i++) {
      System.arraycopy(wide, i * lanes, c, at + i * stride, width);
    }
    Scratch.give(wide);
  }
}
