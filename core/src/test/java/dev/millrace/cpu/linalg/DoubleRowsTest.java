package dev.millrace.cpu.linalg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.cpu.jit.WarmUp;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class DoubleRowsTest {
  private static final int SIZE = 1000;

  @Test
  void rowsMatchNaiveLoopsBeforeAndAfterWarmUp() {
    double[] cold = checkAll();
    WarmUp.finish();
    assertThat(checkAll()).containsExactly(cold);
  }

  /** Returns the dot products, whose order of summation is not the naive one. */
  private static double[] checkAll() {
    var random = new SplittableRandom(1);
    double[] dots = new double[100];
    for (int count = 0; count < dots.length; count++) {
      double[] x = random.doubles(SIZE, -1, 1).toArray();
      double[] y = random.doubles(SIZE, -1, 1).toArray();
      double[] expected = y.clone();
      int from = random.nextInt(20);
      int to = random.nextInt(20);
      int terms = random.nextInt(8);
      double dot = 0;
      for (int i = 0; i < count; i++) {
        expected[to + i] += 0.3 * x[from + i];
        for (int k = 0; k < terms; k++) {
          expected[to + i] -= x[900 + k] * x[from + k * 101 + i];
        }
        expected[to + i] /= 7;
        dot += x[from + i] * expected[to + i];
      }
      DoubleRows.add(y, to, 0.3, x, from, count);
      DoubleRows.addRows(y, to, count, -1, x, 900, x, from, 101, terms);
      DoubleRows.divide(y, to, count, 7);
      assertThat(y).isEqualTo(expected);
      dots[count] = DoubleRows.dot(x, from, y, to, count);
      assertThat(dots[count]).isCloseTo(dot, within(1e-13));

      float[] floats = new float[SIZE];
      DoubleRows.narrow(x, from, floats, 3, count);
      DoubleRows.widen(floats, 3, y, to, count);
      for (int i = 0; i < count; i++) {
        expected[to + i] = (float) x[from + i];
      }
      assertThat(y).isEqualTo(expected);

      int rows = random.nextInt(30);
      int columns = random.nextInt(30);
      DoubleRows.transpose(x, from, 31, y, to, 32, rows, columns);
      for (int i = 0; i < rows * columns; i++) {
        expected[to + i / columns * 32 + i % columns] = x[from + i % columns * 31 + i / columns];
      }
      assertThat(y).isEqualTo(expected);
      checkRotations(random, count % 12 * DoubleRows.GROUP);
    }
    return dots;
  }

  private static void checkRotations(SplittableRandom random, int length) {
    double[][] rows = new double[9][];
    Arrays.setAll(rows, _ -> random.doubles(length).toArray());
    double[][] expected = Arrays.stream(rows).map(double[]::clone).toArray(double[][]::new);
    double[] cos = random.doubles(8).toArray();
    double[] sin = random.doubles(8).toArray();
    int first = random.nextInt(4);
    int last = first + random.nextInt(6);
    for (int k = first; k < last; k++) {
      for (int i = 0; i < length; i++) {
        double x = expected[k][i];
        expected[k][i] = cos[k] * x + sin[k] * expected[k + 1][i];
        expected[k + 1][i] = cos[k] * expected[k + 1][i] - sin[k] * x;
      }
    }
    DoubleRows.rotate(rows, first, last, cos, sin);
    assertThat(rows).isDeepEqualTo(expected);
  }
}
