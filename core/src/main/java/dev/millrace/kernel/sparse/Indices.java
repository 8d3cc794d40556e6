package dev.millrace.kernel.sparse;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.kernel.RadixSort;
import dev.millrace.kernel.Runs;
import dev.millrace.kernel.array.index.Rows;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A matrix in which each row holds the coordinates of one entry of a sparse tensor. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Indices(long[] coordinates, int count, int rank) {

  static Indices of(HostTensor matrix) {
    long[] coordinates = matrix.dtype() == DType.INT64 ? matrix.longs() : matrix.toLongs();
    return new Indices(coordinates, matrix.dim(0), matrix.dim(1));
  }

  /** Gives one coordinate of one entry. */
  interface Source {
    long get(int entry, int axis);
  }

  static Indices generate(int count, int rank, Source source) {
    long[] coordinates = new long[Storage.sizeOf(Shape.of(count, rank))];
    for (int entry = 0; entry < count; entry++) {
      for (int axis = 0; axis < rank; axis++) {
        coordinates[entry * rank + axis] = source.get(entry, axis);
      }
    }
    return new Indices(coordinates, count, rank);
  }

  long get(int entry, int axis) {
    return coordinates[entry * rank + axis];
  }

  HostTensor toTensor() {
    return HostTensor.wrap(DType.INT64, Shape.of(count, rank), coordinates);
  }

  Indices take(int[] entries) {
    return of(Rows.take(toTensor(), entries));
  }

  Indices withoutLastAxis() {
    return generate(count, rank - 1, this::get);
  }

  /** Compares two entries in row-major order. */
  int compare(int entry, Indices other, int otherEntry) {
    for (int axis = 0; axis < rank; axis++) {
      long mine = get(entry, axis);
      long theirs = other.coordinates[otherEntry * rank + axis];
      if (mine != theirs) {
        return mine < theirs ? -1 : 1;
      }
    }
    return 0;
  }

  /** Returns the entries in row-major order; equal ones stay in their order. */
  int[] sortedOrder() {
    int[] order = new int[count];
    Arrays.setAll(order, i -> i);
    int inOrder = 1;
    while (inOrder < count && compare(inOrder - 1, this, inOrder) <= 0) {
      inOrder++;
    }
    if (inOrder >= count) {
      return order;
    }
    long[] keys = new long[count];
    for (int axis = rank - 1; axis >= 0; axis--) {
      Runs.copy(coordinates, axis, rank, keys, 0, 1, count);
      order = RadixSort.reorder(order, keys);
    }
    return order;
  }

  /** Returns the sets of entries whose coordinates are equal, in row-major order. */
  List<int[]> groups() {
    int[] order = sortedOrder();
    List<int[]> groups = new ArrayList<>();
    for (int start = 0, end = 1; end <= count; end++) {
      if (end == count || compare(order[start], this, order[end]) != 0) {
        groups.add(Arrays.copyOfRange(order, start, end));
        start = end;
      }
    }
    return groups;
  }

  /** Returns where an entry lies in a dense array with these strides. */
  int offset(int entry, int[] strides) {
    int offset = 0;
    for (int axis = 0; axis < rank; axis++) {
      offset += (int) get(entry, axis) * strides[axis];
    }
    return offset;
  }

  void checkBounds(long[] shape) {
    int inside = count;
    for (int axis = 0; axis < rank; axis++) {
      long size = shape[axis];
      int entry = 0;
      while (entry < inside && get(entry, axis) >= 0 && get(entry, axis) < size) {
        entry++;
      }
      inside = entry;
    }
    if (inside < count) {
      throw invalid("%s is outside the shape %s.", describe(inside), Arrays.toString(shape));
    }
  }

  /** Returns one coordinate of every entry, given that each fits an int. */
  int[] column(int axis) {
    int[] column = new int[count];
    for (int entry = 0; entry < count; entry++) {
      column[entry] = (int) get(entry, axis);
    }
    return column;
  }

  /** Returns {@link #offset} for every entry. */
  int[] offsets(int[] strides) {
    int[] offsets = new int[count];
    for (int axis = 0; axis < rank; axis++) {
      int stride = strides[axis];
      for (int entry = 0; entry < count; entry++) {
        offsets[entry] += (int) get(entry, axis) * stride;
      }
    }
    return offsets;
  }

  void checkOrder() {
    for (int entry = 1; entry < count; entry++) {
      int order = compare(entry - 1, this, entry);
      if (order == 0) {
        throw invalid("%s is repeated.", describe(entry));
      }
      if (order > 0) {
        throw invalid("%s is out of order; SparseReorder sorts indices.", describe(entry));
      }
    }
  }

  private String describe(int entry) {
    long[] index = Arrays.copyOfRange(coordinates, entry * rank, (entry + 1) * rank);
    return "indices[" + entry + "] = " + Arrays.toString(index);
  }
}
