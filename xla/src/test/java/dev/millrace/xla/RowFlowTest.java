package dev.millrace.xla;

import static dev.millrace.xla.FunctionsTest.assertClose;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.millrace.Index;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.model.SavedModel;
import dev.millrace.types.MillraceException;
import dev.millrace.xla.batching.RowFlow;
import dev.millrace.xla.bytecode.Program;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class RowFlowTest {
  private static Set<Integer> outputsWithRows(Recorded function) {
    return RowFlow.outputsWithRows(
        Program.read(function.module()), function.platforms().size() > 1, Set.of(0));
  }

  /** Compares each row alone with JAX's result for the whole batch. */
  private static void assertRowsAgree(Recorded function, Set<Integer> outputs) {
    Tensor batch = function.inputs().getFirst();
    for (int row = 0; row < batch.shape().dim(0); row++) {
      Index part = Index.range(row, row + 1);
      List<Tensor> alone = function.op(List.of(batch.slice(part))).execute();
      for (int i : outputs) {
        assertClose(alone.get(i), function.results().get(i).slice(part), function + ", row " + row);
      }
    }
  }

  @TestFactory
  Stream<DynamicTest> justTheIndependentFunctionsAreProven() {
    return Recorded.ALL.stream()
        .filter(function -> function.name().startsWith("rows_"))
        .map(function -> dynamicTest(function.toString(), () -> check(function)));
  }

  private static void check(Recorded function) {
    if (function.name().contains("mixes")) {
      assertThatThrownBy(() -> assertRowsAgree(function, Set.of(0)))
          .as("%s", function)
          .isInstanceOf(AssertionError.class);
      assertThatThrownBy(() -> outputsWithRows(function)).isInstanceOf(MillraceException.class);
    } else {
      assertThat(outputsWithRows(function)).hasSameSizeAs(function.results());
      assertRowsAgree(function, outputsWithRows(function));
    }
  }

  @Test
  void everyProofOfAnotherRecordedFunctionHolds() {
    int proven = 0;
    for (Recorded function : Recorded.ALL) {
      if (function.name().startsWith("symbolic_")) {
        Set<Integer> outputs;
        try {
          outputs = outputsWithRows(function);
        } catch (MillraceException _) {
          continue;
        }
        assertRowsAgree(function, outputs);
        proven++;
      }
    }
    assertThat(proven).isGreaterThan(4);
  }

  @Test
  void theCallsOfAModelCanBeMerged() {
    SavedModel model = SavedModel.load(Path.of("src/test/resources/dense"));
    assertThat(model.signature().whyNotBatchable(Map.of("x", Tf.zeros(2, 4)))).isEmpty();
  }
}
