package dev.millrace.kernel.image;

/**
 * Gives out boxes by score: the highest first, and of equals the lowest index. Unlike a heap, a
 * tournament tree is built and updated without branches, and few boxes are ever taken from it.
 */
final class ScoreTournament {
  private static final long NOBODY = Long.MIN_VALUE;

  /** The box at each leaf. */
  private final int[] boxes;

  /** Node i holds the greater of nodes 2i and 2i + 1. The leaves are the second half. */
  private final long[] nodes;

  private final int leaves;

  /** Takes those of {@code count} scores, at {@code start + i * stride}, above a minimum. */
  ScoreTournament(float[] scores, int start, int stride, int count, float minScore) {
    boxes = new int[count];
    int kept = 0;
    for (int i = 0; i < count; i++) {
      boxes[kept] = i;
      kept += scores[start + i * stride] > minScore ? 1 : 0;
    }
    leaves = kept;
    nodes = new long[2 * leaves];
    for (int leaf = 0; leaf < leaves; leaf++) {
      nodes[leaves + leaf] = entry(leaf, scores[start + boxes[leaf] * stride]);
    }
    for (int node = leaves - 1; node > 0; node--) {
      nodes[node] = Math.max(nodes[2 * node], nodes[2 * node + 1]);
    }
  }

  private static long entry(int leaf, float score) {
    return ((long) flipNegative(Float.floatToRawIntBits(score + 0f)) << 32) | (~leaf & 0xffffffffL);
  }

  /** Maps the bits of floats to integers in the same order, and back. */
  private static int flipNegative(int bits) {
    return bits ^ (bits >> 31 >>> 1);
  }

  boolean isEmpty() {
    return leaves == 0 || nodes[1] == NOBODY;
  }

  int best() {
    return boxes[bestLeaf()];
  }

  float bestScore() {
    return Float.intBitsToFloat(flipNegative((int) (nodes[1] >> 32)));
  }

  void removeBest() {
    replaceBest(NOBODY);
  }

  void rescoreBest(float score) {
    replaceBest(entry(bestLeaf(), score));
  }

  private int bestLeaf() {
    return ~(int) nodes[1];
  }

  private void replaceBest(long entry) {
    long winner = entry;
    for (int node = leaves + bestLeaf(); node > 1; node >>= 1) {
      nodes[node] = winner;
      winner = Math.max(winner, nodes[node ^ 1]);
    }
    nodes[1] = winner;
  }
}
