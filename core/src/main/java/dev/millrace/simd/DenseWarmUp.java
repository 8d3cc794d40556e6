package dev.millrace.simd;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * Gets each vector loop of products and convolutions compiled before real data meets it.
 *
 * <p>Until C2 has compiled it, Vector API code is far slower than plain Java, and compiling costs
 * more than a small job does in all. So plain loops do the first work. After that each loop in use
 * is rehearsed on tiny operands, between real calls, and takes over once it is quick. Both forms
 * give the same bits, so timing never shows in a result.
 */
public final class DenseWarmUp {
  static final List<DenseWarmUp> ALL = new ArrayList<>();

  private static final DenseWarmUp[] TILES = {
    new DenseWarmUp(Kind.TILE, 1), new DenseWarmUp(Kind.TILE, 2), new DenseWarmUp(Kind.TILE, 4),
    new DenseWarmUp(Kind.STRIDED_TILE, 1), new DenseWarmUp(Kind.STRIDED_TILE, 2),
        new DenseWarmUp(Kind.STRIDED_TILE, 4)
  };
  static final DenseWarmUp ADD_ROWS = new DenseWarmUp(Kind.ADD_ROWS, 0);
  static final DenseWarmUp COPY_ROWS = new DenseWarmUp(Kind.COPY_ROWS, 0);
  static final DenseWarmUp ADD = new DenseWarmUp(Kind.ADD, 0);
  static final DenseWarmUp WINOGRAD_INPUT = new DenseWarmUp(Kind.WINOGRAD_INPUT, 0);
  static final DenseWarmUp WINOGRAD_OUTPUT = new DenseWarmUp(Kind.WINOGRAD_OUTPUT, 0);
  static final DenseWarmUp WINOGRAD_GRADIENT = new DenseWarmUp(Kind.WINOGRAD_GRADIENT, 0);
  static final DenseWarmUp SLIDE_3 = new DenseWarmUp(Kind.SLIDE, 3);
  static final DenseWarmUp SLIDE_5 = new DenseWarmUp(Kind.SLIDE, 5);
  static final DenseWarmUp SUM_PRODUCTS = new DenseWarmUp(Kind.SUM_PRODUCTS, 0);

  /** Work is counted in roughly the nanoseconds that it takes a plain loop. */
  private static final long WORK_BEFORE_REHEARSALS = 100_000_000;

  private static final long WORK_OF_A_CALL = 20;
  private static final long LONGEST_REHEARSAL_NANOS = 20_000_000;
  private static final long SHORTEST_PAUSE_NANOS = 3_000_000;

  /** A loop that is still slow after this much rehearsal is as quick as it will get. */
  private static final long PATIENCE_NANOS = 4_000_000_000L;

  /** A rehearsed call takes a fraction of this once compiled, and several times this before. */
  private static final long QUICK_CALL_NANOS = 400;

  private static final int CALLS_PER_TIMING = 8;

  /** Updated without a lock: a lost update only delays the first rehearsal. */
  private static long plainWork;

  private enum Kind {
    TILE,
    STRIDED_TILE,
    ADD_ROWS,
    COPY_ROWS,
    ADD,
    WINOGRAD_INPUT,
    WINOGRAD_OUTPUT,
    WINOGRAD_GRADIENT,
    SLIDE,
    SUM_PRODUCTS
  }

  /** Loads the Vector API on first use. */
  private static final class Vectors {
    static final DenseLoops LOOPS = VectorDenseLoops.create();
  }

  private final Kind kind;
  private final int size;
  private final AtomicBoolean rehearsing = new AtomicBoolean();
  private volatile boolean hot;
  private volatile boolean used;
  private volatile long lastRehearsal = System.nanoTime();
  private long rehearsedNanos;

  private DenseWarmUp(Kind kind, int size) {
    this.kind = kind;
    this.size = size;
    ALL.add(this);
  }

  /** Waits until every loop that has been used so far runs at full speed. */
  public static void finish() {
    for (DenseWarmUp loop : ALL) {
      while (loop.used && !loop.hot) {
        loop.rehearse(LONGEST_REHEARSAL_NANOS / 4);
        LockSupport.parkNanos(SHORTEST_PAUSE_NANOS);
      }
    }
  }

  static DenseWarmUp ofTile(Panel panel) {
    int width = panel.width > 2 * Tiling.LANES ? 2 : panel.width > Tiling.LANES ? 1 : 0;
    return TILES[width + (panel.aDepthStride == 1 ? 0 : 3)];
  }

  /** Returns the loops that should do a call of this much work. */
  DenseLoops loops(long work) {
    return hot ? Vectors.LOOPS : whileCold(work);
  }

  private DenseLoops whileCold(long work) {
    if (!used) {
      used = true;
    }
    if (plainWork < WORK_BEFORE_REHEARSALS) {
      plainWork += work + WORK_OF_A_CALL;
    } else {
      long pause = System.nanoTime() - lastRehearsal;
      if (pause >= SHORTEST_PAUSE_NANOS) {
        rehearse(Math.min(pause / 2, LONGEST_REHEARSAL_NANOS));
      }
    }
    return DenseLoops.PLAIN;
  }

  private void rehearse(long nanos) {
    if (!rehearsing.compareAndSet(false, true)) {
      return;
    }
    try {
      var script = new Script();
      long start = System.nanoTime();
      long now = start;
      while (!hot && now - start < nanos) {
        long before = now;
        for (int i = 0; i < CALLS_PER_TIMING; i++) {
          script.play(Vectors.LOOPS, i);
        }
        now = System.nanoTime();
        rehearsedNanos += now - before;
        hot = now - before < CALLS_PER_TIMING * QUICK_CALL_NANOS || rehearsedNanos > PATIENCE_NANOS;
      }
      lastRehearsal = now;
    } finally {
      rehearsing.set(false);
    }
  }

  /** Calls of a few hundred vector operations, which between them take every branch. */
  private final class Script {
    private static final int L = Tiling.LANES;
    private static final int STEPS = 12;

    private final float[] x = new float[5 * STEPS * L];
    private final float[] y = new float[x.length];
    private final RowProducts sums = new RowProducts(x, new int[STEPS], L, x, y, 2 * L, 3);
    private final Axis[] rows = {Axis.of(60, L), Axis.of(new int[] {2, 30}, new int[] {L, 1})};
    private final Panel panel = new Panel();
    private final Window window = new Window(8, Math.max(size, 1), 1, 1, size / 2, 8);
    private final DepthwiseRow row =
        new DepthwiseRow(
            new ConvolutionShape(1, Window.ABSENT, window, window, L, L, L), x, y, Epilogue.NONE);

    Script() {
      Arrays.fill(row.rows, x);
      panel.width = size * L;
      panel.rows = Tiling.height(panel.width);
      panel.depth = STEPS;
      panel.left(x, 0, 1, kind == Kind.TILE ? 1 : 2);
      panel.right(x, 0);
      panel.start(x, 0, 0);
      panel.result(y, 0, 0);
    }

    void play(DenseLoops loops, int turn) {
      switch (kind) {
        case TILE, STRIDED_TILE -> loops.multiply(panel);
        case ADD_ROWS -> loops.addRows(STEPS, x, 0, x, 0, L, y, 0, (turn + 1) * L);
        case COPY_ROWS ->
            loops.copyRows(
                x, turn / 7, rows[turn % 3 == 2 ? 1 : 0], 0, 60, 1 + turn % 3 / 2 * L, y, 0, 1);
        case ADD -> loops.add(x, 0, x, 0, y, 0, 32 * L + turn, 0, 1);
        case WINOGRAD_INPUT -> loops.winogradInput(x, 0, L, y, 0, L, 2 * turn * L);
        case WINOGRAD_OUTPUT -> loops.winogradOutput(x, 0, L, y, 0, L, (turn + 1) * L, 0, 1);
        case WINOGRAD_GRADIENT -> loops.winogradGradient(x, 0, L, y, 0, L, 8 * L);
        case SLIDE -> loops.slide(row);
        case SUM_PRODUCTS -> loops.sumProducts(sums);
      }
    }
  }
}
