package dev.millrace.kernel.array;

import static dev.millrace.host.Arguments.require;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.Runs;
import dev.millrace.kernel.array.index.Axes;
import dev.millrace.kernel.array.index.NdIndices;
import dev.millrace.threads.Workers;
import dev.millrace.types.Shape;

/** Picks slices by tuples of coordinates. */
public final class GatherNd {
  private GatherNd() {}

  static void register(Kernels kernels) {
    kernels.add(
        "GatherNd",
        shapes -> shapes.setOutput(0, shape(shapes.input(0), shapes.input(1))),
        setup -> {
          boolean ignoresBad = NdIndices.ignoresBadIndices(setup.attrs());
          return call ->
              gather(call.input(0), call.input(1), ignoresBad, call.output(0), call.workers());
        });
  }

  /** Returns the shape of the result. */
  public static Shape shape(Shape params, Shape indices) {
    require(params.rank() != 0, "Cannot gather from a scalar.");
    return NdIndices.slices(params, indices);
  }

  /** Fills {@code output}; if {@code ignoresBad}, with zeros for indices that are out of range. */
  public static void gather(
      HostTensor params,
      HostTensor indices,
      boolean ignoresBad,
      HostTensor output,
      Workers workers) {
    int[] rows = NdIndices.rows(params.shape(), indices, ignoresBad);
    int length = Axes.sizeFrom(params.shape(), indices.dim(-1));
    Object from = params.array();
    Object to = output.array();
    workers.forRanges(
        rows.length,
        length / 4 + 8,
        (first, end) -> {
          for (int i = first; i < end; i++) {
            if (rows[i] == NdIndices.OUTSIDE) {
              Storage.clear(to, i * length, (i + 1) * length);
            } else {
              Runs.copy(from, rows[i] * length, to, i * length, length);
            }
          }
        });
  }
}
