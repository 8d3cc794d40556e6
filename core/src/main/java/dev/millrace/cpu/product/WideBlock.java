package dev.millrace.cpu.product;

import static dev.millrace.cpu.product.WideTile.DEPTH;
import static dev.millrace.cpu.product.WideTile.STRIDE;

import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Computes blocks of a {@link WideProducts} on one thread, in working arrays of its own. */
final class WideBlock implements AutoCloseable {
  /** With {@link WideTile#DEPTH} rows of this many columns, B stays in the second-level cache. */
  static final int COLUMNS = 512;

  /** The rows of A that are packed at a time. The height of every tile divides it. */
  static final int ROWS = 24;

  /** Plain loops copy B again for each band of rows, and so take more. */
  private static final int PLAIN_ROWS = 64;

  /** The rows of B that a plain loop adds at a time. */
  private static final int TERMS = 4;

  /** Idle blocks, which the collector may take. */
  static final class Pool {
    private final Queue<WeakReference<WideBlock>> idle = new ConcurrentLinkedQueue<>();
  }

  private final ElementLoops loops;
  private final WeakReference<WideBlock> reference = new WeakReference<>(this);
  private final WideTile.Operands operands = new WideTile.Operands();
  private final Object zeros;

  /** Stands in for a tile that reaches past the result. */
  private final Object edge;

  private int packedCapacity;
  private Object[] sums = {};
  private Object[] terms = {};

  // The block being worked on: where its matrices start, and its columns and terms.
  private int aBase;
  private int bBase;
  private int cBase;
  private int column;
  private int width;
  private int term;
  private int depth;

  private WideBlock(ElementLoops loops) {
    this.loops = loops;
    zeros = loops.allocate(COLUMNS);
    edge = loops.allocate(ROWS * loops.lanes);
    operands.a = loops.allocate(PLAIN_ROWS * STRIDE);
  }

  /** Returns a block that is the caller's until it closes it. */
  static WideBlock take(ElementLoops loops) {
    for (var idle = loops.blocks.idle.poll(); idle != null; idle = loops.blocks.idle.poll()) {
      WideBlock block = idle.get();
      if (block != null) {
        return block;
      }
    }
    return new WideBlock(loops);
  }

  @Override
  public void close() {
    // An idle block must not keep a result alive.
    operands.start(zeros, 0, 0);
    operands.result(edge, 0, 0);
    loops.blocks.idle.add(reference);
  }

  /** Computes some rows of one matrix, in up to {@link #COLUMNS} columns. */
  void multiply(WideProducts job, int matrix, int fromRow, int toRow, int column, int width) {
    this.column = column;
    this.width = width;
    aBase = job.a.batch().offset(matrix);
    bBase = job.b.batch().offset(matrix);
    cBase = job.c.batch().offset(matrix) + job.c.columns().offset(column);
    WideTile tile = loops.tile(width);
    // A single row would use each packed value only once.
    boolean streams = toRow - fromRow == 1 && job.b.columns().isContiguous();
    int all = job.a.columns().size();
    int step = PlainRows.share(all, DEPTH);
    for (term = 0; term < all; term += step) {
      depth = Math.min(step, all - term);
      boolean usesVectors =
          !streams && tile.usesVectors((long) (toRow - fromRow) * depth * width / 4);
      if (usesVectors) {
        packRight(job, tile.width());
      }
      int band = usesVectors ? ROWS : PLAIN_ROWS;
      for (int row = fromRow; row < toRow; row += band) {
        int rows = Math.min(band, toRow - row);
        copy(job.a, job.left, aBase, row, rows, term, depth, operands.a, 0, STRIDE);
        for (int i = 0; i < rows && job.subtracts; i++) {
          loops.negate(operands.a, i * STRIDE, i * STRIDE + depth);
        }
        int at = cBase + job.c.rows().offset(row);
        if (usesVectors) {
          multiplyTiles(job, tile, rows, at);
        } else {
          multiplyPlain(job, rows, at);
        }
      }
    }
  }

  /** Leaves stale values past the last column, whose sums are dropped. */
  private void packRight(WideProducts job, int panel) {
    int size = Math.ceilDiv(width, panel) * panel * depth;
    if (packedCapacity < size) {
      operands.b = loops.allocate(size);
      packedCapacity = size;
    }
    for (int j = 0; j < width; j += panel) {
      int count = Math.min(panel, width - j);
      copy(job.b, job.right, bBase, term, depth, column + j, count, operands.b, j * depth, panel);
    }
  }

  private void multiplyTiles(WideProducts job, WideTile tile, int rows, int corner) {
    boolean adds = job.accumulates || term > 0;
    int stride = job.c.rows().stride();
    int panel = tile.width();
    operands.depth = depth;
    for (int j = 0; j < width; j += panel) {
      int count = Math.min(panel, width - j);
      operands.bOffset = j * depth;
      for (int i = 0; i < rows; i += tile.height) {
        int height = Math.min(tile.height, rows - i);
        int at = corner + i * stride + j;
        boolean isWhole = height == tile.height && count == panel;
        operands.aOffset = i * STRIDE;
        if (isWhole) {
          operands.result(job.result, at, stride);
        } else {
          operands.result(edge, 0, panel);
          for (int r = 0; r < height && adds; r++) {
            loops.copy(job.result, at + r * stride, edge, r * panel, count);
          }
        }
        if (adds) {
          operands.start(operands.c, operands.cOffset, operands.cStride);
        } else {
          operands.start(zeros, 0, 0);
        }
        tile.multiply(operands);
        for (int r = 0; r < height && !isWhole; r++) {
          loops.copy(edge, r * panel, job.result, at + r * stride, count);
        }
      }
    }
  }

  /** Works on copies of rows, since C2 vectorizes a loop only if all its arrays share one index. */
  private void multiplyPlain(WideProducts job, int rows, int corner) {
    if (sums.length == 0) {
      sums = newRows(PLAIN_ROWS);
      terms = newRows(TERMS);
    }
    boolean adds = job.accumulates || term > 0;
    int stride = job.c.rows().stride();
    for (int i = 0; i < rows; i++) {
      loops.copy(adds ? job.result : zeros, adds ? corner + i * stride : 0, sums[i], 0, width);
    }
    for (int p = 0; p < depth; p += TERMS) {
      int count = Math.min(TERMS, depth - p);
      for (int s = 0; s < count; s++) {
        copy(job.b, job.right, bBase, term + p + s, 1, column, width, terms[s], 0, COLUMNS);
      }
      int i = 0;
      for (; i + 4 <= rows && count == TERMS; i += 4) {
        loops.addToFour(operands.a, i * STRIDE + p, terms, sums, i, width);
      }
      for (; i < rows; i++) {
        loops.addRows(operands.a, i * STRIDE + p, terms, count, sums[i], width);
      }
    }
    for (int i = 0; i < rows; i++) {
      loops.copy(sums[i], 0, job.result, corner + i * stride, width);
    }
  }

  private Object[] newRows(int count) {
    Object[] rows = new Object[count];
    // With its header a row fills whole cache lines, so rows made together are aligned alike.
    Arrays.setAll(rows, _ -> loops.allocate(COLUMNS + 48 / loops.bytes));
    return rows;
  }

  /** Copies a block of a matrix to rows {@code stride} apart, reading neighbours together. */
  private void copy(
      Matrices layout,
      Object from,
      int base,
      int row,
      int height,
      int first,
      int count,
      Object to,
      int at,
      int stride) {
    Axis rows = layout.rows();
    Axis columns = layout.columns();
    int run = columns.run();
    if (run >= TERMS) {
      for (int done = 0, skip = first % run; done < count; done += run - skip, skip = 0) {
        int start = base + columns.offset(first + done);
        int length = Math.min(run - skip, count - done);
        for (int i = 0; i < height; i++) {
          loops.copy(from, start + rows.offset(row + i), to, at + i * stride + done, length);
        }
      }
    } else if (height >= TERMS && Math.abs(rows.stride()) < Math.abs(columns.stride())) {
      for (int j = 0; j < count; j++) {
        loops.gather(from, base + columns.offset(first + j), rows, row, height, to, at + j, stride);
      }
    } else {
      for (int i = 0; i < height; i++) {
        int start = base + rows.offset(row + i);
        loops.gather(from, start, columns, first, count, to, at + i * stride, 1);
      }
    }
  }
}
