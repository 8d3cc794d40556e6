package dev.millrace.compiler.batching;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.compiler.analysis.Inference;
import dev.millrace.compiler.batching.Extents.Extent;
import dev.millrace.compiler.batching.Layout.Mark;
import dev.millrace.compiler.batching.Layout.Sizes;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Arithmetic on shapes, which is followed as long as each size is a multiple of the row count. */
final class SizeRules {
  private static final Set<String> FIRST_INPUT_ONLY =
      Set.of("Cast", "GatherV2", "Identity", "Prod", "Squeeze", "StridedSlice", "Unpack");

  private static final Set<String> MOVE_FIRST_INPUT =
      Set.of(
          "ExpandDims",
          "Gather",
          "GatherV2",
          "Reshape",
          "ReverseV2",
          "Slice",
          "SplitV",
          "Squeeze",
          "StridedSlice",
          "Unpack");

  private SizeRules() {}

  static void register(Rules rules) {
    rules.add(String.join(" ", MOVE_FIRST_INPUT) + " ConcatV2 Pack Split", SizeRules::moveElements);
    rules.add("Cast", SizeRules::cast);
    rules.add("Prod", SizeRules::product);
    rules.add("Mul", SizeRules::multiply);
    rules.add("FloorDiv", SizeRules::divide);
    rules.add("Add AddV2 Maximum Minimum", step -> step.set(Sizes.of(common(step))));
    rules.add("Equal NotEqual Greater GreaterEqual Less LessEqual", SizeRules::compare);
    rules.add("BroadcastArgs", SizeRules::broadcastShapes);
  }

  /** Applies the rule of an op that only rearranges its inputs' elements, if this is one. */
  @CanIgnoreReturnValue
  static boolean moveElements(Step step) {
    switch (step.node().op()) {
      case "Split" -> move(step, 1, 2);
      case "Pack" -> move(step, 0, step.inputCount());
      case "ConcatV2" -> move(step, 0, step.inputCount() - 1);
      case String op when MOVE_FIRST_INPUT.contains(op) -> move(step, 0, 1);
      default -> {
        return false;
      }
    }
    return true;
  }

  /** Runs the op itself on tensors that number the elements, to see where each one goes. */
  private static void move(Step step, int from, int to) {
    List<Extent> all = new ArrayList<>();
    var inputs = new HostTensor[step.inputCount()];
    for (int i = 0; i < inputs.length; i++) {
      if (i < from || i >= to) {
        inputs[i] = step.constant(i);
      } else {
        step.require(isIndex(step.node().input(i)), Step.USES_COUNT);
        long[] numbers = new long[count(step, step.shape(i))];
        Arrays.setAll(numbers, j -> (long) all.size() + j);
        all.addAll(Extents.elements(step, i));
        inputs[i] = HostTensor.ofLongs(step.node().input(i).dtype(), step.shape(i), numbers);
      }
    }
    for (Output output : step.node().outputs()) {
      int _ = count(step, output.shape());
    }
    HostTensor[] moved = step.target().evaluate(step.node(), inputs);
    for (int i = 0; i < moved.length; i++) {
      List<Extent> elements =
          Arrays.stream(moved[i].toLongs()).mapToObj(number -> all.get((int) number)).toList();
      step.set(i, Extents.of(elements, step.refuse(Step.USES_COUNT).reason()));
    }
  }

  static int count(Step step, Shape shape) {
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
      step.require(!mayOverflow(step), Step.USES_COUNT);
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
    boolean isDecided =
        spread(step, 0) == spread(step, 1) || exceedsAlready(step, 0) || exceedsAlready(step, 1);
    if (isDecided && (!mayOverflow(step) || growAlike(step))) {
      step.set(Mark.SAME);
    } else {
      step.set(CheckRules.mixed(step, Step.USES_COUNT));
    }
  }

  /**
   * Tells whether an operand is a computed size, which a large batch could take past the range of
   * its integers. The sizes of a tensor that exists cannot be.
   */
  private static boolean mayOverflow(Step step) {
    return IntStream.range(0, step.inputCount())
        .anyMatch(i -> step.input(i) instanceof Sizes && !isFromShape(step.node().input(i)));
  }

  /** Sizes that are equal for one row stay so, even if they overflow. */
  private static boolean growAlike(Step step) {
    if (step.scaled(0) != step.scaled(1) || !step.shape(0).equals(step.shape(1))) {
      return false;
    }
    long[] a = step.partial(0);
    long[] b = step.partial(1);
    return IntStream.range(0, a.length)
        .allMatch(i -> (step.scaled(0) >>> i & 1) == 0 || (a[i] >= 0 && a[i] == b[i]));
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
    return isFromShape(tensor);
  }

  private static boolean isFromShape(Output tensor) {
    Node source = tensor.node();
    while (FIRST_INPUT_ONLY.contains(source.op()) && isIndex(source.output(0))) {
      source = source.input(0).node();
    }
    return source.is("Shape") || source.is("ShapeN") || source.is("Size");
  }
}
