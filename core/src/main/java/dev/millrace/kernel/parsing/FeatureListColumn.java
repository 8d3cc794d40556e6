package dev.millrace.kernel.parsing;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.RowSplits;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.function.IntBinaryOperator;

/** One feature list through a batch of sequence examples. Its steps are numbered through all. */
final class FeatureListColumn {
  private final FeatureSpec feature;
  private final byte[] key;
  private final Records records;
  private final Cells steps;
  private final long[] stepSplits;
  private final Wire wire = new Wire();

  FeatureListColumn(FeatureSpec feature, byte[] key, Records records) {
    this.feature = feature;
    this.key = key;
    this.records = records;
    steps = new Cells(feature.dtype(), records.count());
    stepSplits = new long[records.count() + 1];
  }

  /** Adds the list at {@code [from, to)} of the next record. */
  void scan(int record, int from, int to, boolean optional) {
    boolean dense = feature.layout() == FeatureSpec.Layout.DENSE;
    int step = (int) stepSplits[record];
    try {
      require(
          from != FeatureMap.ABSENT || optional || !dense,
          "The feature list is missing, and is not one of those that may be.");
      wire.seek(records.get(record), from);
      for (int end; (end = wire.enterNext(1, to)) >= 0; step++) {
        steps.ensureCapacity(step + 1);
        steps.scan(step, wire, wire.at, end);
        if (dense && length(step) != feature.shape().elementCount()) {
          throw invalid(
              "A step has %d values, but the shape is %s.", length(step), feature.shape());
        }
      }
    } catch (MillraceException e) {
      throw e.at(records.describe(record, key));
    }
    stepSplits[record + 1] = step;
  }

  private int length(int step) {
    return Math.max(0, steps.count(step));
  }

  void emit(KernelCall call) {
    if (feature.layout() == FeatureSpec.Layout.DENSE) {
      emitDense(call);
      return;
    }
    long[] splits = new long[(int) stepSplits[records.count()] + 1];
    Arrays.setAll(splits, step -> step == 0 ? 0 : splits[step - 1] + length(step - 1));
    boolean sparse = feature.layout() == FeatureSpec.Layout.SPARSE;
    Shape values = Shape.of(splits[splits.length - 1]);
    decode(call.output(feature.output(sparse ? 1 : 0), values), (_, step) -> (int) splits[step]);
    if (sparse) {
      emitIndices(splits, call);
    } else {
      RowSplits.emit(stepSplits, call, feature.output(1));
      RowSplits.emit(splits, call, feature.output(2));
    }
  }

  private void emitDense(KernelCall call) {
    int longest = (int) RowSplits.longestRow(stepSplits);
    int width = Storage.sizeOf(feature.shape());
    Shape shape = records.shape().concat(Shape.of(longest)).concat(feature.shape());
    decode(
        call.zeroedOutput(feature.output(0), shape),
        (record, step) -> (record * longest + step - (int) stepSplits[record]) * width);
    if (feature.outputs().size() > 1) {
      long[] lengths = call.output(feature.output(1)).longs();
      for (int record = 0; record < records.count(); record++) {
        lengths[record] = stepSplits[record + 1] - stepSplits[record];
      }
    }
  }

  /** A single record's indices have no batch axis. */
  private void emitIndices(long[] splits, KernelCall call) {
    int rank = records.shape().rank() + 2;
    long[] indices =
        call.output(feature.output(0), Shape.of(splits[splits.length - 1], rank)).longs();
    int[] owners = RowSplits.rowIds(stepSplits);
    for (int step = 0, at = 0; step < owners.length; step++) {
      for (int i = 0; i < length(step); i++, at += rank) {
        indices[at] = owners[step];
        indices[at + rank - 2] = step - stepSplits[owners[step]];
        indices[at + rank - 1] = i;
      }
    }
    Shape rows = Shape.of(RowSplits.longestRow(stepSplits), RowSplits.longestRow(splits));
    call.setOutput(feature.output(2), HostTensor.vector(records.shape().concat(rows).toArray()));
  }

  /** Decodes each step to the offset that a function of its record and its number gives. */
  private void decode(HostTensor values, IntBinaryOperator offset) {
    for (int record = 0; record < records.count(); record++) {
      for (int step = (int) stepSplits[record]; step < stepSplits[record + 1]; step++) {
        if (length(step) > 0) {
          steps.decode(
              step, records.get(record), wire, values.array(), offset.applyAsInt(record, step));
        }
      }
    }
  }
}
