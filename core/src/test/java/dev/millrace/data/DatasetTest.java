package dev.millrace.data;

import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.INT32;
import static dev.millrace.types.DType.INT64;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.RaggedTensor;
import dev.millrace.Raw;
import dev.millrace.SparseTensor;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.nn.Layers;
import dev.millrace.nn.Loss;
import dev.millrace.nn.Optimizer;
import dev.millrace.nn.Trainer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DatasetTest {
  /** Returns each element, which is one tensor of integers, flat and as text. */
  static String text(Dataset dataset) {
    return String.join(
        " ",
        dataset.stream()
            .map(element -> Arrays.toString(element.tensor().toLongArray()).replace(" ", ""))
            .map(each -> each.contains(",") ? each : each.replaceAll("[\\[\\]]", ""))
            .toList());
  }

  /** Returns three copies of ten times the element. */
  static Dataset copies(Element element) {
    return Dataset.of(Element.of(element.tensor().mul(10))).repeat().take(3);
  }

  @Test
  void selectsElements() {
    assertThat(text(Dataset.range(10, 0, -3))).isEqualTo("10 7 4 1");
    assertThat(text(Dataset.range(3).repeat().skip(2).take(5))).isEqualTo("2 0 1 2 0");
    assertThat(text(Dataset.range(8).shard(3, 1).concatenate(Dataset.range(1).repeat(2))))
        .isEqualTo("1 4 7 0 0");
    assertThat(
            text(
                Dataset.range(9)
                    .filter(e -> e.tensor().greater(3))
                    .takeWhile(e -> e.tensor().less(7))))
        .isEqualTo("4 5 6");
    Dataset parts = Dataset.of(Element.of(Dataset.range(2)), Element.of(Dataset.range(1)));
    assertThat(text(parts.flatMap(Element::dataset))).isEqualTo("0 1 0");
    assertThat(text(Dataset.range(0).repeat())).isEmpty();
  }

  @Test
  void shufflesAsPythonDoesForTheSameSeed() {
    Dataset shuffled = Dataset.range(10).shuffle(4, 1).batch(10);
    assertThat(text(shuffled)).isEqualTo("[0,4,5,1,2,7,9,8,6,3]");
    assertThat(text(shuffled)).isEqualTo("[2,1,3,4,6,8,7,9,5,0]");
    Dataset unseeded = Dataset.range(100).shuffle(100);
    assertThat(text(unseeded)).isNotEqualTo(text(unseeded));
  }

  @Test
  void mapsWithCapturedValues() {
    Variable factor = Tf.variable(tensor(2L));
    Tensor offset = tensor(1L).add(99);
    Dataset mapped = Dataset.range(3).map(e -> e.tensor().mul(factor).add(offset));
    assertThat(text(mapped)).isEqualTo("100 102 104");
    factor.assign(tensor(5L));
    assertThat(text(mapped)).isEqualTo("100 105 110");
  }

  @Test
  void parallelStagesKeepTheOrder() {
    Dataset numbers = Dataset.range(3000);
    String expected =
        text(numbers.interleave(DatasetTest::copies, 5, 2).map(e -> e.tensor().add(1)));
    for (int calls : new int[] {1, 4, Dataset.AUTOTUNE}) {
      Dataset parallel =
          numbers.interleave(DatasetTest::copies, 5, 2, calls).map(e -> e.tensor().add(1), calls);
      assertThat(text(parallel.prefetch(1).prefetch())).isEqualTo(expected);
    }
    assertThat(expected).startsWith("1 1 11 11 21 21 31 31 41 41 1 11 21 31 41 51 51");
  }

  @Test
  void groupsElements() {
    assertThat(text(Dataset.range(5).batch(2))).isEqualTo("[0,1] [2,3] 4");
    assertThat(text(Dataset.range(5).batch(2, true).unbatch())).isEqualTo("0 1 2 3");
    assertThat(text(Dataset.range(4).batch(3).paddedBatch(2, Map.of("0", tensor(-1L)))))
        .isEqualTo("[0,1,2,3,-1,-1]");
    assertThat(text(Dataset.range(6).window(2, 3, 2, false).flatMap(w -> w.dataset().batch(9))))
        .isEqualTo("[0,2] [3,5]");
    assertFails(INVALID_ARGUMENT, () -> text(Dataset.range(4).batch(3).batch(2)))
        .hasMessageContaining("int64[3] in the first element and int64[1] in element 1");
  }

  @Test
  void componentsHaveNamesAndPositions() {
    Dataset named =
        Dataset.tensorSlices(Map.of("y", tensor(1, 2, 3), "x", Tf.zeros(3, 4)))
            .map(e -> e.with("x", e.get("x").add(1)).with("z", e.get("y").neg()).without("y"));
    assertThat(named.batch(2).elementSpec())
        .containsExactly(TensorSpec.of("x", FLOAT32, -1, 4), TensorSpec.of("z", INT32, -1));
    Element first = named.enumerate().iterator().next();
    assertThat(first.names()).containsExactly("0", "1.x", "1.z");
    assertThat(first.get(2).toInt()).isEqualTo(-1);
    assertThat(named.window(2, 2, 1, true).iterator().next().dataset().elementSpec())
        .isEqualTo(named.elementSpec());
    assertFails(NOT_FOUND, () -> first.get("y")).hasMessageContaining("[0, 1.x, 1.z]");
    assertFails(INVALID_ARGUMENT, first::tensor).hasMessageContaining("Name one with get");
  }

  @Test
  void holdsSparseAndRaggedTensors() {
    RaggedTensor ragged = RaggedTensor.ofRowLengths(tensor(1, 2, 3), 2, 0, 1);
    Tensor dense = tensor(new int[][] {{0, 5}, {0, 0}, {6, 0}});
    Dataset rows = Dataset.tensorSlices(Map.of("r", ragged, "s", SparseTensor.of(dense)));
    assertThat(text(rows.map(e -> e.get("r")))).isEqualTo("[1,2]  3");
    Element all = rows.batch(2).unbatch().batch(3).iterator().next();
    assertThat(all.ragged("r").rowSplits().getFirst().toLongArray()).containsExactly(0, 2, 2, 3);
    assertThat(all.sparse("s").toDense().toIntArray()).containsExactly(0, 5, 0, 0, 6, 0);
    assertFails(INVALID_ARGUMENT, () -> all.get("s")).hasMessageContaining("sparse(name)");
  }

  @Test
  void knowsItsLengthWithoutReading() {
    assertThat(Dataset.range(10).map(e -> e).batch(4).repeat(2).cardinality()).isEqualTo(6);
    assertThat(Dataset.range(10).repeat().cardinality()).isEqualTo(Dataset.INFINITE);
    assertThat(Dataset.range(10).filter(_ -> tensor(true)).cardinality())
        .isEqualTo(Dataset.UNKNOWN);
    assertThat(Dataset.range(Long.MIN_VALUE, 1L << 62, 1L << 62).cardinality()).isEqualTo(3);
  }

  @Test
  void goesOnAfterAnElementFails() {
    Dataset numbers =
        Dataset.tensorSlices(tensor("1", "two", "3"))
            .map(e -> Raw.stringToNumber(e.tensor(), o -> o.outType(INT64)), 2);
    DatasetIterator pass = numbers.iterator();
    assertThat(pass.next().tensor().toLong()).isEqualTo(1);
    assertFails(INVALID_ARGUMENT, pass::hasNext).hasMessageContaining("two");
    assertThat(pass.next().tensor().toLong()).isEqualTo(3);
    assertThat(text(numbers.ignoreErrors())).isEqualTo("1 3");
  }

  @Test
  void cachesOnlyAWholePass(@TempDir Path folder) throws IOException {
    Dataset random = Dataset.range(50).shuffle(50);
    for (Dataset cached : List.of(random.cache(), random.cache(folder.resolve("numbers")))) {
      assertThat(cached.take(3).stream().count()).isEqualTo(3);
      assertThat(text(cached)).hasSameSizeAs(text(random)).isEqualTo(text(cached));
    }
    try (var files = Files.list(folder)) {
      assertThat(files.map(file -> file.getFileName().toString()))
          .containsExactlyInAnyOrder("numbers.index", "numbers.data-00000-of-00001");
    }
    assertFails(INVALID_ARGUMENT, () -> text(random.batch(2).cache(folder.resolve("numbers"))))
        .hasMessageContaining("another dataset");
  }

  @Test
  void refusesWhatCannotWork() {
    Dataset numbers = Dataset.range(3);
    assertFails(INVALID_ARGUMENT, () -> numbers.filter(Element::tensor))
        .hasMessageContaining("must return a bool scalar, but returns int64[]");
    assertFails(INVALID_ARGUMENT, () -> numbers.map(_ -> 1)).hasMessageContaining("Integer");
    assertFails(INVALID_ARGUMENT, () -> numbers.concatenate(Dataset.tensorSlices(tensor(1f, 2f))));
    assertFails(INVALID_ARGUMENT, () -> Dataset.tensorSlices(tensor(1, 2), tensor(1, 2, 3)));
    assertFails(INVALID_ARGUMENT, numbers::unbatch).hasMessageContaining("no rows");
    assertFails(INVALID_ARGUMENT, () -> numbers.shard(2, 2));
    assertFails(INVALID_ARGUMENT, () -> numbers.shuffle(0));
    assertFails(INVALID_ARGUMENT, () -> numbers.take(-1));
  }

  @Test
  void trainsAModel() {
    Tensor x = Tf.range(64).cast(FLOAT32).div(64).reshape(64, 1);
    Dataset examples = Dataset.tensorSlices(Map.of("size", x, "label", x.mul(3).sub(1)));
    Trainer trainer =
        Trainer.of(Layers.seeded(1).dense(1), Loss.meanSquaredError(), Optimizer.adam(0.1))
            .withListener(_ -> {});
    trainer.fit(examples.shuffle(64, 1).batch(8).prefetch(), 30);
    assertThat(trainer.evaluate(examples.batch(64)).get("loss")).isLessThan(1e-3);
    assertFails(INVALID_ARGUMENT, () -> trainer.fit(examples.map(e -> e.with("z", e.get(0))), 1))
        .hasMessageContaining("Element.of(inputs, labels)");
  }
}
