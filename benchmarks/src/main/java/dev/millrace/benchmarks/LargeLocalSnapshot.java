package dev.millrace.benchmarks;

import static dev.millrace.types.DType.FLOAT32;

import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.data.Dataset;
import dev.millrace.data.Element;
import dev.millrace.fs.FileOps;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * Writes a snapshot ten times the size of the heap, reads it back, and prints the live heap on the
 * way. It fails if an element is wrong, or if the heap does not stay level.
 */
public final class LargeLocalSnapshot {
  private static final int VALUES = 4096;
  private static final int SAMPLES = 5;
  private static final long MOST_GROWTH = 4 << 20;

  private LargeLocalSnapshot() {}

  public static void main(String[] args) throws IOException {
    long heap = Runtime.getRuntime().maxMemory();
    long count = Math.ceilDiv(10 * heap, SAMPLES * VALUES * Float.BYTES) * SAMPLES;
    Path folder = Files.createTempDirectory("snapshot");
    try {
      Tensor noise = Rng.seeded(1).normal(VALUES); // It does not compress.
      Dataset data =
          Dataset.range(count)
              .map(e -> Element.of(e.tensor(), noise.mul(e.tensor().cast(FLOAT32))))
              .snapshot(folder);
      System.out.printf("%-8s %10s %14s%n", "", "elements", "live heap, MB");
      pass("writing", data, count, noise);
      pass("reading", data, count, noise);
      try (Stream<Path> files = Files.walk(folder)) {
        long bytes = files.filter(Files::isRegularFile).mapToLong(FileOps::size).sum();
        System.out.printf(
            "The snapshot has %,d MB, and the heap %,d MB.%n", bytes >> 20, heap >> 20);
        check(bytes >= 10 * heap, "The snapshot is too small.");
      }
    } finally {
      FileOps.deleteTree(folder).orThrow();
    }
  }

  private static void pass(String label, Dataset data, long count, Tensor noise) {
    float last = noise.toFloatArray()[VALUES - 1];
    long first = 0;
    long seen = 0;
    for (Element element : data) {
      check(element.get(0).toLong() == seen, "An element is out of place.");
      check(element.get(1).toFloatArray()[VALUES - 1] == last * (float) seen, "A value is wrong.");
      seen++;
      if (seen % (count / SAMPLES) == 0) {
        System.gc();
        long live = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        System.out.printf("%-8s %,10d %14.1f%n", label, seen, live / 1048576.0);
        first = first == 0 ? live : first;
        check(live - first < MOST_GROWTH, "The heap grows.");
      }
    }
    check(seen == count, "Elements are missing.");
  }

  private static void check(boolean holds, String failure) {
    if (!holds) {
      throw new IllegalStateException(failure);
    }
  }
}
