package dev.millrace.features;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Operand;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.types.DType;
import java.util.Map;

/**
 * Spreads strings or ids over a fixed number of bins, with the indices of Keras's {@code Hashing}.
 * It needs no adapting and no memory, so it suits a column with too many values for a {@link
 * Vocabulary}. Values that share a bin look the same to the model. A gap has a bin like any value.
 */
public final class Hashing implements Indexer {
  private final DType keyType;
  private final int bins;

  private Hashing(DType keyType, int bins) {
    require(bins > 0, "The number of bins is %d, but must be above 0.", bins);
    this.keyType = keyType;
    this.bins = bins;
  }

  /** Returns a layer that hashes strings. */
  public static Hashing ofStrings(int bins) {
    return new Hashing(DType.STRING, bins);
  }

  /** Returns a layer that hashes integers. An id gets the bin of its decimal digits. */
  public static Hashing ofIds(int bins) {
    return new Hashing(DType.INT64, bins);
  }

  @Override
  public Tensor call(Operand input, boolean training) {
    Tensor keys = Inputs.keys(input, keyType, "hashing");
    return Raw.stringToHashBucketFast(keyType == DType.STRING ? keys : Raw.asString(keys), bins);
  }

  @Override
  public int size() {
    return bins;
  }

  @Override
  public DType inputType() {
    return keyType;
  }

  @Override
  public Map<String, ?> children() {
    return Map.of();
  }
}
