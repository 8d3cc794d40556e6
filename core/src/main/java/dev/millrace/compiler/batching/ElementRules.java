package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Layout.Mark;
import dev.millrace.compiler.batching.Layout.Rows;

/** Ops that compute each element, or each record, from the same position of their inputs. */
final class ElementRules {
  private ElementRules() {}

  static void register(Rules rules) {
    rules.add(
        """
        AsString Bucketize Cast CheckNumerics CheckNumericsV2 DecodeBase64 EncodeBase64
        FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars OnesLike RegexFullMatch RegexReplace
        StaticRegexFullMatch StaticRegexReplace StringLength StringLower StringStrip
        StringToHashBucket StringToHashBucketFast StringToHashBucketStrong StringToNumber
        StringUpper UnicodeScript UnicodeTranscode ZerosLike
        """,
        step -> step.set(step.onlyRows()));
    rules.add("Angle Complex ComplexAbs Conj Imag Real SelectV2", ElementRules::broadcast);
    rules.add("ApproximateEqual Betainc ClipByValue StringJoin Substr", ElementRules::equalShapes);
    rules.add("AddN", step -> step.set(step.commonRows(0, step.inputCount())));
    rules.add("Select", ElementRules::select);
    rules.add("BiasAdd BiasAddV1", ElementRules::biasAdd);
    rules.add("EnsureShape", ElementRules::ensureShape);
    rules.add("LookupTableFind LookupTableFindV2", ElementRules::lookUp);
    rules.add("DecodeCSV DecodePaddedRaw", step -> step.set(step.onlyRows()));
    rules.add("QuantizeAndDequantizeV2 QuantizeAndDequantizeV4", ElementRules::quantize);
  }

  /** The rule of every op that has a formula. Those that are gradients do not broadcast. */
  static void formula(Step step) {
    if (step.node().op().endsWith("Grad")) {
      step.set(step.commonRows(0, step.inputCount()));
    } else {
      broadcast(step);
    }
  }

  private static void broadcast(Step step) {
    int rank = 0;
    for (int i = 0; i < step.inputCount(); i++) {
      rank = Math.max(rank, step.rank(i));
    }
    Rows result = null;
    for (int i = 0; i < step.inputCount(); i++) {
      if (!step.input(i).isSame()) {
        Rows rows = step.rows(i).at(step.rows(i).axis() + rank - step.rank(i));
        if (result != null) {
          step.match(result, rows);
        }
        result = rows;
      }
    }
    if (result == null) {
      throw step.unexpected(0);
    }
    for (int i = 0; i < step.inputCount(); i++) {
      int axis = result.axis() - (rank - step.rank(i));
      step.require(
          !step.input(i).isSame() || axis < 0 || step.shape(i).size(axis) == 1,
          Step.DIFFERS_BY_ROW);
    }
    // A comparison may answer with one scalar if the shapes do not fit.
    step.require(step.node().output(0).shape().rank() == rank, "has an output of unknown rank");
    step.set(result);
  }

  /** Each input is a scalar, or has the shape of the output. */
  private static void equalShapes(Step step) {
    for (int i = 0; i < step.inputCount(); i++) {
      if (step.rank(i) > 0) {
        Rows _ = step.rows(i);
      }
    }
    broadcast(step);
  }

  private static void select(Step step) {
    Rows rows = step.commonRows(1, 3);
    if (step.rank(0) == 0) {
      step.same(0);
    } else {
      step.match(rows, step.rows(0));
    }
    step.set(rows);
  }

  private static void biasAdd(Step step) {
    Rows rows = step.onlyRows();
    boolean isFirst =
        step.attrs().has("data_format") && step.attrs().getString("data_format").equals("NCHW");
    step.avoid(rows, isFirst ? 1 : step.rank(0) - 1);
    step.set(rows);
  }

  private static void ensureShape(Step step) {
    Rows rows = step.rows(0);
    step.require(step.attrs().getShape("shape").size(rows.axis()) < 0, Step.FIXES_COUNT);
    step.set(rows);
  }

  private static void lookUp(Step step) {
    step.same(2);
    step.require(
        step.input(0) == Mark.SCALAR_TABLE && step.rank(2) == 0,
        "reads a table whose keys, values or default may not be scalars");
    step.refine(0, step.shape(1));
    step.set(step.rows(1));
  }

  private static void quantize(Step step) {
    step.require(
        step.attrs().getBoolean("range_given"), "takes its range from all rows of the batch");
    Rows rows = step.onlyRows();
    step.avoid(rows, step.attrs().getInt("axis"));
    step.set(rows);
  }
}
