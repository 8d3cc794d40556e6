package dev.millrace.compiler.batching;

import dev.millrace.compiler.analysis.Inference;
import dev.millrace.compiler.batching.Layout.Mark;
import dev.millrace.compiler.batching.Layout.Sizes;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.IntStream;

/** Arithmetic on shapes, which is followed as long as each size is a multiple of the row count. */
final class SizeRules {
  private static final Set<String> FIRST_INPUT_ONLY =
      Set.of("Cast", "GatherV2", "Identity", "Prod", "Squeeze", "StridedSlice", "Unpack");

  private SizeRules() {}

  static void register(Rules rules) {
    rules.add(
        "ExpandDims Gather GatherV2 Reshape ReverseV2 Slice SplitV Squeeze StridedSlice Unpack",
        step -> move(step, 0, 1));
    rules.add("Split", step -> move(step, 1, 2));
    rules.add("Pack", step -> move(step, 0, step.inputCount()));
    rules.add("ConcatV2", step -> move(step, 0, step.inputCount() - 1));
    rules.add("Cast", SizeRules::cast);
    rules.add("Prod", SizeRules::product);
    rules.add("Mul", SizeRules::multiply);
    rules.add("FloorDiv", SizeRules::divide);
    rules.add("Add AddV2 Maximum Minimum", step -> step.set(Sizes.of(common(step))));
    rules.add("Equal NotEqual Greater GreaterEqual Less LessEqual", SizeRules::compare);
    rules.add("BroadcastArgs", SizeRules::broadcastShapes);
  }

  /** Runs the op itself on tensors that are 1 where an element grows with the rows. */
  private static void move(Step step, int from, int to) {
    var inputs = new HostTensor[step.inputCount()];
    Arrays.setAll(inputs, i -> i >= from && i < to ? marks(step, i) : step.constant(i));
    for (Output output : step.node().outputs()) {
      int _ = count(step, output.shape());
    }
    HostTensor[] moved = step.target().evaluate(step.node(), inputs);
    for (int i = 0; i < moved.length; i++) {
      long[] marks = moved[i].toLongs();
      long scaled = 0;
      for (int j = 0; j < moved[i].size(); j++) {
        scaled |= marks[j] << j;
      }
      step.set(i, Sizes.of(scaled));
    }
  }

  private static HostTensor marks(Step step, int input) {
    long[] marks = new long[count(step, step.shape(input))];
    long scaled = step.scaled(input);
    Arrays.setAll(marks, i -> scaled >>> i & 1);
    return HostTensor.ofLongs(step.node().input(input).dtype(), step.shape(input), marks);
  }

  private static int count(Step step, Shape shape) {
    step.require(shape.isKnown() && shape.elementCount() <= Long.SIZE, Step.USES_COUNT);
    return (int) shape.elementCount();
  }

  private static void cast(Step step) {
    step.require(isIndex(step.node().output(0)), Step.USES_COUNT);
    step.set(step.input(0));
  }

  static boolean isIndex(Output tensor) {
    return tensor.dtype() == DType.INT32 || tensor.dtype() == DType.INT64;
  }

  private static void product(Step step) {
    step.same(1);
    step.require(
        step.node().output(0).shape().elementCount() == 1
            && Long.bitCount(step.scaled(0)) == 1
            && isNeverNegative(step.node().input(0)),
        Step.USES_COUNT);
    step.set(new Sizes(1));
  }

  private static void multiply(Step step) {
    step.require(
        (spread(step, 0) & spread(step, 1)) == 0
            && IntStream.range(0, 2).allMatch(i -> isNeverNegative(step, i)),
        Step.USES_COUNT);
    step.set(Sizes.of(spread(step, 0) | spread(step, 1)));
  }

  private static void divide(Step step) {
    if (spread(step, 0) == spread(step, 1)) {
      step.set(Mark.SAME);
      return;
    }
    long[] divisor = step.constant(1).toLongs();
    step.require(
        divisor.length == 1
            && divisor[0] > 0
            && Arrays.stream(step.partial(0)).allMatch(size -> size >= 0 && size % divisor[0] == 0),
        Step.USES_COUNT);
    step.set(Sizes.of(spread(step, 0)));
  }

  private static void compare(Step step) {
    if (spread(step, 0) == spread(step, 1) || exceedsAlready(step, 0) || exceedsAlready(step, 1)) {
      step.set(Mark.SAME);
    } else {
      step.set(CheckRules.mixed(step, Step.USES_COUNT));
    }
  }

  /** A size that is above a number for one row is above it for any more. */
  private static boolean exceedsAlready(Step step, int input) {
    int other = 1 - input;
    if (!step.input(other).isSame() || step.rank(0) != 0 || step.rank(1) != 0) {
      return false;
    }
    long size = step.partial(input)[0];
    long bound = step.partial(other)[0];
    boolean allowsEqual =
        step.node().is(input == 0 ? "GreaterEqual" : "LessEqual")
            || step.node().is(input == 0 ? "Less" : "Greater");
    return size >= 0
        && bound != ShapeContext.UNKNOWN_VALUE
        && (size > bound || (allowsEqual && size == bound));
  }

  /** Each dimension that grows must meet an equal one, a 1, or none. */
  private static void broadcastShapes(Step step) {
    int rank = count(step, step.node().output(0).shape());
    long scaled = 0;
    for (int input = 0; input < 2; input++) {
      long[] own = step.partial(input);
      long[] other = step.partial(1 - input);
      for (int i = 0; i < own.length; i++) {
        int j = i + other.length - own.length;
        if ((step.scaled(input) >>> i & 1) != 0) {
          boolean bothGrow = j >= 0 && (step.scaled(1 - input) >>> j & 1) != 0;
          step.require(
              j < 0 || (other[j] >= 0 && other[j] == (bothGrow ? own[i] : 1)), Step.USES_COUNT);
          scaled |= 1L << (i + rank - own.length);
        }
      }
    }
    step.set(Sizes.of(scaled));
  }

  private static long common(Step step) {
    step.require(spread(step, 0) == spread(step, 1), Step.USES_COUNT);
    return spread(step, 0);
  }

  /** Returns an operand's bits as they are after broadcasting, which only a scalar may need. */
  private static long spread(Step step, int input) {
    Shape result = step.node().output(0).shape();
    int count = count(step, result);
    if (step.scaled(input) == 0 || step.shape(input).equals(result)) {
      return step.scaled(input);
    }
    step.require(step.rank(input) == 0 && count > 0, Step.USES_COUNT);
    return -1L >>> (Long.SIZE - count);
  }

  private static boolean isNeverNegative(Step step, int input) {
    return (step.input(input) instanceof Sizes && step.rank(input) == 0)
        || isNeverNegative(step.node().input(input));
  }

  /** A negative factor could give a -1 for one row, which a reshape reads as "the rest". */
  private static boolean isNeverNegative(Output tensor) {
    HostTensor value = Inference.knownValue(tensor);
    if (value != null) {
      return Arrays.stream(value.toLongs()).allMatch(size -> size >= 0);
    }
    Node source = tensor.node();
    while (FIRST_INPUT_ONLY.contains(source.op()) && isIndex(source.output(0))) {
      source = source.input(0).node();
    }
    return source.is("Shape") || source.is("ShapeN");
  }
}
