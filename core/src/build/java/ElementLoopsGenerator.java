import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** Writes the subclasses of {@code ElementLoops}, one for each type, from one template. */
final class ElementLoopsGenerator {
  /** The rows and vectors of each tile that {@code WideTile} may choose. */
  private static final int[][] SHAPES = {{6, 4}, {4, 2}, {8, 1}};

  private static final String TEMPLATE =
      """
      package dev.millrace.cpu.product;

      import jdk.incubator.vector.$TypeVector;
      import jdk.incubator.vector.VectorSpecies;

      /** The loops of products of $type values, as written by ElementLoopsGenerator.java. */
      final class $TypeLoops extends ElementLoops {
        static final ElementLoops INSTANCE = new $TypeLoops();

        private $TypeLoops() {
          super($bytes);
        }

        private static $type fma($type a, $type b, $type c) {
          return $fma;
        }

        @Override
        Object allocate(int length) {
          return new $type[length];
        }

        @Override
        void copy(Object source, int from, Object target, int to, int count) {
          System.arraycopy(($type[]) source, from, ($type[]) target, to, count);
        }

        @Override
        void gather(
            Object source, int base, Axis axis, int first, int count, Object target, int at, int step) {
          $type[] from = ($type[]) source, to = ($type[]) target;
          if (axis.isEven()) {
            for (int i = 0, in = base + axis.offset(first), stride = axis.stride(); i < count; i++) {
              to[at + i * step] = from[in + i * stride];
            }
          } else {
            for (int i = 0; i < count; i++) {
              to[at + i * step] = from[base + axis.offset(first + i)];
            }
          }
        }

        @Override
        void negate(Object array, int from, int to) {
          $type[] values = ($type[]) array;
          for (int i = from; i < to; i++) {
            values[i] = -values[i];
          }
        }

        @Override
        void addRows(Object weights, int at, Object[] rows, int count, Object target, int width) {
          $type[] a = ($type[]) weights, sums = ($type[]) target;
          if (count == 4) {
            $type a0 = a[at], a1 = a[at + 1], a2 = a[at + 2], a3 = a[at + 3];
            $type[] b0 = ($type[]) rows[0], b1 = ($type[]) rows[1];
            $type[] b2 = ($type[]) rows[2], b3 = ($type[]) rows[3];
            for (int j = 0; j < width; j++) {
              sums[j] = fma(a3, b3[j], fma(a2, b2[j], fma(a1, b1[j], fma(a0, b0[j], sums[j]))));
            }
            return;
          }
          for (int p = 0; p < count; p++) {
            $type weight = a[at + p];
            $type[] b = ($type[]) rows[p];
            for (int j = 0; j < width; j++) {
              sums[j] = fma(weight, b[j], sums[j]);
            }
          }
        }
      $four
        @Override
        void multiplyFourRows(WideProducts job, int matrix, int row) {
          $type[] a = ($type[]) job.left, b = ($type[]) job.right, c = ($type[]) job.result;
          Axis aRows = job.a.rows(), aColumns = job.a.columns(), bRows = job.b.rows();
          Axis cRows = job.c.rows();
          int last = cRows.size() - 1, depth = aColumns.size(), width = job.c.columns().size();
          int r1 = Math.min(row + 1, last), r2 = Math.min(row + 2, last), r3 = Math.min(row + 3, last);
          int at = job.a.batch().offset(matrix);
          int a0 = at + aRows.offset(row), a1 = at + aRows.offset(r1);
          int a2 = at + aRows.offset(r2), a3 = at + aRows.offset(r3);
          at = job.c.batch().offset(matrix) + job.c.columns().offset(0);
          int c0 = at + cRows.offset(row), c1 = at + cRows.offset(r1);
          int c2 = at + cRows.offset(r2), c3 = at + cRows.offset(r3);
          int base = job.b.batch().offset(matrix);
          boolean negates = job.subtracts;
          for (int j = 0; j < width; j++) {
            $type s0 = 0, s1 = 0, s2 = 0, s3 = 0;
            if (job.accumulates) {
              s0 = c[c0 + j];
              s1 = c[c1 + j];
              s2 = c[c2 + j];
              s3 = c[c3 + j];
            }
            for (int p = 0, column = base + job.b.columns().offset(j); p < depth; p++) {
              $type term = b[column + bRows.offset(p)];
              term = negates ? -term : term;
              int k = aColumns.offset(p);
              s0 = fma(a[a0 + k], term, s0);
              s1 = fma(a[a1 + k], term, s1);
              s2 = fma(a[a2 + k], term, s2);
              s3 = fma(a[a3 + k], term, s3);
            }
            c[c0 + j] = s0;
            c[c1 + j] = s1;
            c[c2 + j] = s2;
            c[c3 + j] = s3;
          }
        }

        @Override
        void multiplyTile(int vectors, WideTile.Operands t) {
          switch (vectors) {
            case 4 -> Vectors.tile4(t);
            case 2 -> Vectors.tile2(t);
            default -> Vectors.tile1(t);
          }
        }

        private static final class Vectors {
          private static final VectorSpecies<$Boxed> S = VectorFloats.S.withLanes($type.class);
          private static final int L = S.length();
      $tiles  }
      }
      """;

  private record Element(String type, String boxed, int bytes, boolean isFloating) {
    String title() {
      return type.substring(0, 1).toUpperCase(Locale.ROOT) + type.substring(1);
    }
  }

  private final Element element;
  private final StringBuilder text = new StringBuilder();

  private ElementLoopsGenerator(Element element) {
    this.element = element;
  }

  static void writeAll(Path root) throws IOException {
    for (Element element :
        List.of(
            new Element("float", "Float", 4, true),
            new Element("double", "Double", 8, true),
            new Element("int", "Integer", 4, false),
            new Element("long", "Long", 8, false))) {
      new ElementLoopsGenerator(element).write(root);
    }
  }

  private void write(Path root) throws IOException {
    if (element.isFloating) {
      addToFour();
    }
    String four = text.toString();
    text.setLength(0);
    for (int[] shape : SHAPES) {
      tile(shape[0], shape[1]);
    }
    String fused = "dev.millrace.cpu.jit.Fma.IN_HARDWARE ? Math.fma(a, b, c) : a * b + c";
    GeneratedFile.write(
        root.resolve("dev", "millrace", "cpu", "product", element.title() + "Loops.java"),
        TEMPLATE
            .replace("$four", four)
            .replace("$tiles", text)
            .replace("$fma", element.isFloating ? fused : "a * b + c")
            .replace("$bytes", Integer.toString(element.bytes))
            .replace("$Boxed", element.boxed)
            .replace("$Type", element.title())
            .replace("$type", element.type));
  }

  /** Shares each load among four rows. For integers, C2 would not vectorize so long a loop. */
  private void addToFour() {
    line(1, "\n@Override");
    line(1, "void addToFour(");
    line(3, "Object weights, int at, Object[] rows, Object[] targets, int first, int width) {");
    line(2, "$type[] a = ($type[]) weights;");
    for (int r = 0; r < 4; r++) {
      line(2, "$type[] b%d = ($type[]) rows[%<d], c%<d = ($type[]) targets[first + %<d];", r);
      for (int p = 0; p < 4; p++) {
        line(2, "$type a%1$d%2$d = a[at + %1$d * WideTile.STRIDE + %2$d];", r, p);
      }
    }
    line(2, "for (int j = 0; j < width; j++) {");
    line(3, "$type x0 = b0[j], x1 = b1[j], x2 = b2[j], x3 = b3[j];");
    for (int r = 0; r < 4; r++) {
      line(
          3,
          "c%d[j] = fma(a%<d3, x3, fma(a%<d2, x2, fma(a%<d1, x1, fma(a%<d0, x0, c%<d[j]))));",
          r);
    }
    line(2, "}");
    line(1, "}");
  }

  /** Both operands are packed, so all strides in the loop are constants. */
  private void tile(int height, int vectors) {
    line(2, "\nstatic void tile%d(WideTile.Operands t) {", vectors);
    line(3, "if (t.depth == 0) return;");
    line(3, "$type[] a = ($type[]) t.a, b = ($type[]) t.b, init = ($type[]) t.init;");
    for (int r = 0; r < height; r++) {
      for (int v = 0; v < vectors; v++) {
        String index = "t.initOffset + %d * t.initStride + %d * L".formatted(r, v);
        line(3, "$TypeVector c%d%d = $TypeVector.fromArray(S, init, %s);", r, v, index);
      }
    }
    line(3, "for (int p = 0, ao = t.aOffset, bo = t.bOffset, depth = t.depth; p < depth; p++) {");
    for (int v = 0; v < vectors; v++) {
      String index = "bo + %d * L + p * (%d * L)".formatted(v, vectors);
      line(4, "$TypeVector b%d = $TypeVector.fromArray(S, b, %s);", v, index);
    }
    String step =
        element.isFloating
            ? "c%1$d%2$d = x%1$d.fma(b%2$d, c%1$d%2$d);"
            : "c%1$d%2$d = x%1$d.mul(b%2$d).add(c%1$d%2$d);";
    for (int r = 0; r < height; r++) {
      line(4, "$TypeVector x%d = $TypeVector.broadcast(S, a[ao + %<d * WideTile.STRIDE + p]);", r);
      for (int v = 0; v < vectors; v++) {
        line(4, step, r, v);
      }
    }
    line(3, "}");
    line(3, "$type[] c = ($type[]) t.c;");
    for (int r = 0; r < height; r++) {
      for (int v = 0; v < vectors; v++) {
        line(3, "c%1$d%2$d.intoArray(c, t.cOffset + %1$d * t.cStride + %2$d * L);", r, v);
      }
    }
    line(2, "}");
  }

  private void line(int depth, String format, Object... values) {
    text.append(String.format(Locale.ROOT, format, values).indent(2 * depth));
  }
}
