package dev.millrace.serving;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.host.HostTensor;
import dev.millrace.types.Shape;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Joins and cuts named tensors along their first dimension. */
final class Rows {
  private Rows() {}

  /** Tells whether two calls differ in nothing but their values and their number of rows. */
  static boolean areAlike(Map<String, Tensor> first, Map<String, Tensor> second) {
    if (first.size() != second.size()) {
      return false;
    }
    for (Map.Entry<String, Tensor> input : first.entrySet()) {
      Tensor one = input.getValue();
      Tensor other = second.get(input.getKey());
      if (other == null
          || other.dtype() != one.dtype()
          || !haveEqualRows(one.shape(), other.shape())) {
        return false;
      }
    }
    return true;
  }

  private static boolean haveEqualRows(Shape a, Shape b) {
    boolean equal = a.rank() == b.rank();
    for (int axis = 1; equal && axis < a.rank(); axis++) {
      equal = a.size(axis) == b.size(axis);
    }
    return equal;
  }

  static boolean haveCount(Map<String, Tensor> tensors, int rows) {
    return tensors.values().stream()
        .map(Tensor::shape)
        .allMatch(shape -> shape.rank() > 0 && shape.size(0) == rows);
  }

  static int count(List<Call> calls) {
    return calls.stream().mapToInt(call -> call.rows).sum();
  }

  /** Joins the inputs of calls that {@linkplain #areAlike are alike}. */
  static Map<String, Tensor> join(List<Call> calls) {
    int rows = count(calls);
    Map<String, Tensor> joined = new HashMap<>();
    calls
        .getFirst()
        .inputs
        .forEach((name, first) -> {
          HostTensor whole = HostTensor.zeros(first.dtype(), first.shape().with(0, rows));
          int at = 0;
          for (Call call : calls) {
            HostTensor value = Bridge.host(Objects.requireNonNull(call.inputs.get(name)));
            System.arraycopy(value.array(), 0, whole.array(), at, value.size());
            at += value.size();
          }
          joined.put(name, Bridge.tensor(whole));
        });
    return joined;
  }

  /** Copies some rows, so that the result keeps no other caller's rows in memory. */
  static Map<String, Tensor> cut(Map<String, Tensor> tensors, int from, int rows) {
    Map<String, Tensor> parts = LinkedHashMap.newLinkedHashMap(tensors.size());
    tensors.forEach((name, tensor) -> {
      HostTensor whole = Bridge.host(tensor);
      HostTensor part = HostTensor.zeros(whole.dtype(), whole.shape().with(0, rows));
      System.arraycopy(
          whole.array(), from * (whole.size() / whole.dim(0)), part.array(), 0, part.size());
      parts.put(name, Bridge.tensor(part));
    });
    return Collections.unmodifiableMap(parts);
  }
}
