package dev.millrace.features;

import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Index;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.data.Dataset;
import dev.millrace.model.CheckpointReader;
import dev.millrace.nn.Layer;
import dev.millrace.testing.Fixtures;
import dev.millrace.types.DType;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The recorded values are from tools/write_feature_fixtures.py. */
class FeatureLayersTest {
  private static final CheckpointReader KERAS =
      CheckpointReader.open(Fixtures.path("features/keras"));
  private static final float NAN = Float.NaN;
  private static final float INFINITY = Float.POSITIVE_INFINITY;

  private static void assertGives(Layer layer, Tensor input, String recorded) {
    Tensor traced = Tf.function((Tensor x) -> layer.call(x)).call(input);
    for (Tensor output : List.of(layer.call(input), traced)) {
      assertThat(output.shape()).isEqualTo(input.shape());
      assertThat(output.cast(DType.FLOAT32).toFloatArray())
          .as(recorded)
          .containsExactly(KERAS.read(recorded).cast(DType.FLOAT32).toFloatArray(), within(2e-5f));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"strings", "ids"})
  void vocabulariesAndHashesMatchKeras(String kind) {
    boolean isText = kind.equals("strings");
    Supplier<Vocabulary> fresh = isText ? Vocabulary::ofStrings : Vocabulary::ofIds;
    Tensor data = KERAS.read(kind + "/data");
    Tensor probes = KERAS.read(kind + "/probes");
    assertGives(fresh.get().adapt(data), probes, kind + "/all");
    Vocabulary limited = fresh.get().withMaxSize(12).adapt(Dataset.tensorSlices(data).batch(7));
    assertGives(limited, probes, kind + "/limited");
    assertThat(limited.size()).isEqualTo(12);
    assertGives(isText ? Hashing.ofStrings(97) : Hashing.ofIds(97), probes, kind + "/hashed");
  }

  @Test
  void normalizationMatchesKeras() {
    Tensor data = KERAS.read("normalization/data");
    Dataset rows = Dataset.tensorSlices(data);
    assertGives(Normalization.ofColumn().adapt(data), data, "normalization/column");
    assertGives(Normalization.ofVectors(3).adapt(rows), data, "normalization/vectors");
    assertGives(Normalization.ofVectors(3).adapt(rows.batch(64)), data, "normalization/vectors");
  }

  @Test
  void bucketsMatchKeras() {
    for (int size : new int[] {3, 50, 150, 2345}) {
      Dataset values = Dataset.tensorSlices(KERAS.read("buckets/data").slice(Index.until(size)));
      for (int count : new int[] {2, 7, 10}) {
        float[] expected = KERAS.read("buckets/" + size + "/" + count).toFloatArray();
        float[] found = Buckets.quantiles(count).adapt(values).boundaries().toFloatArray();
        assertThat(Arrays.copyOf(found, expected.length)).containsExactly(expected, within(1e-5f));
      }
    }
    Tensor positions = Tf.range(100_000).cast(DType.INT64);
    Tensor many = positions.mul(7919).floorMod(100_003).add(positions.floorDiv(5));
    assertThat(Buckets.quantiles(8).adapt(many).boundaries().toFloatArray())
        .containsExactly(KERAS.read("buckets/long").toFloatArray(), within(1f));
    assertGives(Buckets.at(-1, 0, 2.5), KERAS.read("buckets/probes"), "buckets/given");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void bucketsOfALongStreamHoldEqualShares(boolean isSorted) {
    double[] values = new Random(1).doubles(750_000).map(x -> Math.exp(10 * x)).toArray();
    double[] sorted = values.clone();
    Arrays.sort(sorted);
    Tensor stream = tensor(isSorted ? sorted : values);
    float[] found = Buckets.quantiles(200).adapt(stream).boundaries().toFloatArray();
    for (int i = 0; i < found.length; i++) {
      double below = Math.abs(Arrays.binarySearch(sorted, found[i]));
      assertThat(below / sorted.length).isCloseTo((i + 1) / 200.0, within(2e-4));
    }
  }

  @Test
  void gapsAreLeftOutOfStatistics() {
    Tensor numbers = tensor(1f, NAN, 3f, INFINITY, 1f, 3f);
    assertThat(Normalization.ofColumn().adapt(numbers).call(numbers).toFloatArray())
        .containsExactly(-1, 0, 1, 0, -1, 1);
    Buckets buckets = Buckets.quantiles(2).adapt(tensor(1f, 2f, NAN, NAN, NAN, 3f, 4f));
    assertThat(buckets.call(numbers).toLongArray()).containsExactly(0, 2, 1, 2, 0, 1);
    assertThat(buckets.size()).isEqualTo(3);
    Vocabulary words = Vocabulary.ofStrings().adapt(tensor("", "a", "", "b", "a", ""));
    assertThat(words.values().toTextArray()).containsExactly("[UNK]", "a", "b");
    assertThat(words.call(tensor("b", "", "new")).toLongArray()).containsExactly(2, 0, 0);
  }

  @Test
  void constantAndEmptyColumnsAreHarmless() {
    Tensor probes = tensor(0.1f, -3e38f, 1e9f, NAN);
    for (Tensor column :
        List.of(tensor(0.1f, 0.1f, 0.1f), tensor(NAN, NAN), tensor(3e38f, 3e38f))) {
      assertThat(Normalization.ofColumn().adapt(column).call(probes).abs().toFloatArray())
          .containsOnly(0);
      assertThat(Buckets.quantiles(4).adapt(column).call(probes).reduceMax().toLong()).isEqualTo(4);
    }
    assertThat(Vocabulary.ofStrings().adapt(tensor("", "")).size()).isEqualTo(1);
    Tensor huge = tensor(-3e38f, 3e38f);
    assertThat(Normalization.ofColumn().adapt(huge).call(huge).toFloatArray())
        .containsExactly(new float[] {-1, 1}, within(1e-6f));
  }

  @Test
  void vocabulariesTakeAnyBytesAndDropRareValues() {
    Tensor bytes = Tf.byteStrings(new byte[] {-1}, new byte[] {-2}, new byte[] {-1});
    assertThat(Vocabulary.ofStrings().adapt(bytes).call(bytes).toLongArray())
        .containsExactly(1, 2, 1);
    Vocabulary common = Vocabulary.ofIds().withMinCount(2).adapt(tensor(4, 9, 4, 7, 7, 7));
    assertThat(common.values().toLongArray()).containsExactly(-1, 7, 4);
    assertThat(Vocabulary.of("x", "y").call(tensor("y")).toLong()).isEqualTo(2);
  }

  @Test
  void aLayerAdaptsOnceAndBeforeItIsUsed() {
    for (Layer layer :
        List.of(Vocabulary.ofIds(), Normalization.ofColumn(), Buckets.quantiles(3))) {
      assertFails(FAILED_PRECONDITION, () -> layer.call(tensor(1, 2)))
          .hasMessageContaining("not been adapted");
      assertFails(
          FAILED_PRECONDITION, () -> Tf.function((Tensor x) -> layer.call(x)).call(tensor(1)));
    }
    assertFails(FAILED_PRECONDITION, () -> Vocabulary.ofIds().size());
    assertFails(FAILED_PRECONDITION, () -> Vocabulary.of("a").adapt(tensor("b")));
    assertFails(FAILED_PRECONDITION, () -> Buckets.at(1).adapt(tensor(2f)));
    Normalization once = Normalization.ofColumn().adapt(tensor(1f));
    assertFails(FAILED_PRECONDITION, () -> once.adapt(tensor(2f))).hasMessageContaining("already");
  }

  @Test
  void badArgumentsAreRefused() {
    Dataset ids = Dataset.range(3);
    assertFails(INVALID_ARGUMENT, () -> Vocabulary.ofIds().adapt(ids.repeat()))
        .hasMessageContaining("never ends");
    assertFails(INVALID_ARGUMENT, () -> Vocabulary.ofIds().adapt(ids.take(0)))
        .hasMessageContaining("empty");
    assertFails(INVALID_ARGUMENT, () -> Vocabulary.ofIds().adapt(ids.enumerate()))
        .hasMessageContaining("one column");
    assertFails(INVALID_ARGUMENT, () -> Vocabulary.ofStrings().adapt(ids))
        .hasMessageContaining("takes strings");
    assertFails(INVALID_ARGUMENT, () -> Hashing.ofIds(4).call(tensor(1.5f)));
    assertFails(INVALID_ARGUMENT, () -> Normalization.ofColumn().adapt(tensor("a")));
    assertFails(INVALID_ARGUMENT, () -> Normalization.ofVectors(3).adapt(Tf.zeros(3, 2)));
    assertFails(INVALID_ARGUMENT, () -> Vocabulary.of("a", "a"));
    assertFails(INVALID_ARGUMENT, () -> Buckets.at(2, 1));
    assertFails(INVALID_ARGUMENT, () -> Buckets.quantiles(1));
    assertFails(INVALID_ARGUMENT, () -> Hashing.ofStrings(0));
  }
}
