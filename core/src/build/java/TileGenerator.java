import java.io.IOException;
import java.nio.file.Path;

/**
 * Writes the inner loops of products and convolutions: {@code java TileGenerator.java OUT_DIR}.
 * This class has the micro-kernels of a matrix product, each of which keeps a tile of C in
 * registers.
 *
 * <p>The code is flat because C2 boxes vectors that pass through helpers. A branch that {@code
 * TileWarmUp} does not take would throw the compiled method away on its first use. Edges need
 * neither masks nor copies: rows past the last repeat the last, and the last vector of a row
 * overlaps the one before it, so some sums are merely computed and stored twice.
 */
final class TileGenerator {
  /** The rows and vectors of each tile that {@code Tiling} may choose. */
  private static final int[][] SHAPES = {{6, 4}, {4, 4}, {8, 2}, {5, 2}, {4, 2}, {8, 1}};

  private final VectorSource source = new VectorSource();

  private TileGenerator() {}

  public static void main(String[] args) throws IOException {
    Path root = Path.of(args[0]);
    new TileGenerator().write(root);
    new DepthwiseGenerator().write(root);
    RowLoopGenerator.writeAll(root);
    ElementLoopsGenerator.writeAll(root);
  }

  private void write(Path root) throws IOException {
    line(0, "\n/** The micro-kernels of a matrix product, as written by TileGenerator.java. */");
    line(0, "final class VectorTiles {");
    dispatcher();
    for (int[] shape : SHAPES) {
      tile(shape[0], shape[1], false);
      tile(shape[0], shape[1], true);
    }
    line(0, "}");
    source.write(root, "product", "VectorTiles");
  }

  private void dispatcher() {
    line(1, "static void multiply(Panel t, int height, int vectors, int row) {");
    line(2, "switch (10 * height + vectors) {");
    for (int[] shape : SHAPES) {
      line(3, "case " + (10 * shape[0] + shape[1]) + " -> {");
      line(4, "if (t.indexed) " + name(shape[0], shape[1], true) + "(t, row);");
      line(4, "else " + name(shape[0], shape[1], false) + "(t, row);");
      line(3, "}");
    }
    line(3, "default -> throw new AssertionError(\"No tile is \" + height + \" by \" + vectors);");
    line(2, "}");
    line(1, "}");
  }

  private static String name(int height, int vectors, boolean indexed) {
    return (indexed ? "indexed" : "tile") + height + "x" + vectors;
  }

  private void tile(int height, int vectors, boolean indexed) {
    line(1, "\nprivate static void " + name(height, vectors, indexed) + "(Panel t, int row) {");
    line(2, "if (t.rows == 0) return;");
    // Without the max, C2 subtracts L anew in each step, which costs a tile of 5 by 2 an eighth.
    line(2, "int lastRow = t.rows - 1, last = Math.max(t.width - L, 0), at;");
    start(height, vectors);
    accumulate(height, vectors, indexed);
    store(height, vectors);
    line(1, "}");
  }

  /** A bias is loaded once for all rows. */
  private void start(int height, int vectors) {
    line(2, "float[] init = t.init;");
    for (int r = 0; r < height; r++) {
      for (int v = 0; v < vectors; v++) {
        line(2, "FloatVector " + sum(r, v) + ";");
      }
    }
    startRow(2, 0, vectors);
    line(2, "if (t.initStride == 0) {");
    for (int r = 1; r < height; r++) {
      for (int v = 0; v < vectors; v++) {
        line(3, sum(r, v) + " = " + sum(0, v) + ";");
      }
    }
    line(2, "} else {");
    for (int r = 1; r < height; r++) {
      startRow(3, r, vectors);
    }
    line(2, "}");
  }

  private void startRow(int depth, int r, int vectors) {
    line(depth, "at = t.initOffset + " + row(r) + " * t.initStride;");
    for (int v = 0; v < vectors; v++) {
      line(
          depth, sum(r, v) + " = " + VectorSource.load("init", "at + " + column(v, vectors)) + ";");
    }
  }

  /** C2 takes all bounds checks out of this loop, but those of an indexed A. */
  private void accumulate(int height, int vectors, boolean indexed) {
    line(2, "float[] a = t.a, b = t.b;");
    line(2, "int[] rows = t.aRows.values" + (indexed ? ", columns = t.aColumns.values;" : ";"));
    for (int r = 0; r < height; r++) {
      line(2, "int a" + r + " = t.aOffset + rows[" + row(r) + "];");
    }
    line(2, "for (int p = 0, bo = t.bOffset, depth = t.depth; p < depth; p++) {");
    line(3, "int k = " + (indexed ? "columns[p];" : "p;"));
    for (int v = 0; v < vectors; v++) {
      String index = "bo + " + column(v, vectors) + " + p * (" + vectors + " * L)";
      line(3, "FloatVector b" + v + " = " + VectorSource.load("b", index) + ";");
    }
    for (int r = 0; r < height; r++) {
      line(3, "FloatVector x" + r + " = FloatVector.broadcast(S, a[a" + r + " + k]);");
      for (int v = 0; v < vectors; v++) {
        line(3, sum(r, v) + " = x" + r + ".fma(b" + v + ", " + sum(r, v) + ");");
      }
    }
    line(2, "}");
  }

  private void store(int height, int vectors) {
    line(2, "float[] c = t.c;");
    line(2, VectorSource.BOUNDS.formatted("t.low", "t.high"));
    for (int r = 0; r < height; r++) {
      line(2, "at = t.cOffset + " + row(r) + " * t.cStride;");
      for (int v = 0; v < vectors; v++) {
        line(2, VectorSource.clamp(sum(r, v)) + ".intoArray(c, at + " + column(v, vectors) + ");");
      }
    }
  }

  private static String sum(int row, int vector) {
    return "c" + row + vector;
  }

  private static String row(int row) {
    return "Math.min(row + " + row + ", lastRow)";
  }

  private static String column(int vector, int vectors) {
    return vector > 0 && vector == vectors - 1 ? "last" : vector + " * L";
  }

  private void line(int depth, String text) {
    source.line(depth, "%s", text);
  }
}
