package dev.millrace.features;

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
}
