package dev.millrace.features;

import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.Operand;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.data.Dataset;
import dev.millrace.types.DType;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Numbers the strings or ids of a column from 1, the most frequent first, as Keras's {@code
 * StringLookup} and {@code IntegerLookup} do. Index 0 stands for every other value and for a gap,
 * which is the empty string or the id -1.
 *
 * {@snippet :
 * Vocabulary cities = Vocabulary.ofStrings().withMaxSize(1000).adapt(rows.map(row -> row.get("city")));
 * Layer embedded = nn.sequence(cities, nn.embedding(cities.size(), 8));
 * }
 */
public final class Vocabulary implements Indexer {
  private static final String NAME = "vocabulary";
  private static final String UNKNOWN_STRING = "[UNK]";
  private static final long UNKNOWN_ID = -1;

  private final DType keyType;
  private final int maxSize;
  private final long minCount;

  /**
   * All of the state, so that no checkpoint can hold a part of it. It is empty until the layer is
   * adapted, and then has at least the entry for index 0.
   */
  private final Tensor table;

  private Vocabulary(DType keyType, int maxSize, long minCount) {
    this.keyType = keyType;
    this.maxSize = maxSize;
    this.minCount = minCount;
    this.table = Tf.eagerly(() -> Raw.anonymousMutableHashTable(keyType, DType.INT64));
  }

  /** Returns a layer that will learn its strings from data. */
  public static Vocabulary ofStrings() {
    return new Vocabulary(DType.STRING, Integer.MAX_VALUE, 1);
  }

  /** Returns a layer that will learn its integer ids from data. */
  public static Vocabulary ofIds() {
    return new Vocabulary(DType.INT64, Integer.MAX_VALUE, 1);
  }

  /** Returns a layer that gives these strings the indices from 1, and needs no adapting. */
  public static Vocabulary of(String... strings) {
    List<String> all = Stream.concat(Stream.of(UNKNOWN_STRING), Stream.of(strings)).toList();
    require(
        !all.contains("") && all.stream().distinct().count() == all.size(),
        "The strings of a vocabulary must differ, and neither \"\" nor %s may be among them.",
        UNKNOWN_STRING);
    Vocabulary given = ofStrings();
    return Tf.eagerly(() -> given.fill(Tf.tensor(all.toArray(String[]::new))));
  }

  /** Returns a new layer that keeps only the most frequent values. The size counts index 0. */
  public Vocabulary withMaxSize(int size) {
    require(size > 1, "The size is %d, but must be at least 2, since it counts index 0.", size);
    Adaptation.requireNotDone(isAdapted(), NAME);
    return new Vocabulary(keyType, size, minCount);
  }

  /**
   * Returns a new layer that leaves out values which occur fewer times than this. They get index 0,
   * from which the model then learns what to make of a value that it has not seen.
   */
  public Vocabulary withMinCount(long count) {
    require(count > 0, "The count is %d, but must be above 0.", count);
    Adaptation.requireNotDone(isAdapted(), NAME);
    return new Vocabulary(keyType, maxSize, count);
  }

  /**
   * Learns from a dataset of one component, batched or not, and returns this layer. It holds a
   * count for each different value while it reads. A layer adapts once.
   */
  @CanIgnoreReturnValue
  public Vocabulary adapt(Dataset values) {
    Adaptation.run(this, this::start, values);
    return this;
  }

  /** Like {@link #adapt(Dataset)}, for the values of one tensor. */
  @CanIgnoreReturnValue
  public Vocabulary adapt(Tensor values) {
    Adaptation.run(start(), values);
    return this;
  }

  /** Tells whether it has its values: given, adapted or restored from a checkpoint. */
  public boolean isAdapted() {
    return entries() > 0;
  }

  /** Returns the value of each index. The first is {@code [UNK]} or -1. */
  public Tensor values() {
    int size = size();
    return Tf.eagerly(() -> {
      var pairs = Raw.lookupTableExportV2(table, keyType, DType.INT64);
      return pairs.keys().gather(Raw.invertPermutation(pairs.values())).reshape(size);
    });
  }

  @Override
  public Tensor call(Operand input, boolean training) {
    Adaptation.requireDone(isAdapted(), NAME);
    Tensor keys = Inputs.keys(input, keyType, NAME);
    // A graph cannot tell the shape of what a table holds, but later layers need it.
    return Raw.ensureShape(Raw.lookupTableFindV2(table, keys, Tf.tensor(0L)), keys.shape());
  }

  @Override
  public int size() {
    int size = entries();
    Adaptation.requireDone(size > 0, NAME);
    return size;
  }

  @Override
  public DType inputType() {
    return keyType;
  }

  @Override
  public Map<String, ?> children() {
    return Map.of("table", table);
  }

  private int entries() {
    return Tf.eagerly(() -> (int) Raw.lookupTableSizeV2(table).toLong());
  }

  @CanIgnoreReturnValue
  private Vocabulary fill(Tensor keys) {
    Raw.lookupTableImportV2(table, keys, Tf.range(keys.shape().dim(0)).cast(DType.INT64));
    return this;
  }

  Statistic start() {
    Adaptation.requireNotDone(isAdapted(), NAME);
    if (keyType == DType.INT64) {
      return new Counts<>(
          List.of(UNKNOWN_ID),
          keys -> Arrays.stream(keys.toLongArray()).boxed(),
          ids -> Tf.tensor(ids.mapToLong(id -> id).toArray()));
    }
    // With a character for each byte, any bytes survive, and strings sort as their bytes do.
    return new Counts<>(
        List.of(UNKNOWN_STRING, ""),
        keys -> Arrays.stream(keys.toByteStrings()).map(bytes -> new String(bytes, ISO_8859_1)),
        texts -> Tf.byteStrings(texts.map(t -> t.getBytes(ISO_8859_1)).toArray(byte[][]::new)));
  }

  private final class Counts<K extends Comparable<K>> implements Statistic {
    private final Map<K, long[]> counts = new HashMap<>();

    /** The values that get index 0 however often they occur. The first is its name. */
    private final List<K> reserved;

    private final Function<Tensor, Stream<K>> fromTensor;
    private final Function<Stream<K>, Tensor> toTensor;

    Counts(
        List<K> reserved,
        Function<Tensor, Stream<K>> fromTensor,
        Function<Stream<K>, Tensor> toTensor) {
      this.reserved = reserved;
      this.fromTensor = fromTensor;
      this.toTensor = toTensor;
    }

    @Override
    public void add(Tensor values) {
      fromTensor
          .apply(Inputs.keys(values, keyType, NAME))
          .forEach(key -> counts.computeIfAbsent(key, _ -> new long[1])[0]++);
    }

    @Override
    public void finish() {
      reserved.forEach(counts::remove);
      // Of two values that are equally frequent, Keras puts the greater first.
      Comparator<Map.Entry<K, long[]>> rising =
          Comparator.<Map.Entry<K, long[]>>comparingLong(entry -> entry.getValue()[0])
              .thenComparing(Map.Entry::getKey);
      Stream<K> kept =
          counts.entrySet().stream()
              .filter(entry -> entry.getValue()[0] >= minCount)
              .sorted(rising.reversed())
              .limit(maxSize - 1L)
              .map(Map.Entry::getKey);
      fill(toTensor.apply(Stream.concat(Stream.of(reserved.getFirst()), kept)));
    }
  }
}
