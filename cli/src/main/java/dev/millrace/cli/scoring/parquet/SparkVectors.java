package dev.millrace.cli.scoring.parquet;

import static dev.millrace.cli.scoring.parquet.Damage.check;

import dev.millrace.cli.scoring.parquet.ColumnType.ListOf;
import dev.millrace.cli.scoring.parquet.ColumnType.Struct;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Reads Spark ML's vectors, which are structs of a kind, a size, indices and values. */
final class SparkVectors {
  private static final int KIND = 0;
  private static final int SIZE = 1;
  private static final int INDICES = 2;
  private static final int VALUES = 3;
  private static final Integer DENSE = 1;

  private SparkVectors() {}

  /** Returns the type of what {@link #elements} gives. */
  static ListOf type(Struct vector) {
    return (ListOf) vector.fields().get(VALUES).type();
  }

  static boolean isDense(List<?> vector) {
    return DENSE.equals(vector.get(KIND)) && vector.get(VALUES) != null;
  }

  static List<?> dense(List<?> vector) {
    return (List<?>) vector.get(VALUES);
  }

  /** Returns all elements, with the zeros that a sparse vector leaves out. */
  static List<?> elements(List<?> vector) {
    if (isDense(vector)) {
      return dense(vector);
    }
    int size = (Integer) vector.get(SIZE);
    List<?> indices = (List<?>) vector.get(INDICES);
    List<?> values = (List<?>) vector.get(VALUES);
    check(indices.size() == values.size(), "a sparse vector has not one index for each value");
    Damage.requireRoom("A sparse vector", (long) size * ColumnReader.ELEMENT_BYTES, 4);
    List<Object> elements = new ArrayList<>(Collections.nCopies(size, 0.0));
    for (int i = 0; i < indices.size(); i++) {
      elements.set((Integer) indices.get(i), values.get(i));
    }
    return elements;
  }
}
