package dev.millrace.data;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.kernel.data.HostDataset;
import dev.millrace.types.DType;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;

/** Divides a dataset in two by a hash of each element's key, so that every epoch agrees. */
final class Splitting {
  private static final long BINS = 1_000_000;

  private Splitting() {}

  static Dataset.Split byPosition(Dataset data, double fraction, long seed) {
    Dataset.Split numbered = split(data.enumerate(), pair -> pair.get(0), fraction, seed);
    Function<Element, Element> unnumbered =
        pair -> new Element(data.form(), pair.components().subList(1, pair.size()));
    return new Dataset.Split(
        numbered.training().map(unnumbered), numbered.validation().map(unnumbered));
  }

  static Dataset.Split byColumn(Dataset data, String column, double fraction, long seed) {
    Function<Element, Tensor> key =
        row -> {
          Tensor value = row.get(column);
          require(
              value.rank() == 0 && (value.dtype() == DType.STRING || value.dtype().isInteger()),
              "To split by '%s', it must be one string or integer in each element, but is %s%s.",
              column,
              value.dtype(),
              value.shape());
          return value;
        };
    return split(data, key, fraction, seed);
  }

  private static Dataset.Split split(
      Dataset data, Function<Element, Tensor> key, double fraction, long seed) {
    require(
        fraction > 0 && fraction < 1,
        "The fraction for validation is %s, but must lie between 0 and 1.",
        fraction);
    Function<Element, Tensor> isHeldOut =
        key.andThen(value -> {
          Tensor text = value.dtype() == DType.STRING ? value : Raw.asString(value);
          return Raw.stringToHashBucketStrong(text, BINS, new long[] {seed, 0})
              .less(Math.round(fraction * BINS));
        });
    return new Dataset.Split(
        data.filter(isHeldOut.andThen(Tensor::logicalNot)), data.filter(isHeldOut));
  }

  /** Refuses a pipeline in which one element comes at several positions, and so in both parts. */
  static void requireFixedPositions(HostDataset pipeline) {
    Deque<HostDataset> stages = new ArrayDeque<>(List.of(pipeline));
    while (!stages.isEmpty()) {
      HostDataset stage = stages.remove();
      String op = stage.node().op();
      require(
          !op.startsWith("Shuffle") && !op.startsWith("Repeat"),
          "The dataset is shuffled or repeated, so validation rows would be trained on too. Split it first, or use splitBy.");
      stages.addAll(stage.inputs());
    }
  }
}
