package dev.millrace.kernel.sparse;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.host.Variant;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.RowSplits;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/** A ragged tensor: row splits for each ragged axis, outermost first, and the flat values. */
public record Ragged(List<HostTensor> splits, HostTensor values) implements Variant {
  /** Checks the first {@code levels} inputs and the values after them, whose shape it returns. */
  static Shape checkShapes(ShapeContext shapes, int levels) {
    for (int i = 0; i < levels; i++) {
      shapes.input(i, 1);
    }
    return shapes.inputOfRankAtLeast(levels, Math.min(levels, 1));
  }

  /** Reads the first {@code levels} inputs as splits, and the next as values. */
  static Ragged of(KernelCall call, int levels) {
    var ragged =
        new Ragged(IntStream.range(0, levels).mapToObj(call::input).toList(), call.input(levels));
    for (int level = levels - 1; level >= 0; level--) {
      RowSplits.checkWithin(ragged.splits(level), ragged.rowCount(level + 1));
    }
    return ragged;
  }

  int levels() {
    return splits.size();
  }

  long[] splits(int level) {
    return splits.get(level).toLongs();
  }

  /** Returns the number of rows at a level; the level after the last is that of the values. */
  int rowCount(int level) {
    return level < levels() ? splits.get(level).size() - 1 : values.dim(0);
  }

  /** Checks that each level's splits cover all of the next level. */
  void checkComplete() {
    for (int level = 0; level < levels(); level++) {
      RowSplits.check(splits(level), rowCount(level + 1));
    }
  }

  /** Sets the outputs to the splits and then the values. */
  void emit(KernelCall call) {
    for (int level = 0; level < levels(); level++) {
      RowSplits.emit(splits(level), call, level);
    }
    call.setOutput(levels(), values);
  }

  /** Sets the shapes of the outputs that {@link #emit} sets. */
  static void setOutputs(ShapeContext shapes, Shape values) {
    int levels = shapes.outputCount() - 1;
    for (int level = 0; level < levels; level++) {
      shapes.setOutput(level, Shape.ofRank(1));
    }
    shapes.setOutput(levels, values);
  }

  /** Returns the splits of all but the last axis of a dense shape, outermost first. */
  static List<HostTensor> uniformSplits(Shape shape) {
    List<HostTensor> splits = new ArrayList<>();
    for (int axis = 1; axis < shape.rank(); axis++) {
      long[] offsets = new long[Storage.sizeOf(shape.slice(0, axis)) + 1];
      long length = shape.size(axis);
      Arrays.setAll(offsets, row -> row * length);
      splits.add(HostTensor.vector(offsets));
    }
    return splits;
  }

  @Override
  public Variant zerosLike() {
    return new Ragged(splits, HostTensor.zeros(values.dtype(), values.shape()));
  }

  @Override
  public Variant add(Variant other, BinaryOperator<HostTensor> add) {
    if (!(other instanceof Ragged that)
        || levels() != that.levels()
        || !IntStream.range(0, levels()).allMatch(i -> Arrays.equals(splits(i), that.splits(i)))) {
      throw invalid("A ragged tensor can be added only to one with the same rows.");
    }
    return new Ragged(splits, add.apply(values, that.values));
  }
}
