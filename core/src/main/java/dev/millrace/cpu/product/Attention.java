package dev.millrace.cpu.product;

import dev.millrace.cpu.loops.Scratch;
import dev.millrace.threads.Workers;

/**
 * A batch of {@code normalize(Q * K) * V}, a block of rows at a time, so that the scores stay in
 * the cache. Each sum has the bits that a whole {@link Product} would give it.
 */
public final class Attention {
  /** A block has about this many scores, which leaves room in the cache for K and V. */
  private static final int BLOCK_SCORES = 1 << 15;

  /** A thread does at most this many rows before it packs K and V again, or is cancelled. */
  private static final int MAX_PART_ROWS = 2048;

  /** Changes rows of one matrix's scores in place. They start the array, and have no gaps. */
  public interface Normalizer {
    void apply(float[] scores, int matrix, int row, int rows);
  }

  private final Matrices queries;
  private final Matrices outputs;
  private final Product scoring;
  private final Product mixing;
  private final int keyCount;
  private final int blockRows;
  private final long rowCost;

  /** The keys are columns. Rows of queries and of outputs must be even, and no size may be zero. */
  public Attention(Matrices queries, Matrices keys, Matrices values, Matrices outputs) {
    this.queries = queries;
    this.outputs = outputs;
    keyCount = keys.columns().size();
    int unit = Tiling.ROW_UNIT / 2;
    int rows = queries.rows().size();
    int blocks = Math.ceilDiv(rows, Math.clamp(BLOCK_SCORES / keyCount / unit, 1, 4) * unit);
    blockRows = Math.min(rows, Math.ceilDiv(Math.ceilDiv(rows, blocks), unit) * unit);
    Matrices block = Matrices.dense(blockRows, keyCount);
    scoring = new Product(queries, keys, block);
    mixing = new Product(block, values, outputs);
    rowCost = keyCount * (keys.rows().size() + values.columns().size() + 16L) / 4;
  }

  public void run(
      Workers workers, float[] q, float[] k, float[] v, Normalizer normalizer, float[] output) {
    int batch = outputs.batch().size();
    int rows = outputs.rows().size();
    int parts = parts(workers.threads(), batch, rows);
    int blocks = Math.ceilDiv(rows, blockRows);
    workers.forRanges(
        batch * parts,
        rowCost * rows / parts,
        (from, to) -> {
          for (int item = from; item < to; item++) {
            int part = item % parts;
            int first = (int) ((long) blocks * part / parts) * blockRows;
            int end = (int) Math.min(rows, blocks * (part + 1L) / parts * blockRows);
            runRows(q, k, v, normalizer, output, item / parts, first, end);
          }
        });
  }

  /** Each part of a matrix packs K and V for itself, so there are as few as keep threads busy. */
  private int parts(int threads, int batch, int rows) {
    int shares = batch % threads == 0 || batch >= 4 * threads ? 1 : threads;
    return Math.min(
        Math.ceilDiv(rows, blockRows), shares * Math.ceilDiv(rows / shares + 1, MAX_PART_ROWS));
  }

  private void runRows(
      float[] q,
      float[] k,
      float[] v,
      Normalizer normalizer,
      float[] output,
      int matrix,
      int first,
      int end) {
    float[] keys = scoring.packMatrix(k, matrix);
    float[] values = mixing.packMatrix(v, matrix);
    float[] scores = Scratch.take(Math.multiplyExact(blockRows, keyCount));
    var panel = new Panel();
    Product.Job scoringJob = scoring.job(q, keys, scores);
    Product.Job mixingJob = mixing.job(scores, values, output);
    for (int row = first; row < end; row += blockRows) {
      panel.rows = Math.min(blockRows, end - row);
      int from = queries.batch().offset(matrix) + queries.rows().offset(row);
      scoringJob.multiplyRows(panel, from, 0);
      normalizer.apply(scores, matrix, row, panel.rows);
      int to = outputs.batch().offset(matrix) + outputs.rows().offset(row);
      mixingJob.multiplyRows(panel, 0, to);
    }
    Scratch.give(scores);
    Scratch.give(values);
    Scratch.give(keys);
  }
}
