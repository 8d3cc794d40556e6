package dev.millrace.nn;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.Variable;
import dev.millrace.types.DType;
import java.util.Map;

/** Looks up a row of a table for each id. */
record Embedding(Variable table) implements Layer {
  @Override
  public Tensor call(Operand ids, boolean training) {
    require(
        ids.dtype().isInteger(),
        "An embedding takes integer ids, but got %s%s.",
        ids.dtype(),
        ids.shape());
    return table.gather(ids.dtype() == DType.INT32 ? ids : ids.cast(DType.INT64));
  }

  @Override
  public Tensor call(Operand input, Operand mask, boolean training) {
    return call(input, training);
  }

  @Override
  public Map<String, ?> children() {
    return Map.of("embeddings", table);
  }
}
