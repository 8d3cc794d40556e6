package dev.millrace.kernel;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.simd.Workers;
import java.util.Arrays;

/** Moves a block of elements between arrays of any one {@link Storage}, with any strides. */
public final class StridedCopy {
  private StridedCopy() {}

  /** Copies {@code dims} elements; strides are in elements, and may be zero or negative. */
  public static void copy(
      int[] dims,
      Object from,
      int fromOffset,
      int[] fromStrides,
      Object to,
      int toOffset,
      int[] toStrides) {
    copy(0, dims, from, fromOffset, fromStrides, to, toOffset, toStrides);
  }

  private static void copy(
      int axis,
      int[] dims,
      Object from,
      int f,
      int[] fromStrides,
      Object to,
      int t,
      int[] toStrides) {
    if (axis == dims.length) {
      System.arraycopy(from, f, to, t, 1);
    } else if (axis == dims.length - 1 && fromStrides[axis] == 1 && toStrides[axis] == 1) {
      System.arraycopy(from, f, to, t, dims[axis]);
    } else {
      for (int i = 0; i < dims[axis]; i++) {
        copy(
            axis + 1,
            dims,
            from,
            f + i * fromStrides[axis],
            fromStrides,
            to,
            t + i * toStrides[axis],
            toStrides);
      }
    }
  }

  /** Fills {@code to}, whose axis {@code i} is axis {@code permutation[i]} of {@code from}. */
  public static void transpose(HostTensor from, int[] permutation, HostTensor to, Workers workers) {
    int[] strides = Dimensions.strides(from.shape());
    int[] permuted = Arrays.stream(permutation).map(axis -> strides[axis]).toArray();
    copy(
        to.shape().dims(),
        from.array(),
        0,
        permuted,
        to.array(),
        0,
        Dimensions.strides(to.shape()));
  }

  /** Fills {@code to} with {@code from}, whose shape broadcasts to it. */
  public static void broadcast(HostTensor from, HostTensor to) {
    copy(
        to.shape().dims(),
        from.array(),
        0,
        Dimensions.broadcastStrides(from.shape(), to.rank()),
        to.array(),
        0,
        Dimensions.strides(to.shape()));
  }
}
