package dev.millrace.kernel.lookup;

import static dev.millrace.testing.Strings.vector;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.runtime.Engine;
import dev.millrace.runtime.EngineOptions;
import dev.millrace.testing.Graphs;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LookupKernelsTest {
  private static final HostTensor ABSENT = HostTensor.scalar(-1L);

  private static Attributes toInt64(DType key) {
    return Attributes.of("key_dtype", key).with("value_dtype", DType.INT64);
  }

  private static HostTensor bucketTable() {
    return Ops.one(
        "AnonymousMutableDenseHashTable",
        toInt64(DType.INT64).with("initial_num_buckets", 4),
        HostTensor.scalar(-1L),
        HostTensor.scalar(-2L));
  }

  private static long[] find(HostTensor table, HostTensor keys) {
    return Ops.one("LookupTableFindV2", table, keys, ABSENT).toLongs();
  }

  private static void change(String op, HostTensor... inputs) {
    Ops.run(op, Attributes.NONE, inputs);
  }

  /** Few different bytes, among them zero, make keys that differ in one place or only in length. */
  @Property(tries = 30)
  void findsManyStringsAsAMapDoes(@ForAll long seed) {
    var random = new Random(seed);
    String[] keys = new String[random.nextInt(1, 5000)];
    Arrays.setAll(
        keys,
        _ ->
            Integer.toBinaryString(random.nextInt(1, 4 << random.nextInt(11)))
                .substring(1)
                .replace('0', '\0'));
    String[] stored = Arrays.copyOf(keys, keys.length / 8);
    Map<String, Long> expected = new HashMap<>();
    long[] ids = LongStream.range(0, stored.length).toArray();
    for (int i = 0; i < stored.length; i++) {
      expected.put(stored[i], ids[i]);
    }
    HostTensor table = Ops.one("AnonymousMutableHashTable", toInt64(DType.STRING));
    change("LookupTableInsertV2", table, vector(stored), HostTensor.vector(ids));
    assertThat(find(table, vector(keys)))
        .isEqualTo(Arrays.stream(keys).mapToLong(key -> expected.getOrDefault(key, -1L)).toArray());
  }

  @Test
  void mutableTablesActLikeAMap() {
    assertActsLikeAMap(bucketTable(), HostTensor::vector);
    assertActsLikeAMap(
        Ops.one("AnonymousMutableHashTable", toInt64(DType.INT64)), HostTensor::vector);
    assertActsLikeAMap(
        Ops.one("AnonymousMutableHashTable", toInt64(DType.STRING)),
        keys -> Ops.one("AsString", HostTensor.vector(keys)));
  }

  private static void assertActsLikeAMap(HostTensor table, Function<long[], HostTensor> asKeys) {
    var random = new Random(1);
    Map<Long, Long> expected = new HashMap<>();
    long[] all = LongStream.range(0, 500).toArray();
    for (int round = 0; round < 60; round++) {
      long[] keys = random.longs(80, 0, all.length).toArray();
      if (random.nextBoolean()) {
        long[] values = random.longs(keys.length).toArray();
        change("LookupTableInsertV2", table, asKeys.apply(keys), HostTensor.vector(values));
        IntStream.range(0, keys.length).forEach(i -> expected.put(keys[i], values[i]));
      } else {
        change("LookupTableRemoveV2", table, asKeys.apply(keys));
        Arrays.stream(keys).forEach(expected::remove);
      }
      assertThat(find(table, asKeys.apply(all)))
          .isEqualTo(Arrays.stream(all).map(key -> expected.getOrDefault(key, -1L)).toArray());
      assertThat(Ops.one("LookupTableSizeV2", table).asLong()).isEqualTo(expected.size());
    }
  }

  @Test
  void bucketsAreLaidOutAsInTensorFlowsCheckpoints() {
    HostTensor table = bucketTable();
    change(
        "LookupTableInsertV2",
        table,
        HostTensor.vector(1L, 9, 17, 4),
        HostTensor.vector(1L, 2, 3, 4));
    change("LookupTableRemoveV2", table, HostTensor.vector(9L));
    Attributes types = Attributes.of("Tkeys", DType.INT64).with("Tvalues", DType.INT64);
    HostTensor[] buckets = Ops.run("LookupTableExportV2", types, table);
    assertThat(buckets[0].toLongs()).containsExactly(-1, 1, -2, -1, 17, 4, -1, -1);

    HostTensor restored = bucketTable();
    change("LookupTableImportV2", restored, buckets[0], buckets[1]);
    assertThat(find(restored, HostTensor.vector(17L, 9, 4))).containsExactly(3, -1, 4);
  }

  @Test
  void aHashTableMustBeInitializedConsistently() {
    HostTensor table = Ops.one("HashTableV2", toInt64(DType.STRING));
    assertThatThrownBy(() -> find(table, vector("a"))).hasMessageContaining("not initialized");
    assertThatThrownBy(
            () -> change("InitializeTableV2", table, vector("a", "a"), HostTensor.vector(1L, 2)))
        .hasMessageContaining("two different values");
    change("InitializeTableV2", table, vector("a", "a"), HostTensor.vector(1L, 1));
    assertThat(find(table, vector("a", "b"))).containsExactly(1, -1);
  }

  @Test
  void oldReferenceHandlesShareATableByName() {
    var graph = new Graphs();
    Attributes attrs = toInt64(DType.STRING).with("shared_name", "words");
    Output keys = graph.constant(vector("a", "b"));
    Output values = graph.constant(HostTensor.vector(3L, 4));
    Node insert =
        graph.node(
            "LookupTableInsert",
            Attributes.NONE,
            graph.op("MutableHashTable", attrs),
            keys,
            values);
    Output found =
        graph.op(
            "LookupTableFind", graph.op("MutableHashTable", attrs), keys, graph.constant(ABSENT));
    Engine engine = new Engine(EngineOptions.defaults());
    graph.run(engine, List.of(), List.of(insert));
    assertThat(graph.run(engine, List.of(found), List.of())[0].toLongs()).containsExactly(3, 4);
  }

  @Test
  void readsAVocabularyFile(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("words.txt"), "cat\t7\r\ndog\t8\nemu");
    HostTensor name = HostTensor.scalar(file.toString());
    HostTensor table = Ops.one("AnonymousHashTable", toInt64(DType.STRING));
    Attributes columns = Attributes.of("key_index", 0).with("value_index", 1);
    assertThatThrownBy(() -> Ops.run("InitializeTableFromTextFileV2", columns, table, name))
        .hasMessageContaining("Line 3");
    Ops.run("InitializeTableFromTextFileV2", columns.with("vocab_size", 2), table, name);
    assertThat(find(table, vector("dog", "cat", "emu"))).containsExactly(8, 7, -1);
  }
}
