package dev.millrace.kernel.sparse;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.RowSplits;
import dev.millrace.types.Shape;
import java.util.Arrays;

/** Counts, for each row of a sparse or ragged tensor, how often each number occurs. */
final class Bincounts {
  private Bincounts() {}

  static void register(Kernels kernels) {
    kernels.add("SparseBincount", Bincounts::sparseShape, Bincounts::sparse);
    kernels.add("RaggedBincount", Bincounts::raggedShape, Bincounts::ragged);
  }

  private static Shape bins(ShapeContext shapes, int input) {
    shapes.input(input, 0);
    return shapes.shapeValue(input).merge(Shape.ofRank(1));
  }

  private static void sparseShape(ShapeContext shapes) {
    long rank = Sparse.Extent.of(shapes, 0).ofRankAtLeast(1).rank();
    Shape bins = bins(shapes, 3);
    if (rank > 0) {
      shapes.setOutput(0, rank == 1 ? bins : Shape.of(shapes.shapeValue(2).size(0)).concat(bins));
    }
  }

  private static void raggedShape(ShapeContext shapes) {
    long splits = shapes.input(0, 1).size(0);
    require(splits != 0, "Row splits must not be empty.");
    shapes.setOutput(0, Shape.of(Math.max(splits - 1, Shape.UNKNOWN)).concat(bins(shapes, 2)));
  }

  private static Kernel sparse(KernelSetup setup) {
    boolean binary = setup.attrs().getBoolean("binary_output");
    return call -> {
      Sparse input = Sparse.of(call, 0);
      input.indices().checkBounds(input.dims());
      int[] rows = new int[input.count()];
      if (input.rank() > 1) {
        Arrays.setAll(rows, entry -> (int) input.indices().get(entry, 0));
      }
      count(call, rows, binary);
    };
  }

  private static Kernel ragged(KernelSetup setup) {
    boolean binary = setup.attrs().getBoolean("binary_output");
    return call -> {
      long[] splits = call.input(0).toLongs();
      RowSplits.check(splits, call.input(1).size());
      count(call, RowSplits.rowIds(splits), binary);
    };
  }

  private static void count(KernelCall call, int[] rows, boolean binary) {
    long[] values = call.input(1).toLongs();
    HostTensor given = call.input(call.inputCount() - 1);
    boolean weighted = given.size() > 0 && !binary;
    require(
        !weighted || given.size() == values.length,
        "There are %d weights for %d values.",
        given.size(),
        values.length);
    Accumulator weights =
        Accumulator.copyOf(weighted ? given : HostTensor.scalar(1).cast(given.dtype()));
    Accumulator counts = Accumulator.zeros(given.dtype(), call.outputShape(0));
    var operation = binary ? Accumulator.Operation.SET : Accumulator.Operation.ADD;
    int bins = call.outputShape(0).dim(-1);
    for (int i = 0; i < values.length; i++) {
      if (values[i] < 0) {
        throw invalid("Value %d is %d, but must not be negative.", i, values[i]);
      }
      if (values[i] < bins) {
        counts.apply(rows[i] * bins + (int) values[i], operation, weights, weighted ? i : 0);
      }
    }
    call.setOutput(0, counts.toTensor());
  }
}
