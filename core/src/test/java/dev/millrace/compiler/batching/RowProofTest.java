package dev.millrace.compiler.batching;

import static dev.millrace.compiler.batching.Batches.assertRowsAgree;
import static dev.millrace.compiler.batching.Batches.numbers;
import static dev.millrace.compiler.batching.Batches.reason;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.INT32;
import static dev.millrace.types.DType.INT64;
import static dev.millrace.types.DType.STRING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.millrace.Context;
import dev.millrace.Index;
import dev.millrace.Op;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.graph.StandardOps;
import dev.millrace.model.ModelFunction;
import dev.millrace.model.SavedModel;
import dev.millrace.spi.CustomKernel;
import dev.millrace.spi.CustomOp;
import dev.millrace.types.Shape;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

class RowProofTest {
  private static final TensorSpec X = TensorSpec.of("x", FLOAT32, -1, 4);
  private static final Tensor BATCH = numbers(1, 4, 4);

  @TempDir Path folder;

  private DynamicTest yes(String name, Function<Tensor, Tensor> body) {
    return dynamicTest(
        name,
        () -> {
          ModelFunction function = Batches.model(folder, X, body);
          assertThat(reason(function, BATCH)).isEmpty();
          assertRowsAgree(function, BATCH);
        });
  }

  private DynamicTest no(String expected, Function<Tensor, Tensor> body) {
    return dynamicTest(
        expected,
        () ->
            assertThat(reason(Batches.model(folder, X, body), BATCH))
                .startsWith("Node '")
                .contains(expected));
  }

  private static Tensor rows(Tensor x) {
    return Tf.shape(x).slice(Index.at(0));
  }

  private static Tensor checked(Tensor x, Tensor condition) {
    var _ = Op.of("Assert").input(condition).inputList(List.of(x)).execute();
    return x.neg();
  }

  /** Runs a loop over the first axis that writes a list, as {@code map_fn} and an RNN do. */
  private static Tensor scan(Tensor x, Tensor start, BinaryOperator<Tensor> next) {
    Tensor any = Tf.tensor(-1);
    Tensor inputs = Raw.tensorListFromTensor(x, any);
    Tensor count = rows(x);
    List<Tensor> end =
        Tf.whileLoop(
            List.of(Tf.tensor(0), Raw.tensorListReserve(any, count, FLOAT32), start),
            state -> state.get(0).less(count),
            state -> {
              Tensor item = Raw.tensorListGetItem(inputs, state.get(0), any, FLOAT32);
              Tensor result = next.apply(state.get(2), item);
              return List.of(
                  state.get(0).add(1),
                  Raw.tensorListSetItem(state.get(1), state.get(0), result),
                  start.rank() == 0 ? state.get(2) : result);
            });
    return Raw.tensorListStack(end.get(1), any, FLOAT32);
  }

  /** Splits each row's first number at its zeros, and pads or cuts the pieces to a width. */
  private static Tensor pieces(Tensor x, long width) {
    List<Tensor> split =
        Op.of("StringSplitV2").input(Raw.asString(x.slice(":, 0"))).input(Tf.tensor("0")).execute();
    return Op.of("RaggedTensorToTensor")
        .input(Tf.tensor(-1L, width))
        .input(split.get(1))
        .input(Tf.tensor("-"))
        .inputList(List.of(split.get(2).slice("0"), split.get(0).slice(":, 0")))
        .attr("row_partition_types", List.of("FIRST_DIM_SIZE", "VALUE_ROWIDS"))
        .execute()
        .getFirst();
  }

  /** Returns the first three of a row's positive numbers and some zeros. */
  private static Tensor positives(Tensor row, int zeros) {
    Tensor flat = row.reshape(4);
    Tensor kept = flat.gather(Tf.where(flat.greater(0)).reshape(-1));
    return Tf.concat(List.of(kept, Tf.zeros(zeros)), 0).slice(Index.until(3));
  }

  private static Tensor crossed(Tensor x) {
    List<Tensor> cross =
        Op.of("SparseCross")
            .inputList(List.of())
            .inputList(List.of())
            .inputList(List.of())
            .inputList(List.of(Raw.asString(x), Raw.asString(x.neg())))
            .attr("hashed_output", true)
            .attr("num_buckets", 100)
            .attr("hash_key", 1)
            .attr("out_type", INT64)
            .attr("internal_type", STRING)
            .execute();
    return Raw.sparseToDense(cross.get(0), cross.get(2), cross.get(1), Tf.tensor(0L));
  }

  /** Treats positive numbers apart from the others, and puts the results back in order. */
  private static Tensor stitched(Tensor x, boolean swapsParts) {
    Tensor flat = x.reshape(-1);
    Tensor parts = flat.greater(0).cast(INT32);
    Tensor positions = Tf.range(Tf.tensor(0), Tf.size(flat), Tf.tensor(1));
    List<Tensor> values = Raw.dynamicPartition(flat, parts, 2);
    List<Tensor> results = List.of(values.get(0).neg(), values.get(1).exp());
    return Raw.dynamicStitch(
            Raw.dynamicPartition(positions, parts, 2), swapsParts ? results.reversed() : results)
        .reshape(Tf.shape(x));
  }

  private static Tensor trainingNorm(Tensor images, Tensor scale, String format) {
    return Op.of("FusedBatchNormV3")
        .input(images)
        .input(scale)
        .input(scale)
        .input(Tf.zeros(0))
        .input(Tf.zeros(0))
        .attr("data_format", format)
        .execute()
        .getFirst();
  }

  private static Tensor throughArray(Tensor x) {
    List<Tensor> array =
        Op.of("TensorArrayV3").input(Tf.tensor(4)).attr("dtype", FLOAT32).execute();
    Tensor flow = Raw.tensorArrayScatterV3(array.get(0), Tf.range(4), x, array.get(1));
    return Raw.tensorArrayReadV3(array.get(0), Tf.tensor(2), flow, FLOAT32);
  }

  @TestFactory
  Stream<DynamicTest> independentRowsAreProven() {
    Variable weights = Tf.variable(numbers(2, 4, 3));
    return Stream.of(
        yes("a layer", x -> x.matmul(weights).relu().softmax()),
        yes("a fold", x -> x.reshape(-1, 2).softmax().reshape(Tf.shape(x))),
        yes(
            "a fold with the rows inside",
            x -> x.transpose().reshape(-1, 1).exp().reshape(4, -1).transpose()),
        yes(
            "a copy for each row",
            x ->
                Raw.tile(weights.expandDims(0), Tf.stack(rows(x), Tf.tensor(1), Tf.tensor(1)))
                    .add(x.expandDims(2))),
        yes("a check of all rows", x -> checked(x, x.less(9).reduceAll())),
        yes("a check of the largest", x -> checked(x, x.cast(INT32).reduceMax().less(9))),
        yes("a check that there are rows", x -> checked(x, rows(x).greater(0))),
        yes("a check of a computed size", x -> checked(x, Tf.size(x).equal(rows(x).mul(4)))),
        yes("a choice by a variable", x -> Tf.cond(weights.reduceSum().greater(0), x::neg, x::exp)),
        yes(
            "a recurrence",
            x -> scan(x.transpose(), Tf.zerosLike(x.reduceSum(1)), Tensor::add).transpose()),
        yes("words cut to a width", x -> pieces(x, 7)),
        yes("a cross of columns", RowProofTest::crossed),
        yes("a partition that is undone", x -> stitched(x, false)),
        yes("a tensor array", x -> throughArray(x.transpose())),
        yes("a search that finds nothing", x -> checked(x, Tf.size(Tf.where(x.isNan())).equal(0))),
        yes(
            "a layer normalization",
            x -> trainingNorm(x.reshape(1, -1, 4, 1), x.reduceMax(1), "NCHW").reshape(-1, 4)),
        yes("a map that pads and cuts", x -> scan(x, Tf.tensor(0f), (_, row) -> positives(row, 3))),
        yes("a map", x -> scan(x, Tf.tensor(2f), (scale, row) -> row.cumsum(0).mul(scale))));
  }

  @TestFactory
  Stream<DynamicTest> dependentRowsAreRefused() {
    Variable calls = Tf.variable(Tf.tensor(0f));
    return Stream.of(
        no("(Mean) works across", x -> x.sub(x.reduceMean(0))),
        no("(Max) works across", x -> x.sub(x.cast(INT32).reduceMax().cast(FLOAT32))),
        no("(Softmax) works across", x -> x.transpose().softmax().transpose()),
        no("(Cumsum) works across", x -> x.cumsum(0)),
        no("(ReverseV2) works across", x -> x.reverse(0)),
        no("(Unique) is not known", x -> Tf.unique(x.reduceSum(1)).y()),
        no("(GatherV2) picks rows", x -> x.gather(x.argmax(1))),
        no("(StridedSlice) picks rows", x -> x.slice("::-1")),
        no("(MatMul) combines different rows", x -> x.matmul(x, false, true)),
        no("(Cast) uses the number of rows", x -> x.div(rows(x).cast(FLOAT32))),
        no("(Range) uses the position", x -> Tf.range(Tf.tensor(0), rows(x), Tf.tensor(1))),
        no("(Reshape) moves elements", x -> x.transpose().reshape(Tf.shape(x))),
        no("(Reshape) fails for a single row", x -> x.reshape(-1, 8).reshape(-1, 4)),
        no("(Tile) repeats", x -> x.tile(2, 1)),
        no("(ConcatV2) works across", x -> Tf.concat(List.of(x, x), 0)),
        no("(AddV2) may give each row a different", x -> x.add(numbers(3, 4, 4))),
        no("does not have one row for each", x -> x.reshape(-1, 2)),
        no("does not have one row for each", _ -> numbers(3, 1, 4)),
        no("(Any) works across", x -> checked(x, x.less(9).reduceAny())),
        no("(Equal) uses the number of rows", x -> checked(x, rows(x).equal(1))),
        no("takes one decision", x -> Tf.cond(x.less(0).reduceAll(), x::neg, x::exp)),
        no("takes one decision", x -> Tf.whileLoop(x, y -> y.less(9).reduceAll(), Tensor::exp)),
        no("(RaggedTensorToTensor) pads each row", x -> pieces(x, -1)),
        no("(Range) uses the position", x -> stitched(x, true)),
        no("(TensorArrayScatterV3)", RowProofTest::throughArray),
        no(
            "statistics of the batch",
            x -> trainingNorm(x.reshape(-1, 1, 1, 4), Tf.ones(4), "NHWC")),
        no("shapes may differ", x -> scan(x, Tf.tensor(0f), (_, row) -> positives(row, 2))),
        no("carries a value", x -> scan(x, Tf.zeros(4), Tensor::add)),
        no("(RandomUniform) changes state", x -> x.add(Raw.randomUniform(Tf.shape(x), FLOAT32))),
        no(
            "(AssignAddVariableOp) changes state",
            x -> {
              calls.assignAdd(1);
              return x.add(calls);
            }));
  }

  /** Swaps each row for the one before it, by way of a stack that the loop's values do not show. */
  private static Tensor throughStack(Tensor x) {
    Tensor stack = Raw.stackV2(Tf.tensor(-1), FLOAT32);
    var _ = Raw.stackPushV2(stack, Tf.zeros(4));
    return scan(
        x,
        Tf.tensor(0f),
        (_, row) -> {
          Tensor earlier = Raw.stackPopV2(stack, FLOAT32).reshape(4);
          var _ = Raw.stackPushV2(stack, row);
          return earlier;
        });
  }

  /** Each row pops another constant, so no op sees anything that depends on the rows. */
  private static Tensor popsConstants(Tensor x) {
    Tensor stack = Raw.stackV2(Tf.tensor(-1), FLOAT32);
    for (int i = 0; i < 4; i++) {
      var _ = Raw.stackPushV2(stack, Tf.tensor((float) i));
    }
    return scan(x, Tf.tensor(0f), (_, row) -> row.add(Raw.stackPopV2(stack, FLOAT32).reshape(1)));
  }

  @Test
  void stateThatNoTensorShowsIsRefused() {
    for (Function<Tensor, Tensor> body :
        List.<Function<Tensor, Tensor>>of(
            RowProofTest::throughStack, RowProofTest::popsConstants)) {
      ModelFunction function = Batches.model(folder, X, body);
      assertThatThrownBy(() -> assertRowsAgree(function, BATCH)).isInstanceOf(AssertionError.class);
      assertThat(reason(function, BATCH)).contains("state");
    }
  }

  @Test
  void aSizeThatOverflowsIsNotComparedAsForOneRow() {
    ModelFunction function =
        Batches.model(folder, X, x -> x.add(rows(x).mul(1 << 29).greater(0).cast(FLOAT32)));
    assertThatThrownBy(() -> assertRowsAgree(function, BATCH)).isInstanceOf(AssertionError.class);
    assertThat(reason(function, BATCH)).contains("uses the number of rows");
  }

  @Test
  void shapesThatAreNotCheckedAreNotProvenEither() {
    Path path = folder.resolve("unchecked");
    SavedModel.save(path, Tf.function((Tensor x) -> x.softmax()).trace(X));
    ModelFunction function = SavedModel.loader().checkShapes(false).load(path).signature();
    assertThat(reason(function, BATCH)).isEmpty();
    assertThat(reason(function, Tf.zeros(4))).contains("do not fit");
  }

  @Test
  void aSharedInputIsAConstant() {
    Path path = folder.resolve("shared");
    var sum = Tf.function((Tensor x, Tensor y) -> x.add(y));
    SavedModel.save(path, sum.trace(X, new TensorSpec("y", FLOAT32, Shape.unknown())));
    ModelFunction function = SavedModel.load(path).signature();
    Set<String> y = Set.of("y");
    assertThat(function.whyNotBatchable(Map.of("x", BATCH, "y", Tf.tensor(1f)), y)).isEmpty();
    assertThat(function.whyNotBatchable(Map.of("x", BATCH, "y", Tf.zeros(1, 4)), y)).isEmpty();
    assertThat(function.whyNotBatchable(Map.of("x", BATCH, "y", BATCH), y).orElseThrow())
        .contains("different operand");
    assertThat(function.whyNotBatchable(Map.of("x", BATCH, "y", BATCH), Set.of("x", "y")))
        .contains("The call has no inputs with rows.");
    assertThatThrownBy(() -> function.whyNotBatchable(Map.of("x", BATCH), y))
        .hasMessageContaining("shared input 'y'");
  }

  @Test
  void theSampleDecidesWhereTheSignatureCannot() {
    ModelFunction function =
        Batches.model(
            folder,
            TensorSpec.of("x", FLOAT32, -1, -1),
            x -> x.reshape(-1, 2).softmax().reshape(Tf.shape(x)));
    assertThat(reason(function, numbers(0, 2, 6))).isEmpty();
    assertThat(reason(function, numbers(0, 2, 3))).contains("(Reshape)");
  }

  @Test
  void inputsMustHaveRows() {
    ModelFunction fixed = Batches.model(folder, TensorSpec.of("x", FLOAT32, 4, 4), Tensor::neg);
    assertThat(reason(fixed, BATCH)).contains("fixed at 4");
    assertThat(reason(fixed, Tf.zeros(1))).contains("do not fit");
    var anyShape = new TensorSpec("x", FLOAT32, Shape.unknown());
    ModelFunction open = Batches.model(folder, anyShape, Tensor::neg);
    assertThat(reason(open, BATCH)).isEmpty();
    assertThat(reason(open, Tf.tensor(1f))).contains("scalar");

    var sum = Tf.function((Tensor x, Tensor y) -> x.add(y));
    SavedModel.save(folder.resolve("sum"), sum.trace(X, TensorSpec.of("y", FLOAT32, -1, 4)));
    ModelFunction two = SavedModel.load(folder.resolve("sum")).signature();
    assertThat(two.whyNotBatchable(Map.of("x", BATCH, "y", BATCH))).isEmpty();
    assertThat(two.whyNotBatchable(Map.of("x", BATCH, "y", Tf.zeros(1, 4))))
        .contains("Input 'y' has a first dimension of 1, but another input has 4.");
  }

  @Test
  void aCustomOpTakesPartIfItSaysSo() {
    CustomOp.Builder builder =
        CustomOp.named("RowProofDouble")
            .input("x: float32")
            .output("y: float32")
            .shapes(call -> List.of(call.input(0)));
    CustomKernel twice = call -> List.of(call.input(0).mul(2));
    CustomOp silent = builder.kernel(twice);
    CustomOp declared = builder.rowWise(1).kernel(twice);
    silent.register(Context.current());
    var body = Tf.function((Tensor x) -> Op.of(silent.name()).input(x).execute().getFirst());
    Path path = folder.resolve("custom");
    SavedModel.save(path, body.trace(X));
    assertThat(reason(SavedModel.loader().op(silent).load(path).signature(), BATCH))
        .contains("(RowProofDouble) is not known");
    assertThat(reason(SavedModel.loader().op(declared).load(path).signature(), BATCH)).isEmpty();
  }

  @Test
  void everyRuleNamesAnOp() {
    assertThat(StandardOps.names()).containsAll(Rules.ops());
  }
}
