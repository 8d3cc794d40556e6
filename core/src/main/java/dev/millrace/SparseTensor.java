package dev.millrace;

import dev.millrace.types.DType;
import dev.millrace.types.StatusCode;
import java.util.Map;

/**
 * A tensor given by the places and values of the elements that are not zero. A signature lists it
 * as three tensors: for the name {@code x}, they are {@code x.indices}, {@code x.values} and {@code
 * x.dense_shape}.
 *
 * @param indices int64 [n, rank]: where each value is
 * @param values the n values
 * @param denseShape int64 [rank]: the shape of the dense equivalent
 */
public record SparseTensor(Tensor indices, Tensor values, Tensor denseShape) {
  /** Returns the sparse tensor of this name among a call's outputs. */
  public static SparseTensor from(Map<String, Tensor> outputs, String name) {
    return new SparseTensor(
        component(outputs, name + ".indices"),
        component(outputs, name + ".values"),
        component(outputs, name + ".dense_shape"));
  }

  /** Returns the elements of a numeric or bool tensor that are not zero. */
  public static SparseTensor of(Operand dense) {
    Tensor value = dense.asTensor();
    Tensor indices = Tf.where(value);
    return new SparseTensor(indices, value.gatherNd(indices), Shapes.of(value).cast(DType.INT64));
  }

  /** Returns the dense equivalent, with zeros or empty strings between the values. */
  public Tensor toDense() {
    return Raw.sparseToDense(
        indices, denseShape, values, Tf.zeros(values.dtype()), o -> o.validateIndices(false));
  }

  static Tensor component(Map<String, Tensor> outputs, String name) {
    Tensor tensor = outputs.get(name);
    if (tensor == null) {
      throw StatusCode.NOT_FOUND.error(
          "There is no output '%s'; there are %s.", name, outputs.keySet());
    }
    return tensor;
  }

  /** Returns the entries that pass this tensor as the input of this name. */
  public Map<String, Tensor> as(String name) {
    return Map.of(
        name + ".indices", indices, name + ".values", values, name + ".dense_shape", denseShape);
  }
}
