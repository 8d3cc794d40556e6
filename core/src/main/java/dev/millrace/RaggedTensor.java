package dev.millrace;

import static dev.millrace.host.Arguments.require;

import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A tensor whose rows differ in length. A signature lists its components: for the name {@code x},
 * they are {@code x.flat_values}, {@code x.row_splits_0} and so on.
 *
 * @param flatValues the values of all rows, one row after another
 * @param rowSplits for each ragged dimension, outermost first: where each row starts, and then
 *     where the last one ends
 */
public record RaggedTensor(Tensor flatValues, List<Tensor> rowSplits) {
  private static final String FLAT_VALUES = ".flat_values";
  private static final String ROW_SPLITS = ".row_splits_";

  /** Creates a ragged tensor, with a copy of the list. */
  public RaggedTensor {
    rowSplits = List.copyOf(rowSplits);
  }

  /** Returns the tensor whose rows take these numbers of the values, one row after another. */
  public static RaggedTensor ofRowLengths(Tensor values, int... lengths) {
    long[] splits = new long[lengths.length + 1];
    for (int i = 0; i < lengths.length; i++) {
      require(lengths[i] >= 0, "Row %d has the negative length %d.", i, lengths[i]);
      splits[i + 1] = splits[i] + lengths[i];
    }
    long total = splits[lengths.length];
    long available = values.shape().size(0);
    require(
        available == total || available == Shape.UNKNOWN,
        "The rows take %d values, but there are %d.",
        total,
        available);
    return new RaggedTensor(values, List.of(Tf.tensor(splits)));
  }

  /** Returns the ragged tensor of this name among a call's outputs. */
  public static RaggedTensor from(Map<String, Tensor> outputs, String name) {
    List<Tensor> splits = new ArrayList<>();
    while (outputs.containsKey(name + ROW_SPLITS + splits.size())) {
      splits.add(outputs.get(name + ROW_SPLITS + splits.size()));
    }
    return new RaggedTensor(SparseTensor.component(outputs, name + FLAT_VALUES), splits);
  }

  /** Returns the entries that pass this tensor as the input of this name. */
  public Map<String, Tensor> as(String name) {
    var inputs = new HashMap<>(Map.of(name + FLAT_VALUES, flatValues));
    for (int i = 0; i < rowSplits.size(); i++) {
      inputs.put(name + ROW_SPLITS + i, rowSplits.get(i));
    }
    return Map.copyOf(inputs);
  }
}
