package dev.millrace.serving;

import dev.millrace.TensorSpec;
import dev.millrace.model.ModelFunction;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The calls that wait for one signature of one version. The scheduler's lock guards them. */
final class CallQueue {
  /** How far down the queue a batch looks for calls of its shape. */
  private static final int MAX_PASSED_OVER = 256;

  final String signature;
  final VersionMeters meters;
  final Runner runner;

  /** When a call was last refused. */
  long refusedAt = System.nanoTime() - Long.MAX_VALUE / 2;

  private final int maxRows;
  private final @Nullable String soleInput;
  private final Deque<Call> waiting = new ArrayDeque<>();

  CallQueue(String signature, ModelFunction function, Batching batching, VersionMeters meters) {
    this.signature = signature;
    this.meters = meters;
    this.runner = new Runner(function, toString(), batching.forced().contains(signature));
    this.maxRows = batching.maxRows();
    List<String> needed =
        function.inputs().stream()
            .map(TensorSpec::name)
            .filter(name -> function.inputs().size() == 1 || !function.hasDefault(name))
            .toList();
    this.soleInput =
        needed.size() == 1 && function.outputs().size() == 1 ? needed.getFirst() : null;
  }

  /** Returns the input that a call must give, if there is just that and one output. */
  @Nullable String soleInput() {
    return soleInput;
  }

  int length() {
    return waiting.size();
  }

  void add(Call call) {
    waiting.add(call);
    meters.queued(1);
  }

  boolean remove(Call call) {
    boolean wasHere = waiting.remove(call);
    if (wasHere) {
      meters.queued(-1);
    }
    return wasHere;
  }

  List<Call> waiting() {
    return List.copyOf(waiting);
  }

  /** Takes the oldest call off the queue, with later ones that are like it. */
  Batch takeBatch() {
    Call first = waiting.getFirst();
    List<Call> calls = runner.merges() && first.hasRows ? callsLike(first) : List.of(first);
    calls.forEach(this::remove);
    return new Batch(this, calls);
  }

  private List<Call> callsLike(Call first) {
    int rowLimit = Math.max(first.rows, maxRows);
    long room = Math.max(first.bytes, runner.sizes.limit());
    List<Call> calls = new ArrayList<>();
    int rows = 0;
    int passedOver = 0;
    int evenCount = 0;
    int evenRows = 0;
    for (Call call : waiting) {
      if (!call.hasRows || !Rows.areAlike(first.inputs, call.inputs)) {
        if (++passedOver == MAX_PASSED_OVER) {
          break;
        }
      } else if (call.rows > rowLimit - rows || call.bytes > room) {
        break;
      } else {
        calls.add(call);
        rows += call.rows;
        room -= call.bytes;
        if (Integer.bitCount(rows) == 1) {
          evenCount = calls.size();
          evenRows = rows;
        }
      }
    }
    // Each size of batch is compiled for, so powers of two are preferred, which are few.
    return evenRows > rows / 2 ? calls.subList(0, evenCount) : calls;
  }

  @Override
  public String toString() {
    return "signature '" + signature + "' of " + meters;
  }
}
