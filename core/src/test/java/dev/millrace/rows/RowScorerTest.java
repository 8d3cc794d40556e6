package dev.millrace.rows;

import static dev.millrace.types.DType.INT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ConcreteFunction;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.host.HostTensor;
import dev.millrace.model.ModelFunction;
import dev.millrace.model.SavedModel;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RowScorerTest {
  @TempDir Path folder;

  private final List<Integer> refused = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();
  private Map<String, Tensor> constants = Map.of();
  private Integer batchSize = 4;
  private int models;

  private static ConcreteFunction<Tensor> unary(UnaryOperator<Tensor> body, long... dims) {
    return Tf.function(body).trace(TensorSpec.of("x", INT32, dims));
  }

  /** Returns the only output of rows 0 to count - 1, as text. */
  private List<String> score(
      ConcreteFunction<?> traced, int count, Function<Integer, List<HostTensor>> values) {
    Path path = folder.resolve("model" + models++);
    SavedModel.save(path, traced);
    ModelFunction function = SavedModel.load(path).signature();
    var layout =
        RowLayout.of(
            function.inputs().stream().filter(in -> !constants.containsKey(in.name())).toList(),
            function.outputs());
    var source =
        new RowScorer.Source<Integer>() {
          @Override
          public List<HostTensor> values(Integer row) {
            return values.apply(row);
          }

          @Override
          public void refused(Integer row, MillraceException reason) {
            refused.add(row);
          }

          @Override
          public void scoredSingly(String note) {
            notes.add(note);
          }
        };
    List<String> outputs = new ArrayList<>();
    new RowScorer(function, layout, constants, batchSize)
        .score(IntStream.range(0, count).iterator(), source)
        .forEachRemaining(scored -> {
          assertThat(scored.row()).isEqualTo(outputs.size());
          outputs.add(
              scored.outputs() == null ? "-" : Arrays.toString(scored.outputs().get(0).toInts()));
        });
    return outputs;
  }

  private static List<HostTensor> scalar(int row) {
    return List.of(HostTensor.scalar(row));
  }

  private static List<HostTensor> pair(int row) {
    return List.of(HostTensor.vector(row, 10));
  }

  @Test
  void batchesShrinkUntilTheyFit() {
    // More than two rows ask for a tensor beyond the limit on elements.
    UnaryOperator<Tensor> body =
        x -> {
          Tensor side = Raw.size(x).greater(2).cast(INT32).mul(1 << 16).add(1);
          return Raw.fill(Tf.stack(side, side), x.reduceMin().mul(0))
              .reduceSum()
              .add(x.mul(0))
              .add(Raw.size(x));
        };
    assertThat(score(unary(body, -1), 7, RowScorerTest::scalar))
        .containsExactly("[2]", "[2]", "[2]", "[2]", "[2]", "[2]", "[1]");
    assertThat(refused).isEmpty();
  }

  @Test
  void rowsGoInBatches() {
    assertThat(score(unary(x -> x.mul(0).add(Raw.size(x)), -1), 6, RowScorerTest::scalar))
        .containsExactly("[4]", "[4]", "[4]", "[4]", "[2]", "[2]");
  }

  @Test
  void byDefaultEachRowGetsTheScoreThatItWouldGetAlone() {
    batchSize = null;
    assertThat(score(unary(x -> x.sub(x.reduceMin()), -1), 600, RowScorerTest::scalar))
        .hasSize(600)
        .containsOnly("[0]");
    assertThat(notes).singleElement().asString().contains("(Min) works across the rows");
  }

  @Test
  void aModelThatCountsItsCallsIsCalledOnceForEachRow() {
    batchSize = null;
    Variable calls = Tf.variable(Tf.tensor(0));
    UnaryOperator<Tensor> body =
        x -> {
          calls.assignAdd(1);
          return x.mul(0).add(calls);
        };
    assertThat(score(unary(body, -1), 4, row -> row == 1 ? null : scalar(row)))
        .containsExactly("[1]", "-", "[2]", "[3]");
  }

  @Test
  void provenRowsShareACallWithoutANote() {
    batchSize = null;
    assertThat(score(unary(x -> x.reduceSum(1), -1, 2), 2, RowScorerTest::pair))
        .containsExactly("[10]", "[11]");
    assertThat(score(unary(x -> x.reduceSum(1), 4, 2), 2, RowScorerTest::pair))
        .containsExactly("[10]", "[11]");
    assertThat(notes).isEmpty();
  }

  @Test
  void anUnprovenFixedBatchIsFilledWithOneRow() {
    var sums = unary(x -> x.add(x.reduceSum(0)), 2, 2);
    assertThat(score(sums, 2, RowScorerTest::pair)).containsExactly("[1, 30]", "[2, 30]");
    for (Integer size : Arrays.asList(1, null)) {
      batchSize = size;
      assertThat(score(sums, 2, RowScorerTest::pair)).containsExactly("[0, 30]", "[3, 30]");
    }
    assertThat(notes).hasSize(1);
  }

  @Test
  void inputsWithoutRowsCountAsConstants() {
    batchSize = null;
    var summed =
        Tf.function((Tensor axis, Tensor x) -> Raw.cumsum(x, axis))
            .trace(TensorSpec.of("axis", INT32), TensorSpec.of("x", INT32, -1, 2));
    constants = Map.of("axis", Tf.tensor(1));
    assertThat(score(summed, 2, RowScorerTest::pair)).containsExactly("[0, 10]", "[1, 11]");
    assertThat(notes).isEmpty();

    constants = Map.of();
    assertThat(
            score(summed, 4, row -> List.of(HostTensor.scalar(1 - row / 2), pair(row).getFirst())))
        .containsExactly("[0, 10]", "[1, 11]", "[2, 10]", "[3, 10]");
    assertThat(notes).singleElement().asString().contains("(Cumsum) works across");
  }

  @Test
  void aFixedBatchIsFilledUp() {
    for (int size : new int[] {1, 2}) {
      assertThat(score(unary(x -> x.reduceSum(1), size, 2), 3, RowScorerTest::pair))
          .containsExactly("[10]", "[11]", "[12]");
    }
  }

  @Test
  void withoutABatchDimensionEachRowIsACall() {
    assertThat(score(unary(x -> x.add(1), 2), 2, RowScorerTest::pair))
        .containsExactly("[1, 11]", "[2, 11]");
    assertThat(score(unary(x -> x.reduceSum(), -1, 2), 2, RowScorerTest::pair))
        .containsExactly("[10]", "[11]");
  }

  @Test
  void aScalarInputEndsTheBatchWhenItChanges() {
    var scaled =
        Tf.function((Tensor factor, Tensor x) -> x.mul(factor))
            .trace(TensorSpec.of("factor", INT32), TensorSpec.of("x", INT32, -1));
    assertThat(score(scaled, 4, row -> List.of(HostTensor.scalar(row / 2), HostTensor.scalar(row))))
        .containsExactly("[0]", "[0]", "[2]", "[3]");
  }

  @Test
  void onlyTheRowsToBlameGoWithoutOutputs() {
    var lookup = unary(x -> Tf.tensor(10, 11, 12, 13).gather(x), -1);
    assertThat(score(lookup, 4, row -> row == 0 ? null : scalar(row == 2 ? 9 : row)))
        .containsExactly("-", "[11]", "-", "[13]");
    assertThat(refused).containsExactly(2);
  }

  @Test
  void anOutputOfAnotherLengthIsRefused() {
    assertThatThrownBy(
            () -> score(unary(x -> x.reshape(Shape.UNKNOWN), -1, 2), 3, RowScorerTest::pair))
        .hasMessageContaining("shape [6] for a batch of 3");
  }
}
