package dev.millrace.data;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.bridge.Bridge;
import dev.millrace.bridge.DatasetParts;
import dev.millrace.bridge.ElementForm;
import dev.millrace.eager.Facades;
import dev.millrace.kernel.data.DatasetNode;
import dev.millrace.kernel.data.HostDataset;
import dev.millrace.types.Compression;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * A sequence of {@link Element}s that is computed as it is read, anew for each epoch. It is
 * immutable, and any thread may use it.
 *
 * {@snippet :
 * Dataset data = Dataset.tfRecords(Path.of("train"), "*.tfrecord")
 *     .parseExample(Map.of("x", Feature.fixed(FLOAT32, 4), "y", Feature.fixed(INT64)))
 *     .map(e -> e.with("x", e.get("x").div(255)))
 *     .shuffle(10_000).batch(32).prefetch();
 * for (Element batch : data) {
 *   train(batch.get("x"), batch.get("y"));
 * }
 * }
 *
 * <p>A pipeline is a graph of TensorFlow's dataset ops, so it can be sent to other processes. Each
 * function that it is given is traced: called once, with symbolic tensors, when it is given.
 */
public final class Dataset implements Iterable<Element> {
  static {
    Facades.register(
        Dataset.class,
        dataset -> new DatasetParts(dataset.handle(), dataset.form()),
        parts -> new Dataset(parts.handle(), parts.form()));
  }

  /** The {@link #cardinality} of a dataset that never ends. */
  public static final long INFINITE = HostDataset.INFINITE;

  /** The {@link #cardinality} of a dataset whose length only reading it shows. */
  public static final long UNKNOWN = HostDataset.UNKNOWN;

  /** As a number of parallel calls, leaves the choice to measurement. */
  public static final int AUTOTUNE = (int) DatasetNode.AUTOTUNE;

  /** What Python pairs an op's seed with if no global seed is set. */
  private static final long DEFAULT_GLOBAL_SEED = 87654321;

  private final Tensor handle;
  private final ElementForm form;

  /**
   * Another way to the same elements, if they are examples that can be parsed a batch at a time.
   */
  private final @Nullable Unparsed unparsed;

  private record Unparsed(Dataset records, ExampleParsing parsing) {}

  Dataset(Tensor handle, ElementForm form) {
    this(handle, form, null);
  }

  private Dataset(Tensor handle, ElementForm form, @Nullable Unparsed unparsed) {
    this.handle = handle;
    this.form = form;
    this.unparsed = unparsed;
  }

  /** Returns the int64 scalars from 0 up to, but not including, {@code stop}. */
  public static Dataset range(long stop) {
    return range(0, stop, 1);
  }

  /** Returns the int64 scalars from {@code start}, in steps, that come before {@code stop}. */
  public static Dataset range(long start, long stop, long step) {
    return new DatasetCall("RangeDataset")
        .input(start, stop, step)
        .giving(new ElementForm.Dense(DType.INT64, Shape.scalar()));
  }

  /** Returns the rows of one tensor, or of several side by side. */
  public static Dataset tensorSlices(Tensor... tensors) {
    return Sources.slices(Element.of(tensors));
  }

  /** Returns the rows of named parts side by side. They are as for {@link Element#of(Map)}. */
  public static Dataset tensorSlices(Map<String, ?> parts) {
    return Sources.slices(Element.of(parts));
  }

  /** Returns these elements, which may differ in their shapes alone. */
  public static Dataset of(Element... elements) {
    return Sources.list(List.of(elements));
  }

  /** Returns tuples of one element from each dataset, until the shortest ends. */
  public static Dataset zip(Dataset... datasets) {
    return Sources.zip(
        List.of(datasets), ElementForm.tuple(Arrays.stream(datasets).map(Dataset::form).toList()));
  }

  /**
   * Returns the names of the files in a folder that a pattern matches, sorted.
   *
   * @param pattern such as {@code *.png} or {@code 2026-??/part-*}
   * @throws MillraceException with NOT_FOUND if none matches
   */
  public static Dataset listFiles(Path folder, String pattern) {
    return tensorSlices(FileSources.names(FileSources.matching(folder, pattern)));
  }

  /** Returns the records of the TFRecord files that {@link #listFiles} finds. */
  public static Dataset tfRecords(Path folder, String pattern) {
    return FileSources.tfRecords(FileSources.matching(folder, pattern));
  }

  /** Returns the records of TFRecord files, as string scalars. Their compression is detected. */
  public static Dataset tfRecords(Path... files) {
    return FileSources.tfRecords(List.of(files));
  }

  /** Returns the records of the files that a tensor names, as in {@link #interleave}. */
  public static Dataset tfRecords(Tensor names, Compression compression) {
    return FileSources.tfRecords(names, Tf.tensor(compression.tensorFlowName()));
  }

  /** Returns the lines of the text files that {@link #listFiles} finds. */
  public static Dataset textLines(Path folder, String pattern) {
    return FileSources.textLines(FileSources.matching(folder, pattern));
  }

  /** Returns the lines of text files, which may be gzipped, without their line breaks. */
  public static Dataset textLines(Path... files) {
    return FileSources.textLines(List.of(files));
  }

  /** Returns the lines of the files that a tensor names, as in {@link #interleave}. */
  public static Dataset textLines(Tensor names, Compression compression) {
    return FileSources.textLines(names, Tf.tensor(compression.tensorFlowName()));
  }

  /** Returns the rows of the CSV files that {@link #listFiles} finds. */
  public static Dataset csv(CsvFormat format, Path folder, String pattern) {
    return FileSources.csv(FileSources.matching(folder, pattern), format);
  }

  /** Returns the rows of CSV files, which may be gzipped, with a named scalar for each column. */
  public static Dataset csv(CsvFormat format, Path... files) {
    return FileSources.csv(List.of(files), format);
  }

  /**
   * Returns the records of one size that lie between each file's header and footer, as string
   * scalars. A file whose name ends in {@code .gz} is decompressed.
   */
  public static Dataset fixedLengthRecords(
      long headerBytes, long recordBytes, long footerBytes, Path... files) {
    return FileSources.fixedLengthRecords(List.of(files), headerBytes, recordBytes, footerBytes);
  }

  /**
   * Parses elements that are serialized {@code tf.Example}s, or batches of them, into features. If
   * a {@link #batch} follows, with at most shuffles, repeats, takes, skips and shards between, each
   * batch is parsed as a whole, which is several times faster.
   */
  public Dataset parseExample(Map<String, Feature> features) {
    var parsing = new ExampleParsing(Map.copyOf(features));
    Dataset parsed = map(parsing::parse, AUTOTUNE);
    return parsing.commutesWithBatching(form)
        ? new Dataset(parsed.handle, parsed.form, new Unparsed(this, parsing))
        : parsed;
  }

  /**
   * Applies a function to each element.
   *
   * @param function returns a {@link Tensor} or an {@link Element}, or what {@link Element#of(Map)}
   *     takes as a part
   */
  public Dataset map(Function<Element, ?> function) {
    TracedStage stage = TracedStage.of("map", form, function);
    return op("MapDataset")
        .function("f", stage.function())
        .attr("preserve_cardinality", true)
        .giving(stage.result());
  }

  /**
   * Like {@link #map}, on a number of elements at a time, or {@link #AUTOTUNE}. The order stays.
   */
  public Dataset map(Function<Element, ?> function, int parallelCalls) {
    TracedStage stage = TracedStage.of("map", form, function);
    return op("ParallelMapDatasetV2")
        .function("f", stage.function())
        .input(parallelCalls)
        .attr("preserve_cardinality", true)
        .giving(stage.result());
  }

  /** Keeps the elements for which a function returns a true scalar. */
  public Dataset filter(Function<Element, Tensor> predicate) {
    return op("FilterDataset")
        .function("predicate", TracedStage.ofScalar("filter", DType.BOOL, form, predicate))
        .giving(form);
  }

  /** Ends before the first element for which a function returns a false scalar. */
  public Dataset takeWhile(Function<Element, Tensor> predicate) {
    return op("TakeWhileDataset")
        .function("predicate", TracedStage.ofScalar("takeWhile", DType.BOOL, form, predicate))
        .giving(form);
  }

  /** Makes a dataset of each element, and reads those one after another. */
  public Dataset flatMap(Function<Element, Dataset> function) {
    TracedStage stage = TracedStage.of("flatMap", form, function);
    return op("FlatMapDataset").function("f", stage.function()).giving(stage.innerForm());
  }

  /**
   * Makes a dataset of each element, and takes {@code blockLength} elements in turn from each of
   * {@code cycleLength} such datasets.
   */
  public Dataset interleave(Function<Element, Dataset> function, int cycleLength, int blockLength) {
    TracedStage stage = TracedStage.of("interleave", form, function);
    return op("InterleaveDataset")
        .function("f", stage.function())
        .input(cycleLength, blockLength)
        .giving(stage.innerForm());
  }

  /** Like {@link #interleave}, reading a number of datasets at a time, or {@link #AUTOTUNE}. */
  public Dataset interleave(
      Function<Element, Dataset> function, int cycleLength, int blockLength, int parallelCalls) {
    TracedStage stage = TracedStage.of("interleave", form, function);
    return op("ParallelInterleaveDatasetV4")
        .function("f", stage.function())
        .input(cycleLength, blockLength, AUTOTUNE, AUTOTUNE, parallelCalls)
        .giving(stage.innerForm());
  }

  /** Stacks every {@code size} elements along a new first axis. The last batch may be smaller. */
  public Dataset batch(int size) {
    return batch(size, false);
  }

  /** Like {@link #batch(int)}, and may drop a last batch that is smaller. */
  public Dataset batch(int size, boolean dropRemainder) {
    return unparsed == null
        ? Batching.batch(this, size, dropRemainder)
        : unparsed.records.batch(size, dropRemainder).map(unparsed.parsing::parse, AUTOTUNE);
  }

  /** Like {@link #batch(int)}, padding each axis to the batch's longest with zeros or "". */
  public Dataset paddedBatch(int size) {
    return paddedBatch(size, Map.of());
  }

  /** Like {@link #paddedBatch(int)}, with a scalar to pad some components with, by their names. */
  public Dataset paddedBatch(int size, Map<String, Tensor> padding) {
    return Batching.padded(this, size, padding);
  }

  /** Splits each element into its rows. */
  public Dataset unbatch() {
    return Batching.unbatch(this);
  }

  /**
   * Returns windows of {@code size} elements, each {@code shift} elements after the one before,
   * that hold every {@code stride}-th element. {@link Element#dataset()} reads one.
   *
   * @param dropRemainder whether to leave out the last windows, which are smaller
   */
  public Dataset window(long size, long shift, long stride, boolean dropRemainder) {
    return op("WindowDataset")
        .input(size, shift, stride, dropRemainder)
        .giving(form.withLeaves(leaf -> new ElementForm.Nested(leaf, Shape.scalar())));
  }

  /** Draws each element at random from a buffer of the next ones, in a new order for each epoch. */
  public Dataset shuffle(long bufferSize) {
    return shuffle(bufferSize, 0, 0);
  }

  /**
   * Like {@link #shuffle(long)}, with the orders that Python's {@code shuffle(bufferSize, seed)}
   * gives when there is no global seed.
   */
  public Dataset shuffle(long bufferSize, long seed) {
    return shuffle(bufferSize, DEFAULT_GLOBAL_SEED, Math.floorMod(seed, Integer.MAX_VALUE));
  }

  private Dataset shuffle(long bufferSize, long seed, long seed2) {
    return selecting(
        "ShuffleDatasetV3",
        call -> call.input(bufferSize, seed, seed2).placeholder("DummySeedGenerator"));
  }

  /** Starts again after each epoch, without end. */
  public Dataset repeat() {
    return selecting("RepeatDataset", call -> call.input(INFINITE));
  }

  /** Reads the elements {@code count} times over. */
  public Dataset repeat(long count) {
    return counted("RepeatDataset", count);
  }

  /** Ends after at most {@code count} elements. */
  public Dataset take(long count) {
    return counted("TakeDataset", count);
  }

  /** Leaves out the first {@code count} elements. */
  public Dataset skip(long count) {
    return counted("SkipDataset", count);
  }

  private Dataset counted(String op, long count) {
    require(count >= 0, "The count is %d, but must not be negative.", count);
    return selecting(op, call -> call.input(count));
  }

  /** Keeps every {@code count}-th element, from the one at {@code index}. */
  public Dataset shard(long count, long index) {
    return selecting("ShardDataset", call -> call.input(count, index));
  }

  /** The two parts of a dataset. Each element is in one of them, the same in every epoch. */
  public record Split(Dataset training, Dataset validation) {}

  /**
   * Sets about a fraction of the elements aside for validation, chosen by a hash of the seed and
   * each element's position. Both parts keep the order, and each reads this whole dataset.
   *
   * @throws MillraceException with INVALID_ARGUMENT if this dataset is shuffled or repeated
   */
  public Split split(double fraction, long seed) {
    Splitting.requireFixedPositions(host());
    return Splitting.byPosition(this, fraction, seed);
  }

  /**
   * Like {@link #split}, by a hash of a string or integer component. Rows with the same value stay
   * together, and stay in their part when the data is reordered or grows.
   */
  public Split splitBy(String component, double fraction, long seed) {
    return Splitting.byColumn(this, component, fraction, seed);
  }

  /** Goes on with another dataset, whose elements may differ in their shapes alone. */
  public Dataset concatenate(Dataset other) {
    return op("ConcatenateDataset").input(other).giving(Sources.covering(form, other.form));
  }

  /** Returns pairs of a position, from 0, and an element. */
  public Dataset enumerate() {
    Dataset positions =
        new DatasetCall("RangeDataset")
            .input(0, Long.MAX_VALUE, 1)
            .attr("replicate_on_split", true)
            .giving(new ElementForm.Dense(DType.INT64, Shape.scalar()));
    return zip(positions, this);
  }

  /** Leaves out the elements that fail. */
  public Dataset ignoreErrors() {
    return op("IgnoreErrorsDataset").giving(form);
  }

  /** Keeps the elements of the first complete epoch in memory, for the later ones. */
  public Dataset cache() {
    return op("CacheDatasetV2").input("").placeholder("DummyMemoryCache").giving(form);
  }

  /**
   * Like {@link #cache()}, in files whose names start with {@code prefix}. They are used whenever
   * they exist, so delete them if the pipeline changes, or take a snapshot, which notices that.
   */
  public Dataset cache(Path prefix) {
    return op("CacheDataset").input(FileSources.name(prefix)).giving(form);
  }

  /** Computes elements on another thread, as far ahead of the reader as helps. */
  public Dataset prefetch() {
    return op("PrefetchDataset").input(AUTOTUNE).giving(form);
  }

  /** Computes up to {@code count} elements ahead of the reader, on another thread. */
  public Dataset prefetch(int count) {
    require(count >= 0, "The count is %d, but must not be negative.", count);
    return op("PrefetchDataset").input(count).giving(form);
  }

  /** Like {@link #snapshot(Path, Compression)}, with {@link Compression#SNAPPY}. */
  public Dataset snapshot(Path folder) {
    return snapshot(folder, Compression.SNAPPY);
  }

  /**
   * Stores the elements of the first complete epoch in a folder. Later epochs, also in other
   * processes, read them from there, for as long as the pipeline up to here stays the same. A
   * change to the files that it reads goes unnoticed.
   */
  public Dataset snapshot(Path folder, Compression compression) {
    return Storing.snapshot(this, folder, compression);
  }

  /** Like {@link #save(Path, Compression)}, without compression. */
  public void save(Path folder) {
    save(folder, Compression.NONE);
  }

  /**
   * Writes all elements to a folder, which {@link #load(Path)} and Python's {@code Dataset.load}
   * read. A save that fails or is killed leaves nothing that loads.
   *
   * @throws MillraceException with ALREADY_EXISTS if the folder holds a dataset
   */
  public void save(Path folder, Compression compression) {
    Storing.save(this, folder, compression, null);
  }

  /**
   * Like {@link #save(Path, Compression)}, into several shards. Loading takes one element from each
   * in turn.
   *
   * @param shard returns the number of an element's shard, as an int64 scalar
   */
  public void save(Path folder, Compression compression, Function<Element, Tensor> shard) {
    Storing.save(this, folder, compression, shard);
  }

  /**
   * Returns a saved dataset or a distributed snapshot. The elements' types and the compression come
   * from the files. An iteration over a snapshot that is still being written reads each chunk once
   * it is committed, and ends when the snapshot does: complete, or with the error of its writer.
   *
   * @throws MillraceException with NOT_FOUND if the folder holds neither
   */
  public static Dataset load(Path folder) {
    return load(folder, false);
  }

  /**
   * Like {@link #load(Path)}, and may wait for a snapshot to start or for a save to finish.
   * Interrupting the thread, or cancelling its {@code Tf.cancellable} scope, ends the wait.
   */
  public static Dataset load(Path folder, boolean wait) {
    return Storing.load(folder, wait);
  }

  /** Returns the name, the dtype and what is known of the shape of each component. */
  public List<TensorSpec> elementSpec() {
    return specs(form);
  }

  /** Returns the number of elements, {@link #INFINITE} or {@link #UNKNOWN}, without reading any. */
  public long cardinality() {
    return host().cardinality();
  }

  /** Starts an epoch. */
  @Override
  public DatasetIterator iterator() {
    return new DatasetIterator(host(), form);
  }

  /** Returns an epoch as a stream. Like an iterator it need not be closed, but it may be. */
  public Stream<Element> stream() {
    DatasetIterator pass = iterator();
    int traits = Spliterator.ORDERED | Spliterator.NONNULL;
    return StreamSupport.stream(Spliterators.spliteratorUnknownSize(pass, traits), false)
        .onClose(pass::close);
  }

  @Override
  public void forEach(Consumer<? super Element> action) {
    try (DatasetIterator pass = iterator()) {
      pass.forEachRemaining(action);
    }
  }

  /** Returns text such as {@code Dataset[x: float32[?, 4], y: int64[?]]}. */
  @Override
  public String toString() {
    return "Dataset" + elementSpec();
  }

  private DatasetCall op(String name) {
    return new DatasetCall(name).input(this);
  }

  /** Applies an op that picks elements without looking at them. */
  private Dataset selecting(String op, UnaryOperator<DatasetCall> arguments) {
    return new Dataset(
        arguments.apply(op(op)).giving(form).handle,
        form,
        unparsed == null
            ? null
            : new Unparsed(unparsed.records.selecting(op, arguments), unparsed.parsing));
  }

  private HostDataset host() {
    require(
        !handle.isSymbolic(),
        "A dataset that is made while tracing cannot be read there. Return it from the function.");
    return Bridge.host(handle).asVariant(HostDataset.class);
  }

  Tensor handle() {
    return handle;
  }

  ElementForm form() {
    return form;
  }

  static List<TensorSpec> specs(ElementForm form) {
    List<String> names = form.leafNames();
    List<TensorSpec> specs = new ArrayList<>();
    for (ElementForm.Leaf leaf : form.leaves()) {
      DType dtype =
          switch (leaf) {
            case ElementForm.Dense dense -> dense.dtype();
            case ElementForm.Sparse sparse -> sparse.dtype();
            case ElementForm.Ragged ragged -> ragged.dtype();
            case ElementForm.Nested _ -> DType.VARIANT;
          };
      specs.add(new TensorSpec(names.get(specs.size()), dtype, leaf.shape()));
    }
    return List.copyOf(specs);
  }
}
