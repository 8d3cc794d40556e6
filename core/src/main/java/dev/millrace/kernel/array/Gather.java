package dev.millrace.kernel.array;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.Runs;
import dev.millrace.kernel.array.index.Axes;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.ops.Dimensions;
import dev.millrace.threads.Workers;
import dev.millrace.types.Shape;

/** Picks slices along one axis, by index. */
public final class Gather {
  private Gather() {}

  static void register(Kernels kernels) {
    kernels.addPlain(
        "Gather",
        shapes -> shapes.setOutput(0, shape(shapes.input(0), shapes.input(1), 0, 0)),
        call -> gather(call.input(0), call.input(1), 0, 0, call.output(0), call.workers()));
    kernels.add(
        "GatherV2",
        Gather::rule,
        setup -> {
          int batchDims = setup.attrs().getInt("batch_dims");
          return call -> {
            long axis = call.input(2).asLong();
            gather(call.input(0), call.input(1), axis, batchDims, call.output(0), call.workers());
          };
        });
  }

  private static void rule(ShapeContext shapes) {
    long axis = Indices.scalar(shapes, 2);
    shapes.setOutput(
        0, shape(shapes.input(0), shapes.input(1), axis, shapes.attrs().getInt("batch_dims")));
    shapes.setContentShape(0, shapes.contentShape(0));
  }

  /** Returns the shape of the result. The axis may be {@link Indices#UNKNOWN}. */
  public static Shape shape(Shape params, Shape indices, long givenAxis, int batchDims) {
    require(params.rank() != 0, "Cannot gather from a scalar.");
    if (!params.hasRank() || !indices.hasRank()) {
      return Shape.unknown();
    }
    int batch = batchDims < 0 ? batchDims + indices.rank() : batchDims;
    if (batch < 0 || batch > indices.rank()) {
      throw invalid("batch_dims is %d, but the indices have shape %s.", batchDims, indices);
    }
    if (givenAxis == Indices.UNKNOWN) {
      return Shape.ofRank(params.rank() - 1 + indices.rank() - batch);
    }
    int axis = Dimensions.axis(givenAxis, params.rank());
    if (batch > axis || !params.slice(0, batch).isCompatibleWith(indices.slice(0, batch))) {
      throw invalid(
          "Shapes %s and %s must share %d batch axes before axis %d.",
          params, indices, batch, axis);
    }
    return params
        .slice(0, batch)
        .merge(indices.slice(0, batch))
        .concat(params.slice(batch, axis))
        .concat(Axes.from(indices, batch))
        .concat(Axes.from(params, axis + 1));
  }

  /** Fills {@code output}, whose shape is what {@link #shape} gave for the same arguments. */
  public static void gather(
      HostTensor params,
      HostTensor indices,
      long givenAxis,
      int batchDims,
      HostTensor output,
      Workers workers) {
    if (output.size() == 0) {
      return;
    }
    int axis = Dimensions.axis(givenAxis, params.rank());
    int batch = batchDims < 0 ? batchDims + indices.rank() : batchDims;
    int limit = params.dim(axis);
    int[] picks = Indices.below(limit, indices);
    int count = Axes.sizeFrom(indices.shape(), batch);
    int outer = Dimensions.product(params.shape(), batch, axis);
    int inner = Axes.sizeFrom(params.shape(), axis + 1);
    Object from = params.array();
    Object to = output.array();
    workers.forRanges(
        output.size() / inner,
        inner / 4 + 8,
        (first, end) -> {
          for (int row = first; row < end; ) {
            int table = row / count;
            int pick = table / outer * count + row % count;
            int rows = Math.min(end, (table + 1) * count) - row;
            Runs.gather(from, table * limit * inner, picks, pick, inner, to, row * inner, rows);
            row += rows;
          }
        });
  }
}
