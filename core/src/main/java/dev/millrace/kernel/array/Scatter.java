package dev.millrace.kernel.array;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.StridedCopy;
import dev.millrace.kernel.array.index.Axes;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.kernel.array.index.NdIndices;
import dev.millrace.threads.Workers;
import dev.millrace.types.Shape;
import java.util.List;

/**
 * Combines updates into the slices that indices name, in order. Everything is checked before the
 * first write, so a variable that refuses an update keeps its value.
 */
public final class Scatter {
  /** The ways in which the ops that take tuples of coordinates can combine. */
  public static final List<Combiner> ND_COMBINERS =
      List.of(Combiner.UPDATE, Combiner.ADD, Combiner.SUB, Combiner.MIN, Combiner.MAX);

  private final Combiner combiner;
  private final boolean ignoresBad;

  /** Prepares for a node with these attributes. */
  public Scatter(Combiner combiner, Attributes attrs) {
    this.combiner = combiner;
    this.ignoresBad = NdIndices.ignoresBadIndices(attrs);
  }

  static void register(Kernels kernels) {
    kernels
        .add(
            "ScatterNd",
            Scatter::fromZerosRule,
            setup -> {
              var scatter = new Scatter(Combiner.ADD, setup.attrs());
              return call ->
                  scatter.slices(
                      call.zeroedOutput(0), call.input(0), call.input(1), call.workers());
            })
        .only("T", Combiner.ADD::supports);
    for (Combiner combiner : ND_COMBINERS) {
      addUpdate(kernels, combiner.op("TensorScatter"), combiner);
    }
    addUpdate(kernels, "ScatterNdNonAliasingAdd", Combiner.ADD);
    for (Combiner combiner : List.of(Combiner.UPDATE, Combiner.ADD, Combiner.SUB)) {
      kernels
          .addPlain(combiner.op("Inplace"), Scatter::inplaceRule, call -> inplace(call, combiner))
          .only("T", combiner::supports);
    }
  }

  private static void addUpdate(Kernels kernels, String op, Combiner combiner) {
    kernels
        .add(
            op,
            Scatter::updateRule,
            setup -> {
              var scatter = new Scatter(combiner, setup.attrs());
              return call ->
                  scatter.slices(
                      outputFromFirstInput(call), call.input(1), call.input(2), call.workers());
            })
        .only("T", combiner::supports);
  }

  private static void fromZerosRule(ShapeContext shapes) {
    Shape output = Indices.shape(shapes, 2);
    checkSlices(output, shapes.input(0), shapes.inputOfRankAtLeast(1, 1));
    shapes.setOutput(0, output);
  }

  private static void updateRule(ShapeContext shapes) {
    Shape target = shapes.inputOfRankAtLeast(0, 1);
    Shape indices = shapes.input(1);
    // Unlike the other scatters, these check the shapes even when there is nothing to update.
    requireUpdates(NdIndices.slices(target, indices), target, indices, shapes.input(2));
    shapes.setOutput(0, target);
  }

  private static void inplaceRule(ShapeContext shapes) {
    Shape target = shapes.inputOfRankAtLeast(0, 1);
    checkRows(target, shapes.input(1, 1), shapes.inputOfRankAtLeast(2, 1));
    shapes.setOutput(0, target);
  }

  /** Checks the shapes for {@link #slices}. */
  public static void checkSlices(Shape target, Shape indices, Shape updates) {
    require(target.rank() != 0, "Cannot scatter into a scalar.");
    if (indices.elementCount() == 0 && updates.elementCount() == 0) {
      return;
    }
    requireUpdates(NdIndices.slices(target, indices), target, indices, updates);
  }

  /** Checks the shapes for {@link #rows}. */
  public static void checkRows(Shape target, Shape indices, Shape updates) {
    require(target.rank() != 0, "Cannot scatter into a scalar.");
    if (updates.rank() != 0) {
      requireUpdates(indices.concat(Axes.from(target, 1)), target, indices, updates);
    }
  }

  private static void requireUpdates(Shape expected, Shape target, Shape indices, Shape updates) {
    if (!expected.isCompatibleWith(updates)) {
      throw invalid(
          "Updates have shape %s, but indices of shape %s into shape %s need %s.",
          updates, indices, target, expected);
    }
  }

  /** Updates the slices that tuples of coordinates name. */
  public void slices(HostTensor target, HostTensor indices, HostTensor updates) {
    slices(target, indices, updates, Workers.CALLER_ONLY);
  }

  private void slices(HostTensor target, HostTensor indices, HostTensor updates, Workers workers) {
    if (indices.size() == 0 && updates.size() == 0) {
      return;
    }
    int[] rows = NdIndices.rows(target.shape(), indices, ignoresBad);
    int length = updates.size() / rows.length;
    combiner.scatter(target, rows, updates, null, rows.length, length, workers);
  }

  /** Updates slices along the first axis. A scalar update is applied to all their elements. */
  public void rows(HostTensor target, HostTensor indices, HostTensor updates) {
    int[] rows = Indices.below(target.dim(0), indices);
    combiner.check(updates);
    int length = Axes.sizeFrom(target.shape(), 1);
    HostTensor source = updates;
    if (updates.rank() == 0 && indices.size() > 0) {
      source = HostTensor.zeros(updates.dtype(), Shape.of(length));
      StridedCopy.broadcast(updates, source);
    }
    int[] sources = updates.rank() == 0 ? new int[indices.size()] : null;
    combiner.scatter(target, rows, source, sources, indices.size(), length, Workers.CALLER_ONLY);
  }

  /** The Inplace ops take row numbers modulo the number of rows. */
  private static void inplace(KernelCall call, Combiner combiner) {
    HostTensor output = outputFromFirstInput(call);
    HostTensor rows = call.input(1);
    int length = Axes.sizeFrom(output.shape(), 1);
    for (int i = 0; i < rows.size() && output.size() > 0; i++) {
      int row = Math.floorMod(rows.ints()[i], output.dim(0));
      combiner.apply(output, row * length, call.input(2), i * length, length);
    }
  }

  /** Returns an output with the first input's values: in the same array, if that is free. */
  static HostTensor outputFromFirstInput(KernelCall call) {
    HostTensor input = call.input(0);
    HostTensor output = call.outputOver(0, 0);
    if (!output.array().equals(input.array())) {
      StridedCopy.rows(1, input.size(), input.array(), 0, 0, output.array(), 0, 0, call.workers());
    }
    return output;
  }
}
