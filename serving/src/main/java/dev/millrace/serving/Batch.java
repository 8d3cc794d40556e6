package dev.millrace.serving;

import dev.millrace.Tensor;
import dev.millrace.eager.OpScope;
import dev.millrace.host.Limits;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import java.util.List;
import java.util.Map;

/**
 * Calls that are run together. If that fails, each half is run on its own, and so on, so a call
 * gets an error only from a run that it had to itself.
 */
final class Batch {
  final CallQueue queue;
  final List<Call> calls;
  private final Cancellation cancellation = new Cancellation();

  Batch(CallQueue queue, List<Call> calls) {
    this.queue = queue;
    this.calls = calls;
    calls.forEach(call -> call.batch = this);
  }

  /** Ends every call, and throws nothing. */
  void run() {
    try {
      long now = System.nanoTime();
      calls.forEach(call -> call.started(now));
      // On a caller's thread, its tape or its trace must not make the call differ from others.
      OpScope.outermost().withCancellation(cancellation).run(() -> run(calls));
    } catch (RuntimeException | Error e) {
      calls.forEach(call -> call.fail(e));
    }
  }

  void stopIfAbandoned() {
    if (calls.stream().allMatch(Call::hasEnded)) {
      cancellation.cancel();
    }
  }

  private void run(List<Call> part) {
    if (part.size() == 1) {
      runAlone(part.getFirst());
      return;
    }
    List<Call> live = part.stream().filter(call -> !call.hasEnded()).toList();
    if (live.size() < 2 || !queue.runner.mayMerge(live.getFirst().inputs)) {
      live.forEach(this::runAlone);
    } else if (!runTogether(live)) {
      run(live.subList(0, live.size() / 2));
      run(live.subList(live.size() / 2, live.size()));
    }
  }

  private void runAlone(Call call) {
    if (call.hasEnded()) {
      return;
    }
    try {
      Map<String, Tensor> outputs = queue.runner.run(List.of(call));
      queue.meters.ran(call.rows);
      call.succeed(outputs);
    } catch (OutOfMemoryError e) {
      call.fail(Limits.outOfHeap("A call to " + queue, e));
    } catch (RuntimeException e) {
      call.fail(e);
    }
  }

  private boolean runTogether(List<Call> part) {
    int rows = Rows.count(part);
    try {
      Map<String, Tensor> outputs = queue.runner.run(part);
      queue.meters.ran(rows);
      if (!Rows.haveCount(outputs, rows)) {
        queue.runner.stopMerging("Its outputs do not have one row for each row of its inputs.");
        return false;
      }
      int from = 0;
      for (Call call : part) {
        call.succeed(Rows.cut(outputs, from, call.rows));
        from += call.rows;
      }
      return true;
    } catch (MillraceException | OutOfMemoryError _) {
      return false;
    }
  }
}
