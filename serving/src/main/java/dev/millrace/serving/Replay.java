package dev.millrace.serving;

import dev.millrace.Tensor;
import dev.millrace.cpu.jit.WarmUp;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** Warms up a new version's signature with a call that the old version has answered. */
final class Replay {
  /** A model compiles for new shapes only once they have come this often. */
  private static final int MAX_REPEATS = 17;

  private static final long REPEATING_NANOS = 50_000_000;

  private Replay() {}

  /** Returns false if there is no such call, or the new signature is not to be called with it. */
  static boolean of(CallQueue busy, CallQueue fresh) {
    Map<String, Tensor> inputs = busy.runner.sample();
    if (inputs == null || fresh.runner.function.changesState()) {
      return false;
    }
    try {
      var sample = new Call(fresh, inputs, null);
      repeat(List.of(sample));
      int largest = busy.runner.largestBatch();
      if (sample.hasRows && largest > 1 && fresh.runner.mayMerge(inputs)) {
        var row = new Call(fresh, Rows.cut(inputs, 0, 1), null);
        for (int rows = 1;
            rows <= largest && row.bytes * rows <= busy.runner.sizes.limit();
            rows *= 2) {
          repeat(Collections.nCopies(rows, row));
        }
      }
    } catch (MillraceException e) {
      if (e.code() == StatusCode.INVALID_ARGUMENT) {
        return false; // A version that takes other inputs is no worse for that.
      }
      throw e;
    }
    WarmUp.finish();
    return true;
  }

  private static void repeat(List<Call> calls) {
    long end = System.nanoTime() + REPEATING_NANOS;
    for (int i = 0; i < MAX_REPEATS && (i < 2 || System.nanoTime() - end < 0); i++) {
      var _ = calls.getFirst().queue.runner.run(calls);
    }
  }
}
