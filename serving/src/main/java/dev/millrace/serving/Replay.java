package dev.millrace.serving;

import dev.millrace.Tensor;
import dev.millrace.cpu.jit.WarmUp;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.Collections;
import java.util.Map;

/** Warms up a new version's signature with a call that the old version has answered. */
final class Replay {
  /** A model compiles for new shapes only once they have come this often. */
  private static final int MAX_REPEATS = 17;

  private static final long REPEATING_NANOS = 50_000_000;

  private Replay() {}

  /** Returns false if there is no such call, or the new signature is not to be called with it. */
  static boolean of(CallQueue busy, CallQueue fresh) {
    Map<String, Tensor> inputs = busy.sample();
    if (inputs == null || fresh.function().changesState()) {
      return false;
    }
    var sample = new Call(fresh, inputs, null);
    try {
      if (sample.hasRows && busy.times.largestBatch() > 1 && fresh.mayMerge(inputs)) {
        Map<String, Tensor> row = Rows.cut(inputs, 0, 1);
        for (int rows = busy.times.largestBatch(); rows >= 1; rows /= 2) {
          repeat(fresh, Rows.join(Collections.nCopies(rows, row), rows), rows);
        }
      }
      repeat(fresh, inputs, sample.rows);
    } catch (MillraceException e) {
      if (e.code() == StatusCode.INVALID_ARGUMENT) {
        return false; // A version that takes other inputs is no worse for that.
      }
      throw e;
    }
    WarmUp.finish();
    fresh.keepSample(sample);
    return true;
  }

  private static void repeat(CallQueue queue, Map<String, Tensor> inputs, int rows) {
    long end = System.nanoTime() + REPEATING_NANOS;
    for (int i = 0; i < MAX_REPEATS && (i < 2 || System.nanoTime() - end < 0); i++) {
      var _ = queue.timedCall(inputs, rows);
    }
  }
}
