package dev.millrace.serving;

import static java.lang.System.Logger.Level.INFO;

import dev.millrace.Tensor;
import dev.millrace.host.Limits;
import dev.millrace.model.ModelFunction;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs one signature of one version, and learns from its runs how to schedule the next ones. */
final class Runner {
  /** Handing a call to another thread and back costs about this much. */
  private static final long INSTANT_NANOS = 20_000;

  private static final long MAX_SAMPLE_BYTES = 4 << 20;

  final ModelFunction function;
  final BatchSizes sizes =
      new BatchSizes(Limits.HEAP_BYTES / Runtime.getRuntime().availableProcessors());
  final CallCost cost = new CallCost();

  private final String description;
  private final boolean isForced;
  private volatile boolean merges = true;
  private volatile long instantBytes = -1;
  private volatile int largestBatch = 1;
  private volatile @Nullable Map<String, Tensor> sample;

  Runner(ModelFunction function, String description, boolean isForced) {
    this.function = function;
    this.description = description;
    this.isForced = isForced;
  }

  /** Returns the outputs for one call, or for several that are alike, one after another. */
  Map<String, Tensor> run(List<Call> calls) {
    Call first = calls.getFirst();
    boolean isAlone = calls.size() == 1;
    Map<String, Tensor> inputs = isAlone ? first.inputs : Rows.join(calls);
    long start = System.nanoTime();
    Map<String, Tensor> outputs = function.call(inputs);
    long nanos = System.nanoTime() - start;
    // An instant call has nothing to teach, and many threads may be making one.
    if (!isAlone || !isInstant(first) || nanos >= INSTANT_NANOS) {
      learn(calls, nanos);
    }
    return outputs;
  }

  private void learn(List<Call> calls, long nanos) {
    Call first = calls.getFirst();
    sizes.record(calls.stream().mapToLong(call -> call.bytes).sum(), nanos);
    cost.record(calls.size(), nanos);
    if (calls.size() > 1) {
      largestBatch = Math.max(largestBatch, Rows.count(calls));
    }
    if (first.bytes <= MAX_SAMPLE_BYTES && (first.hasRows || sample == null)) {
      sample = first.inputs;
    }
    if (nanos < INSTANT_NANOS
        && sizes.limit() > 0
        && merges
        && function.whyNotBatchable(first.inputs).isEmpty()) {
      instantBytes = Math.max(instantBytes, first.bytes);
    }
  }

  /**
   * Tells whether a call is known to take less time than handing it to another thread would. Only a
   * batchable signature's can be, since its values cannot decide how often a loop runs.
   */
  boolean isInstant(Call call) {
    return call.bytes <= instantBytes;
  }

  /** Returns false once it is known that this signature's calls cannot be merged. */
  boolean merges() {
    return merges;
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
      VersionWatcher.LOG.log(INFO, "Calls to " + description + " are not batched. " + reason);
    }
  }

  /** Returns the most rows that a batch has had. */
  int largestBatch() {
    return largestBatch;
  }

  /** Returns the inputs of a call that has worked, to warm up the next version with. */
  @Nullable Map<String, Tensor> sample() {
    return sample;
  }
}
