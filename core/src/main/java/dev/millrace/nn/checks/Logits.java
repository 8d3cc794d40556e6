package dev.millrace.nn.checks;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.graph.Node;
import dev.millrace.trace.SymbolicState;
import java.util.Set;

/**
 * Refuses probabilities in the place of logits, where a trace shows what they are. They would pass
 * through a second sigmoid or softmax, and give plausible but wrong numbers.
 */
public final class Logits {
  private static final Set<String> KEEP_VALUES =
      Set.of("Identity", "Reshape", "Squeeze", "ExpandDims", "EnsureShape", "StridedSlice", "Cast");

  private Logits() {}

  /** Returns predictions that are to pass through a sigmoid. */
  public static Tensor binary(Tensor predictions) {
    require(
        !source(predictions).equals("Sigmoid"),
        "This loss or score takes logits, but the model ends in a sigmoid. Train it without that,"
            + " and add the sigmoid when you export it.");
    return withoutSoftmax(predictions);
  }

  /** Returns predictions that are to pass through a softmax. */
  public static Tensor ofClasses(Tensor predictions) {
    require(
        predictions.rank() <= 0 || predictions.shape().size(-1) != 1,
        "A softmax of one logit is always 1, and the predictions have shape %s. Give the model an"
            + " output for each class, or use binaryCrossEntropy.",
        predictions.shape());
    return withoutSoftmax(predictions);
  }

  private static Tensor withoutSoftmax(Tensor predictions) {
    require(
        !source(predictions).equals("Softmax"),
        "This loss or score takes logits, but the model ends in a softmax. Train it without that,"
            + " and add the softmax when you export it. If it is part of a loaded model, follow"
            + " that with then(p -> p.maximum(1e-7).log()).");
    return predictions;
  }

  private static String source(Tensor predictions) {
    if (!(Bridge.state(predictions) instanceof SymbolicState symbol)) {
      return "";
    }
    Node node = symbol.output().node();
    while (KEEP_VALUES.contains(node.op())) {
      node = node.input(0).node();
    }
    return node.op();
  }
}
