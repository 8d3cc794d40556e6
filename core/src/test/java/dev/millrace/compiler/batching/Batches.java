package dev.millrace.compiler.batching;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Index;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.model.ModelFunction;
import dev.millrace.model.SavedModel;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;

/** Makes models of one input, and compares their merged calls with separate ones. */
final class Batches {
  private Batches() {}

  static ModelFunction model(Path parent, TensorSpec input, Function<Tensor, Tensor> body) {
    try {
      Path folder = Files.createTempDirectory(parent, "").resolve("model");
      SavedModel.save(folder, Tf.function(body).trace(input));
      return SavedModel.load(folder).signature();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns multiples of a quarter, so that few results are rounded. */
  static Tensor numbers(long seed, long... dims) {
    var random = new Random(seed);
    float[] values = new float[(int) Shape.of(dims).elementCount()];
    for (int i = 0; i < values.length; i++) {
      values[i] = random.nextInt(-8, 9) / 4f;
    }
    return Tf.tensor(Shape.of(dims), values);
  }

  static void assertRowsAgree(ModelFunction function, Tensor batch) {
    Tensor merged = function.call(batch);
    int rows = batch.shape().dim(0);
    assertThat(merged.shape().size(0)).isEqualTo(rows);
    for (Index part : new Index[] {Index.until(1), Index.range(1, 3), Index.from(rows - 1)}) {
      Tensor alone = function.call(batch.slice(part));
      Tensor together = merged.slice(part);
      assertThat(together.shape()).isEqualTo(alone.shape());
      if (alone.dtype() == DType.STRING) {
        assertThat(together.toTextArray()).isEqualTo(alone.toTextArray());
      } else {
        assertClose(together.cast(DType.FLOAT64), alone.cast(DType.FLOAT64));
      }
    }
  }

  private static void assertClose(Tensor actual, Tensor expected) {
    double[] values = expected.toDoubleArray();
    double largest = 1;
    for (double value : values) {
      largest = Math.max(largest, Math.abs(value));
    }
    assertThat(actual.toDoubleArray()).containsExactly(values, within(1e-4 * largest));
  }

  static String reason(ModelFunction function, Tensor sample) {
    return function.whyNotBatchable(Map.of("x", sample)).orElse("");
  }
}
