package dev.millrace;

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
