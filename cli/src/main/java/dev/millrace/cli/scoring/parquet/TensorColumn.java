package dev.millrace.cli.scoring.parquet;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.TensorSpec;
import dev.millrace.cli.scoring.parquet.ColumnType.ListOf;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;

/** Stores a model's output: as a scalar if it always has one value, and else as nested lists. */
final class TensorColumn {
  private final TensorSpec spec;
  private final boolean single;
  private final int rank;

  /**
   * @param spec the output, with the shape of one row's value
   * @param first the shape in the first row, or the same again if there are no rows
   */
  TensorColumn(TensorSpec spec, Shape first) {
    this.spec = spec;
    this.single = spec.shape().elementCount() == 1;
    this.rank = single || !first.hasRank() ? 0 : first.rank();
  }

  ColumnType type() {
    DType dtype = spec.dtype();
    ColumnType type =
        switch (dtype) {
          case STRING -> Scalar.TEXT;
          case BOOL -> Scalar.BOOLEAN;
          case FLOAT64 -> Scalar.DOUBLE;
          case INT32 -> Scalar.INT32;
          case INT64 -> Scalar.INT64;
          default ->
              dtype.isFloating() // Spark does not read float16.
                  ? Scalar.FLOAT
                  : Scalar.integer(Byte.SIZE * dtype.byteSize(), !dtype.isUnsigned());
        };
    for (int axis = 0; axis < rank; axis++) {
      type = ListOf.of(type, true);
    }
    return type;
  }

  Object value(HostTensor tensor) {
    if (!single && tensor.rank() != rank) {
      throw invalid(
          "Output '%s' has shape %s here and %d dimensions in the first row, so it does not fit a Parquet column. Write a .jsonl file.",
          spec.name(), tensor.shape(), rank);
    }
    Object elements =
        switch (tensor.dtype()) {
          case STRING, BOOL, FLOAT32, FLOAT64, INT32, INT64, UINT64 -> tensor.array();
          default -> tensor.dtype().isFloating() ? tensor.toFloats() : tensor.toLongs();
        };
    return nest(tensor, elements, 0, 0);
  }

  private Object nest(HostTensor tensor, Object elements, int axis, int index) {
    if (axis == rank) {
      return elements instanceof float[] floats ? floats[index] : Array.get(elements, index);
    }
    int size = tensor.dim(axis);
    List<Object> list = new ArrayList<>(size);
    for (int i = 0; i < size; i++) {
      list.add(nest(tensor, elements, axis + 1, index * size + i));
    }
    return list;
  }
}
