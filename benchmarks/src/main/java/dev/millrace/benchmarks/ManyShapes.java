package dev.millrace.benchmarks;

import com.sun.management.ThreadMXBean;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.types.DType;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Calls a network with 64 MiB of weights on 200 batch sizes, round after round. Packing the weights
 * again would show as allocation of their size, and keeping every plan as a growing heap.
 */
public final class ManyShapes {
  private static final int WIDTH = 1024;
  private static final int SHAPES = 200;

  private ManyShapes() {}

  public static void main(String[] args) {
    // Warming up the kernels makes garbage of its own, so a first network is not reported.
    measure(_ -> {});
    measure(IO::println);
  }

  private static void measure(Consumer<String> report) {
    Rng random = Rng.seeded(1);
    List<Variable> weights =
        Stream.generate(() -> Tf.variable(random.normal(WIDTH, WIDTH).div(32))).limit(16).toList();
    var network =
        Tf.function((Tensor x) -> layers(x, weights))
            .trace(TensorSpec.of("x", DType.FLOAT32, -1, WIDTH));
    long before = allocated();
    network.call(Tf.ones(2, WIDTH));
    report.accept(
        String.format(Locale.ROOT, "first call: %.1f MiB allocated", mib(allocated() - before)));
    for (int round = 1; round <= 3; round++) {
      long most = 0;
      for (int batch = 1; batch <= SHAPES; batch++) {
        Tensor input = Tf.ones(batch, WIDTH);
        before = allocated();
        network.call(input);
        most = Math.max(most, allocated() - before);
      }
      System.gc();
      long heap = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
      report.accept(
          String.format(
              Locale.ROOT,
              "round %d: at most %.1f MiB allocated by a call, %.1f MiB of heap in use",
              round,
              mib(most),
              mib(heap)));
    }
  }

  private static Tensor layers(Tensor input, List<Variable> weights) {
    Tensor x = input;
    for (Variable matrix : weights) {
      x = x.matmul(matrix).relu();
    }
    return x;
  }

  private static long allocated() {
    return ManagementFactory.getPlatformMXBean(ThreadMXBean.class).getTotalThreadAllocatedBytes();
  }

  private static double mib(long bytes) {
    return bytes / (double) (1 << 20);
  }
}
