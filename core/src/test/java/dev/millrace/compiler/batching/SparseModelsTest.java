package dev.millrace.compiler.batching;

import static dev.millrace.compiler.batching.Batches.assertRowsAgree;
import static dev.millrace.compiler.batching.Batches.reason;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.model.ModelFunction;
import dev.millrace.model.SavedModel;
import dev.millrace.types.MillraceException;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** The graphs that TensorFlow writes, as {@code tools/write_batching_fixtures.py} recorded them. */
class SparseModelsTest {
  private static final Tensor TEXTS =
      Tf.tensor("the mill turns", "", "water runs down the race", "a wheel", "mill");

  private final SavedModel model = SavedModel.load(Path.of("src/test/resources/fixtures/batching"));

  @TestFactory
  Stream<DynamicTest> justTheIndependentSignaturesAreProven() {
    Tensor records = model.signature("records").call(Map.of()).get("y");
    return model.signatureNames().stream()
        .filter(name -> !name.equals("records"))
        .map(name ->
            dynamicTest(name, () -> check(name, name.startsWith("text") ? TEXTS : records)));
  }

  private void check(String name, Tensor batch) {
    ModelFunction function = model.signature(name);
    assertThat(function.call(batch).rank()).isPositive();
    if (name.endsWith("_mixes")) {
      assertThatThrownBy(() -> assertRowsAgree(function, batch))
          .isInstanceOfAny(AssertionError.class, MillraceException.class);
      assertThat(reason(function, batch)).as(name).startsWith("Node '");
    } else {
      assertThat(reason(function, batch)).as(name).isEmpty();
      assertRowsAgree(function, batch);
    }
  }
}
