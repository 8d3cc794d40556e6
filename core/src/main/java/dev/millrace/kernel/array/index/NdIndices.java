package dev.millrace.kernel.array.index;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;

/** Indices whose last axis holds coordinates, each tuple of which names one slice of a tensor. */
public final class NdIndices {
  /** The row of a tuple that is out of range and to be ignored. */
  public static final int OUTSIDE = -1;

  private NdIndices() {}

  /**
   * Tells whether an op's {@code bad_indices_policy}, if it has one, ignores out-of-range indices.
   */
  public static boolean ignoresBadIndices(Attributes attrs) {
    String policy = attrs.has("bad_indices_policy") ? attrs.getString("bad_indices_policy") : "";
    return switch (policy) {
      case "", "DEFAULT", "ERROR" -> false;
      case "IGNORE" -> true;
      default -> throw invalid("bad_indices_policy is '%s', not DEFAULT, ERROR or IGNORE.", policy);
    };
  }

  /** Returns the shape of all the slices that the indices name. */
  public static Shape slices(Shape target, Shape indices) {
    require(indices.rank() != 0, "The indices must have at least one axis.");
    long depth = indices.size(-1);
    if (!target.hasRank() || depth < 0) {
      return Shape.unknown();
    }
    require(
        depth <= target.rank(),
        "Indices of shape %s have too many coordinates for shape %s.",
        indices,
        target);
    return Axes.dropLast(indices, 1).concat(Axes.from(target, (int) depth));
  }

  /** Returns the number of each slice among those of a tensor of shape {@code target}. */
  public static int[] rows(Shape target, HostTensor indices, boolean ignoresBad) {
    int depth = indices.dim(-1);
    int[] narrow = indices.dtype() == DType.INT32 ? indices.ints() : null;
    long[] wide = narrow == null ? Indices.wide(indices) : new long[0];
    int[] rows = new int[Storage.sizeOf(Axes.dropLast(indices.shape(), 1))];
    int firstBad = rows.length;
    for (int axis = 0; axis < depth; axis++) {
      int size = target.dim(axis);
      for (int i = 0, at = axis; i < rows.length; i++, at += depth) {
        long index = narrow != null ? narrow[at] : wide[at];
        if (index >= 0 && index < size && rows[i] != OUTSIDE) {
          // The slices of an empty tensor may be too many for an int.
          rows[i] = (rows[i] * size + (int) index) & Integer.MAX_VALUE;
        } else {
          rows[i] = OUTSIDE;
          firstBad = Math.min(firstBad, i);
        }
      }
    }
    if (firstBad < rows.length && !ignoresBad) {
      long[] tuple =
          Arrays.copyOfRange(indices.toLongs(), firstBad * depth, (firstBad + 1) * depth);
      throw invalid(
          "Index %s, at position %d, is outside shape %s.",
          Arrays.toString(tuple), firstBad, target);
    }
    return rows;
  }
}
