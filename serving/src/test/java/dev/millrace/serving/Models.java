package dev.millrace.serving;

import static dev.millrace.Tf.function;
import static dev.millrace.Tf.tensor;
import static dev.millrace.Tf.variable;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.INT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Variable;
import dev.millrace.model.SavedModel;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.BooleanSupplier;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Small models to serve, and what their tests share. */
final class Models {
  static final TensorSpec X = TensorSpec.of("x", FLOAT32, -1, -1);

  private Models() {}

  /**
   * Saves a model whose default signature multiplies by a variable. Its {@code lookup} fails for an
   * index above 2, {@code centre} mixes rows, {@code total} has none, and {@code count} has state.
   */
  static Path scaling(Path folder, float factor) {
    Variable scale = variable(tensor(factor));
    Variable table = variable(tensor(10f, 11f, 12f));
    Variable calls = variable(tensor(0f));
    SavedModel.save(
        folder,
        Map.of(
            "serving_default", function((Tensor x) -> x.mul(scale)).trace(X),
            "lookup",
                function((Tensor i) -> table.value().gather(i))
                    .trace(TensorSpec.of("i", INT32, -1)),
            "centre", function((Tensor x) -> x.sub(x.reduceMean())).trace(X),
            "total", function((Tensor x) -> x.reduceSum()).trace(X),
            "count",
                function(
                        (Tensor x) -> {
                          calls.assignAdd(tensor(1f));
                          return x.add(calls);
                        })
                    .trace(X)));
    return folder;
  }

  static Tensor row(float... values) {
    return tensor(new float[][] {values});
  }

  static float factorOf(ServedModel model) {
    return model.call(row(1)).toFloatArray()[0];
  }

  static MillraceException assertFails(StatusCode code, ThrowingCallable work) {
    Throwable thrown = catchThrowable(work);
    Throwable failure = thrown instanceof ExecutionException ? thrown.getCause() : thrown;
    assertThat(failure)
        .isInstanceOfSatisfying(
            MillraceException.class, e -> assertThat(e.code()).as(e.getMessage()).isEqualTo(code));
    return (MillraceException) failure;
  }

  static void waitUntil(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) {
      Thread.sleep(2);
    }
  }
}
