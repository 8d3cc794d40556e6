package dev.millrace.features;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Estimates the quantiles of a stream in a few megabytes at most.
 *
 * <p>Values that fit in one block get the arithmetic that Keras applies to one array. For more,
 * Keras merges each batch into one short summary, and its estimates drift with the number of
 * batches. Here each full block is sorted and thinned to a sample, and two samples that stand for
 * equally many values are merged into one, so the error grows only with the logarithm of the count.
 */
final class Quantiles {
  private static final int BLOCK = 100_000;
  private static final int SAMPLE = 20_000;

  /** The points of Keras's summary, with its default epsilon. */
  private static final int SUMMARY = 100;

  /** Stands for {@code weight} values that lie between the point before and {@code value}. */
  private record Point(double value, double weight) {}

  /** Sorted samples, by the number of values that each of their elements stands for. */
  private final Map<Long, float[]> samples = new HashMap<>();

  private float[] block = new float[256];
  private int filled;

  void add(float value) {
    if (filled == BLOCK) {
      sampleBlock();
    } else if (filled == block.length) {
      block = Arrays.copyOf(block, Math.min(2 * filled, BLOCK));
    }
    block[filled++] = value;
  }

  private void sampleBlock() {
    float[] sample = thinned(block);
    long weight = BLOCK / SAMPLE;
    for (; samples.containsKey(weight); weight *= 2) {
      float[] both = Arrays.copyOf(samples.remove(weight), 2 * SAMPLE);
      System.arraycopy(sample, 0, both, SAMPLE, SAMPLE);
      sample = thinned(both);
    }
    samples.put(weight, sample);
    filled = 0;
  }

  private static float[] thinned(float[] values) {
    Arrays.sort(values);
    int step = values.length / SAMPLE;
    float[] sample = new float[SAMPLE];
    for (int i = 0; i < SAMPLE; i++) {
      sample[i] = values[i * step + step / 2];
    }
    return sample;
  }

  /** Returns the boundaries between some buckets. With too few values, the last stay empty. */
  float[] boundaries(int buckets) {
    boolean isAsKeras = samples.isEmpty() && buckets <= SUMMARY;
    List<Point> ends = compress(isAsKeras ? summary() : allPoints(), buckets);
    float[] boundaries = new float[buckets - 1];
    for (int i = 0; i < boundaries.length; i++) {
      boundaries[i] = i < ends.size() - 1 ? (float) ends.get(i).value : Float.MAX_VALUE;
    }
    return boundaries;
  }

  private List<Point> summary() {
    Arrays.sort(block, 0, filled);
    double step = Math.max((double) filled / SUMMARY, 1);
    List<Point> points = new ArrayList<>();
    for (int i = (int) (step - 1); i < filled; i += (int) step) {
      points.add(new Point(block[i], step));
    }
    return compress(points, SUMMARY);
  }

  private List<Point> allPoints() {
    Arrays.sort(block, 0, filled);
    Map<Long, float[]> all = new HashMap<>(samples);
    all.put(1L, Arrays.copyOf(block, filled));
    List<Point> points = new ArrayList<>();
    all.forEach((weight, values) -> {
      for (float value : values) {
        points.add(new Point(value, weight.doubleValue()));
      }
    });
    points.sort(Comparator.comparingDouble(Point::value));
    return points;
  }

  /** Returns {@code size} points at equal steps of the total weight, by linear interpolation. */
  private static List<Point> compress(List<Point> points, int size) {
    if (points.size() < size) {
      return points;
    }
    double[] reached = points.stream().mapToDouble(Point::weight).toArray();
    for (int i = 1; i < reached.length; i++) {
      reached[i] += reached[i - 1];
    }
    List<Point> fewer = new ArrayList<>();
    double before = 0;
    for (int k = 1, at = 0; k <= size; k++) {
      double target = Math.max(reached[reached.length - 1] * k / size, reached[0]);
      while (at < reached.length - 1 && reached[at + 1] <= target) {
        at++;
      }
      double value = points.get(at).value;
      if (at < reached.length - 1) {
        Point next = points.get(at + 1);
        value += (next.value - value) * (target - reached[at]) / next.weight;
      }
      fewer.add(new Point((float) value, target - before));
      before = target;
    }
    return fewer;
  }
}
