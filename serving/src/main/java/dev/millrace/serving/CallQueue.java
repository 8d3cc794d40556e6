package dev.millrace.serving;

import static java.lang.System.Logger.Level.INFO;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.model.ModelFunction;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The calls that wait for one signature of one version, and what is known about running them. The
 * scheduler's lock guards the waiting calls.
 */
final class CallQueue {
  /** How far down the queue a batch looks for calls of its shape. */
  private static final int MAX_PASSED_OVER = 256;

  private static final long MAX_SAMPLE_BYTES = 4 << 20;

  final String signature;
  final VersionMeters meters;
  final RunTimes times;

  /** When a call was last refused. The scheduler's lock guards it. */
  long refusedAt = System.nanoTime() - Long.MAX_VALUE / 2;

  private final ModelFunction function;
  private final @Nullable String soleInput;
  private final boolean isForced;
  private final Deque<Call> waiting = new ArrayDeque<>();
  private long waitingRows;
  private volatile boolean merges = true;
  private volatile @Nullable Map<String, Tensor> sample;

  CallQueue(String signature, ModelFunction function, Batching batching, VersionMeters meters) {
    this.signature = signature;
    this.function = function;
    this.meters = meters;
    this.isForced = batching.forced().contains(signature);
    this.times = new RunTimes(batching.maxRows());
    List<String> needed =
        function.inputs().stream()
            .map(TensorSpec::name)
            .filter(name -> function.inputs().size() == 1 || !function.hasDefault(name))
            .toList();
    this.soleInput =
        needed.size() == 1 && function.outputs().size() == 1 ? needed.getFirst() : null;
  }

  ModelFunction function() {
    return function;
  }

  /** Returns the input that a call must give, if there is just that and one output. */
  @Nullable String soleInput() {
    return soleInput;
  }

  int length() {
    return waiting.size();
  }

  long waitingRows() {
    return waitingRows;
  }

  void add(Call call) {
    waiting.add(call);
    waitingRows += call.rows;
    meters.queued(1);
  }

  boolean remove(Call call) {
    boolean wasHere = waiting.remove(call);
    if (wasHere) {
      waitingRows -= call.rows;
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
    List<Call> calls = merges && first.hasRows ? callsLike(first) : List.of(first);
    calls.forEach(this::remove);
    return new Batch(this, calls);
  }

  private List<Call> callsLike(Call first) {
    int limit = Math.max(first.rows, times.batchRows());
    List<Call> calls = new ArrayList<>();
    int rows = 0;
    int passedOver = 0;
    int evenCount = 0;
    int evenRows = 0;
    for (Call call : waiting) {
      if (call.hasRows && call.rows <= limit - rows && Rows.areAlike(first.inputs, call.inputs)) {
        calls.add(call);
        rows += call.rows;
        if (Integer.bitCount(rows) == 1) {
          evenCount = calls.size();
          evenRows = rows;
        }
      } else {
        passedOver++;
      }
      if (rows == limit || passedOver == MAX_PASSED_OVER) {
        break;
      }
    }
    // Each size of batch is compiled for, so powers of two are preferred, which are few.
    return evenRows > rows / 2 ? calls.subList(0, evenCount) : calls;
  }

  boolean mayMerge(Map<String, Tensor> inputs) {
    if (!merges || isForced || function.whyNotBatchable(inputs).isEmpty()) {
      return merges;
    }
    // Only inputs that have worked can show that the signature is at fault, and not its caller.
    Map<String, Tensor> good = sample;
    if (good != null && Rows.areAlike(good, inputs)) {
      function.whyNotBatchable(good).ifPresent(this::stopMerging);
    }
    return false;
  }

  synchronized void stopMerging(String reason) {
    if (merges) {
      merges = false;
      VersionWatcher.LOG.log(INFO, "Calls to " + this + " are not batched. " + reason);
    }
  }

  Map<String, Tensor> call(Map<String, Tensor> inputs, int rows) {
    Map<String, Tensor> outputs = timedCall(inputs, rows);
    meters.ran(rows);
    return outputs;
  }

  /** Like {@link #call}, but leaves the metrics alone. */
  Map<String, Tensor> timedCall(Map<String, Tensor> inputs, int rows) {
    long start = System.nanoTime();
    Map<String, Tensor> outputs = function.call(inputs);
    times.record(rows, System.nanoTime() - start);
    return outputs;
  }

  /** Remembers the inputs of a call that worked, to warm up the next version with. */
  void keepSample(Call call) {
    if (call.bytes <= MAX_SAMPLE_BYTES && (call.hasRows || sample == null)) {
      sample = call.inputs;
    }
  }

  @Nullable Map<String, Tensor> sample() {
    return sample;
  }

  @Override
  public String toString() {
    return "signature '" + signature + "' of " + meters;
  }
}
