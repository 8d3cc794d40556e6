package dev.millrace.benchmarks;

import dev.millrace.Context;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.TracedFunction;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;

/**
 * A float32 product of 1024 x 1024 x 1024 with constant weights, on one thread and on two. They
 * take short turns, so that both meet whatever else the machine is doing. In a third turn two
 * callers each compute a product of their own, which shows what the second core has to give.
 */
public final class LargeProduct {
  private static final int SIZE = 1024;
  private static final int WARM_UP_TURNS = 50;
  private static final int TURNS = 200;
  private static final int CALLS_IN_A_TURN = 5;

  private final Context context;
  private final Tensor input;
  private final TracedFunction<Tensor> product;

  private LargeProduct(Context context) {
    this.context = context;
    Rng random = Rng.seeded(1);
    Tensor weights = random.normal(SIZE, SIZE);
    input = random.normal(SIZE, SIZE);
    product = Tf.function((Tensor x) -> x.matmul(weights));
  }

  public static void main(String[] args) {
    try (Context one = Context.builder().threads(1).build();
        Context two = Context.builder().threads(2).build()) {
      var alone = new LargeProduct(one);
      var shared = new LargeProduct(two);
      double[] aloneMillis = new double[TURNS];
      double[] sharedMillis = new double[TURNS];
      double[] apartMillis = new double[TURNS];
      for (int turn = -WARM_UP_TURNS; turn < TURNS; turn++) {
        int at = Math.max(turn, 0);
        aloneMillis[at] = alone.turnMillis();
        sharedMillis[at] = shared.turnMillis();
        apartMillis[at] = alone.millisPerProductOfTwoCallers();
      }
      double single = median(aloneMillis);
      System.out.printf(
          "one thread %.2f ms, two threads %.2f ms: %.2f times as fast (two callers: %.2f)%n",
          single,
          median(sharedMillis),
          single / median(sharedMillis),
          single / median(apartMillis));
    }
  }

  private double millisPerProductOfTwoCallers() {
    CompletableFuture<Double> other = CompletableFuture.supplyAsync(this::turnMillis);
    return 1 / (1 / turnMillis() + 1 / other.join());
  }

  private double turnMillis() {
    double[] millis = new double[CALLS_IN_A_TURN];
    for (int i = 0; i < millis.length; i++) {
      long start = System.nanoTime();
      context.run(() -> product.call(input));
      millis[i] = (System.nanoTime() - start) / 1e6;
    }
    return median(millis);
  }

  private static double median(double[] values) {
    return Arrays.stream(values).sorted().toArray()[values.length / 2];
  }
}
