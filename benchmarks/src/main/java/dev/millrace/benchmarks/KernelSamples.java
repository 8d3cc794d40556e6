package dev.millrace.benchmarks;

import static dev.millrace.Tf.tensor;

import dev.millrace.Op;
import dev.millrace.Operand;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Some ops of each family of kernels. A sample takes a multiple of 16, and gives an op whose inputs
 * and outputs are in proportion to it, as is its job but for a logarithm.
 */
final class KernelSamples {
  private final Map<String, IntFunction<Op>> samples = new LinkedHashMap<>();
  private final Rng random = Rng.seeded(1);

  private KernelSamples() {}

  static Map<String, IntFunction<Op>> all() {
    var all = new KernelSamples();
    all.arithmetic();
    all.layout();
    all.searches();
    all.segments();
    all.sparse();
    all.networks();
    all.text();
    all.others();
    return all.samples;
  }

  private void arithmetic() {
    add("math.add", n -> op("AddV2", floats(n), floats(n)));
    add("math.broadcast", n -> op("Mul", floats(n / 4, 4), floats(n / 4, 1)));
    add("math.tanh", n -> op("Tanh", floats(n)));
    add("math.cast", n -> op("Cast", floats(n)).attr("DstT", DType.INT32));
    add("math.bincount", n -> op("Bincount", ids(n, n), tensor(n), floats(0)));
    add("reduction.rows", n -> op("Sum", floats(n / 4, 4), tensor(1)));
    add("reduction.columns", n -> op("Max", floats(n / 4, 4), tensor(0)));
    add("reduction.argmax", n -> op("ArgMax", floats(n), tensor(0)));
    add("reduction.argmax_short", n -> op("ArgMax", floats(n / 4, 4), tensor(1)));
    add("reduction.cumsum", n -> op("Cumsum", ids(9, n), tensor(0)));
  }

  private void layout() {
    add("array.transpose", n -> op("Transpose", floats(n / 16, 16), tensor(1, 0)));
    add("array.reverse", n -> op("ReverseV2", floats(n / 4, 4), tensor(new int[] {0})));
    add("array.tile", n -> op("Tile", floats(1, 4), tensor(n / 4, 1)));
    add("array.pad", n -> op("Pad", floats(n / 4, 4), tensor(Shape.of(2, 2), 1, 1, 1, 1)));
    add("array.pack_many", n -> Op.of("Pack").inputList(vectors(n / 16)));
    add("array.unpack_many", n -> op("Unpack", floats(n / 16, 16)).attr("num", n / 16));
    add("array.gather", n -> op("GatherV2", floats(n), ids(n, n), tensor(0)));
    add("array.gather_nd", n -> op("GatherNd", floats(n), ids(n, n).reshape(n, 1)));
    add(
        "array.scatter_nd",
        n -> op("ScatterNd", ids(n, n).reshape(n, 1), floats(n), tensor(new int[] {n})));
    add("array.one_hot", n -> op("OneHot", ids(8, n / 8), tensor(8), tensor(1f), tensor(0f)));
    add(
        "array.reverse_sequence",
        n -> op("ReverseSequence", floats(n / 8, 8), ids(9, n / 8)).attr("seq_dim", 1));
  }

  private void searches() {
    add("array.where", n -> op("Where", floats(n).greater(0)));
    add("array.sort", n -> op("TopKV2", floats(n), tensor(n)));
    add("array.top_of_ascending", n -> op("TopKV2", Tf.range(n), tensor(8)));
    add("array.median", n -> op("NthElement", floats(n), tensor(n / 2)));
    add("array.unique", n -> op("Unique", ids(n, n)));
    add("array.unique_strings", n -> op("Unique", words(n)));
    add("array.list_diff", n -> op("ListDiff", ids(n, n), ids(n, n)));
    add(
        "array.lower_bound",
        n -> op("LowerBound", Tf.range(n).reshape(1, n), ids(n, n).reshape(1, n)));
  }

  private void segments() {
    add("segment.sum", n -> op("SegmentSum", floats(n), runs(n)));
    add("segment.max", n -> op("SegmentMax", floats(n / 4, 4), runs(n / 4)));
    add("segment.unsorted", n -> op("UnsortedSegmentSum", floats(n), ids(n, n), tensor(n)));
    add("segment.lookup", n -> op("SparseSegmentMean", floats(n, 4), ids(n, n), runs(n)));
    add(
        "segment.gradient",
        n -> op("SparseSegmentSumGradV2", floats(n / 4, 4), ids(n, n), runs(n), tensor(n)));
  }

  private void sparse() {
    add("sparse.reorder", n -> op("SparseReorder", random.shuffle(cells(n)), floats(n), extent(n)));
    add("sparse.to_dense", n -> op("SparseToDense", cells(n), extent(n), floats(n), tensor(0f)));
    add(
        "sparse.product",
        n -> op("SparseTensorDenseMatMul", cells(n), floats(n), extent(n), floats(8, 4)));
    add("sparse.reduce", n -> op("SparseReduceSum", cells(n), floats(n), extent(n), tensor(1)));
    add("sparse.softmax", n -> op("SparseSoftmax", cells(n), floats(n), extent(n)));
    add(
        "sparse.add",
        n ->
            op(
                "SparseAdd",
                cells(n),
                floats(n),
                extent(n),
                cells(n),
                floats(n),
                extent(n),
                tensor(0f)));
    add(
        "sparse.fill_rows",
        n -> op("SparseFillEmptyRows", cells(n), floats(n), extent(n), tensor(0f)));
    add("sparse.reshape", n -> op("SparseReshape", cells(n), extent(n), tensor(-1L, 4L)));
    add(
        "sparse.split_many",
        n ->
            op("SparseSplit", tensor(0L), cells(n), floats(n), extent(n))
                .attr("num_split", Math.ceilDiv(n, 160)));
    add(
        "sparse.set_union",
        n ->
            op("DenseToDenseSetOperation", ids(n, n).reshape(2, -1), ids(n, n).reshape(2, -1))
                .attr("set_operation", "union"));
    add("ragged.range", n -> op("RaggedRange", tensor(0), ids(8, n / 4), tensor(1)));
    add(
        "ragged.gather",
        n ->
            splits("RaggedGather", n)
                .input(floats(n))
                .input(ids(n / 4, n / 4))
                .attr("OUTPUT_RAGGED_RANK", 1));
    add("ragged.to_sparse", n -> splits("RaggedTensorToSparse", n).input(floats(n)));
  }

  private void networks() {
    List<Integer> ones = List.of(1, 1, 1, 1);
    add("dense.product", n -> op("MatMul", floats(n / 16, 16), floats(16, 16)));
    add("dense.batched", n -> op("BatchMatMulV2", floats(n / 16, 4, 4), floats(n / 16, 4, 4)));
    add(
        "nn.convolution",
        n ->
            op("Conv2D", image(n), floats(3, 3, 1, 4))
                .attr("strides", ones)
                .attr("padding", "SAME"));
    add(
        "nn.max_pool",
        n ->
            op("MaxPool", image(n))
                .attr("ksize", List.of(1, 2, 2, 1))
                .attr("strides", ones)
                .attr("padding", "SAME"));
    add("nn.softmax", n -> op("Softmax", floats(n / 16, 16)));
    add("nn.in_top_k", n -> op("InTopKV2", floats(2, n / 2), ids(8, 2), tensor(n / 4)));
    add("linalg.inverse", n -> op("MatrixInverse", floats(n / 16, 4, 4)));
    add("linalg.qr", n -> op("Qr", floats(n / 4, 4)));
    add("signal.fft", n -> op("FFT", floats(n).cast(DType.COMPLEX64)));
    add("signal.fft_odd_length", n -> op("FFT", floats(n + 1).cast(DType.COMPLEX64)));
    add("image.resize", n -> op("ResizeBilinear", image(n), tensor(n / 2, 6)));
    add(
        "image.suppression",
        n ->
            op(
                "NonMaxSuppressionV3",
                random.uniform(n / 4, 4),
                floats(n / 4),
                tensor(10),
                tensor(0.5f),
                tensor(-9f)));
    add("image.png", n -> op("EncodePng", ids(256, n).cast(DType.UINT8).reshape(-1, 16, 1)));
  }

  private void text() {
    add("strings.hash", n -> op("StringToHashBucketFast", words(n)).attr("num_buckets", 1000));
    add("strings.join", n -> op("ReduceJoin", words(n), tensor(0)));
    add("strings.split", n -> op("StringSplitV2", sentence(n), tensor(" ")));
    add(
        "strings.replace",
        n -> op("StaticRegexReplace", sentence(n)).attr("pattern", "[1-4]+ ").attr("rewrite", "x"));
    add("strings.decode", n -> op("UnicodeDecode", sentence(n)).attr("input_encoding", "UTF-8"));
    add("strings.format", n -> op("AsString", floats(n)));
    add("parsing.numbers", n -> op("StringToNumber", words(n)));
    add("parsing.csv", n -> op("DecodeCSV", words(n)).inputList(List.of(floats(1))));
    add("parsing.serialize", n -> op("SerializeTensor", words(n)));
  }

  private void others() {
    add("random.uniform", n -> op("StatelessRandomUniform", tensor(new int[] {n}), tensor(1, 2)));
    add("random.shuffle", n -> op("RandomShuffle", floats(n)));
    add("random.multinomial", n -> op("Multinomial", floats(1, n), tensor(n)));
    add("list.from_tensor", n -> op("TensorListFromTensor", floats(n / 4, 4), tensor(-1)));
    add("lookup.find", n -> op("LookupTableFindV2", table(n), words(n), tensor(0f)));
  }

  private void add(String name, IntFunction<Op> sample) {
    samples.put(name, sample);
  }

  private static Op op(String name, Operand... inputs) {
    Op op = Op.of(name);
    for (Operand input : inputs) {
      op = op.input(input);
    }
    return op;
  }

  private Tensor floats(long... dims) {
    return random.normal(dims);
  }

  private List<Tensor> vectors(int count) {
    return IntStream.range(0, count).mapToObj(_ -> floats(16)).toList();
  }

  private Tensor image(int pixels) {
    return floats(1, pixels / 4, 4, 1);
  }

  private Tensor ids(int limit, int count) {
    return random.integers(0, limit, Shape.of(count));
  }

  /** Returns sorted ids, four of each. */
  private static Tensor runs(int count) {
    return tensor(IntStream.range(0, count).map(i -> i / 4).toArray());
  }

  /** Returns the coordinates of every other element of a matrix of this {@link #extent}. */
  private static Tensor cells(int count) {
    long[] pairs =
        LongStream.range(0, count).flatMap(i -> LongStream.of(i / 4, i % 4 * 2)).toArray();
    return tensor(Shape.of(count, 2), pairs);
  }

  private static Tensor extent(int count) {
    return tensor(count / 4L, 8L);
  }

  /** Starts an op on a ragged tensor with four values in each row. */
  private static Op splits(String name, int count) {
    return Op.of(name).inputList(List.of(Tf.range(0, count + 1, 4).cast(DType.INT64)));
  }

  private Tensor words(int count) {
    return op("AsString", ids(count, count)).execute().getFirst();
  }

  private Tensor sentence(int count) {
    return op("ReduceJoin", words(count), tensor(0))
        .attr("separator", " ")
        .execute()
        .getFirst()
        .reshape(1);
  }

  private Tensor table(int count) {
    Op create =
        Op.of("MutableHashTableV2")
            .attr("key_dtype", DType.STRING)
            .attr("value_dtype", DType.FLOAT32);
    Tensor table = create.execute().getFirst();
    op("LookupTableInsertV2", table, words(count), floats(count)).execute();
    return table;
  }
}
