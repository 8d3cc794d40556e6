package dev.millrace.cluster.client;

import static dev.millrace.Tf.tensor;
import static dev.millrace.cluster.client.LocalWorkers.task;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Device;
import dev.millrace.Operand;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.autodiff.GradientTape;
import dev.millrace.parallel.ParallelDevice;
import dev.millrace.types.Shape;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(180)
class RemoteParallelTest {
  private final LocalWorkers workers = new LocalWorkers(3);

  @AfterEach
  void stop() {
    workers.close();
  }

  private static List<Float> floats(ParallelDevice device, Operand parallel) {
    return device.unpack(parallel).stream().map(Tensor::toFloat).toList();
  }

  @BothExecutors
  @DisplayName("DEV-26 ops, variables, functions and the tape work on remote components")
  void replication(boolean async) {
    workers.client(
        async,
        _ -> {
          var both = ParallelDevice.of(task(0), task(1));
          Tensor x = both.pack(tensor(1f), tensor(2f));
          assertThat(both.unpack(x)).extracting(Tensor::device).containsExactly(task(0), task(1));
          Variable v = both.run(() -> Tf.variable(tensor(10f)));
          var accumulate =
              Tf.function((Tensor in) -> {
                v.assignAdd(in);
                return v.value();
              });
          both.run(() -> accumulate.call(x));
          assertThat(floats(both, both.run(() -> accumulate.call(x)))).containsExactly(12f, 14f);
          var tape = new GradientTape();
          Tensor slope = both.run(() -> tape.gradient(tape.record(() -> v.square().mul(x)), v));
          assertThat(floats(both, slope)).containsExactly(24f, 56f);
          assertThat(both.pack(Tf.zeros(2), Tf.zeros(1)).shape()).isEqualTo(Shape.of(-1));
        });
  }

  @BothExecutors
  @DisplayName("DEV-18 DEV-26 workers and the client meet in collectives")
  void collectives(boolean async) {
    workers.client(
        async,
        _ -> {
          var all = ParallelDevice.of(task(1), Device.of(LocalWorkers.CLIENT), task(0));
          Tensor x = all.pack(tensor(1f), tensor(2f), tensor(4f));
          var sum = Tf.function((Tensor in) -> all.allReduceSum(in));
          assertThat(floats(all, all.allReduceSum(x))).containsOnly(7f);
          assertThat(floats(all, all.run(() -> sum.call(x)))).containsOnly(7f);
          assertThat(floats(all, all.broadcast(x, 2))).containsOnly(4f);
          assertThat(all.unpack(all.run(() -> all.allGather(x.reshape(1)))))
              .allSatisfy(part -> assertThat(part.toFloatArray()).containsExactly(1, 2, 4));
        });
  }

  @BothExecutors
  @DisplayName(
      "DEV-23 DEV-24 DEV-25 DEV-26 a failure ends another worker's collective, and is over")
  void failure(boolean async) {
    workers.client(
        async,
        cluster -> {
          var both = ParallelDevice.of(task(0), task(1));
          var function =
              Tf.function((Tensor divisor) -> both.allReduceSum(Raw.floorDiv(tensor(6), divisor)));
          for (int i = 0; i < 20; i++) {
            Tensor bad = both.pack(tensor(i % 2), tensor(1 - i % 2));
            assertThatThrownBy(
                    () -> {
                      both.run(() -> function.call(bad));
                      cluster.context().synchronize();
                    })
                .hasMessageContaining("zero");
            assertThat(floats(both, both.run(() -> function.call(both.pack(tensor(2), tensor(3))))))
                .containsExactly(5f, 5f);
          }
        });
  }

  @Test
  @DisplayName("DEV-26 DEV-28 remote components nest, and print under their full names")
  void nested() {
    workers.client(
        false,
        _ -> {
          var inner = ParallelDevice.of(task(0), task(1));
          var outer = ParallelDevice.of(inner.device(), task(2));
          Tensor x = outer.pack(inner.pack(tensor(1), tensor(2)), tensor(3));
          List<Tensor> parts = outer.unpack(outer.run(() -> outer.allReduceSum(x).add(x)));
          assertThat(parts.getFirst().toString())
              .isEqualTo("{\"%s\": 7, \"%s\": 8}".formatted(task(0), task(1)));
          assertThat(parts.getLast().toInt()).isEqualTo(9);
        });
  }
}
