package dev.millrace.features;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.nn.Layer;
import dev.millrace.types.DType;

/**
 * A layer that gives each value of its input an int64 index below {@link #size}, ready for one-hot
 * encoding or an embedding. The output has the input's shape.
 */
public sealed interface Indexer extends Layer permits Vocabulary, Hashing, Buckets {
  /** Returns the number of different indices. A vocabulary knows it only once it is adapted. */
  int size();

  /** Returns the dtype in which an exported model takes this layer's column. */
  DType inputType();

  /** Ignores the mask, since it treats each step alone. */
  @Override
  default Tensor call(Operand input, Operand mask, boolean training) {
    return call(input, training);
  }
}
