package dev.millrace.kernel.sparse;

import static dev.millrace.host.Arguments.require;
import static dev.millrace.kernel.array.index.Indices.below;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Runs;
import dev.millrace.kernel.array.index.Rows;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.List;

/** Picks outermost rows of a ragged tensor. */
final class RaggedGather {
  private RaggedGather() {}

  static void shape(ShapeContext shapes) {
    int levels = shapes.inputCount() - 2;
    Shape values = Ragged.checkShapes(shapes, levels);
    shapes.input(levels + 1, Math.max(0, shapes.outputCount() - levels));
    require(shapes.outputCount() >= levels, "OUTPUT_RAGGED_RANK is too small.");
    Ragged.setOutputs(shapes, values.with(0, Shape.UNKNOWN));
  }

  static void run(KernelCall call) {
    int levels = call.inputCount() - 2;
    Ragged params = Ragged.of(call, levels);
    HostTensor indices = call.input(levels + 1);

    List<HostTensor> splits = Ragged.uniformSplits(indices.shape());
    // A picked row is a range of the rows of each further level, and at last of the values.
    int[] starts = Arrays.copyOf(below(params.rowCount(0), indices), indices.size());
    int[] ends = new int[starts.length];
    Arrays.setAll(ends, i -> starts[i] + 1);
    long count = starts.length;
    for (int level = 0; level < levels; level++) {
      long[] from = params.splits(level);
      long[] to = new long[Storage.sizeOf(Shape.of(count + 1))];
      for (int i = 0, next = 0; i < starts.length; i++) {
        for (int row = starts[i]; row < ends[i]; row++, next++) {
          to[next + 1] = to[next] + from[row + 1] - from[row];
        }
        starts[i] = (int) from[starts[i]];
        ends[i] = (int) from[ends[i]];
      }
      count = to[to.length - 1];
      // A scalar index removes the outermost axis.
      if (level > 0 || indices.rank() > 0) {
        splits.add(HostTensor.vector(to));
      }
    }
    HostTensor values = params.values();
    HostTensor picked = HostTensor.zeros(values.dtype(), values.shape().with(0, count));
    int width = Rows.width(values);
    for (int i = 0, at = 0; i < starts.length; i++) {
      int length = (ends[i] - starts[i]) * width;
      Runs.copy(values.array(), starts[i] * width, picked.array(), at, length);
      at += length;
    }
    new Ragged(splits, picked).emit(call);
  }
}
