package dev.millrace.serving;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.types.DType;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One caller's request, from its arrival to its answer. */
final class Call {
  /** What a waiting call, or one string in it, costs in the heap besides its elements. */
  private static final int CALL_BYTES = 512;

  private static final int STRING_BYTES = 24;

  /**
   * In a small heap, the G1 collector gives whole regions of this size to an array of over half.
   */
  private static final int REGION_BYTES = 1 << 20;

  final CallQueue queue;
  final Map<String, Tensor> inputs;
  final @Nullable Duration timeout;

  /** The size of the inputs. */
  final long bytes;

  /** The first dimension of all inputs, or else 1. */
  final int rows;

  /** Whether the inputs have one first dimension, along which they could be merged with others. */
  final boolean hasRows;

  final CompletableFuture<Map<String, Tensor>> answer = new CompletableFuture<>();

  /** The batch that has taken this call off its queue. */
  volatile @Nullable Batch batch;

  private final long arrival = System.nanoTime();
  private final SlowCallEvent event = new SlowCallEvent();
  private final AtomicBoolean hasEnded = new AtomicBoolean();
  private volatile @Nullable Future<?> timer;
  private volatile long waitedNanos = -1;

  Call(CallQueue queue, Map<String, Tensor> inputs, @Nullable Duration timeout) {
    event.begin();
    this.queue = queue;
    this.inputs = Map.copyOf(inputs);
    this.timeout = timeout;
    long size = 0;
    int common = -1;
    for (Tensor input : this.inputs.values()) {
      HostTensor value = Bridge.host(input);
      size += sizeOf(value);
      int leading = value.rank() == 0 ? 0 : value.dim(0);
      common = common == -1 || common == leading ? leading : 0;
    }
    bytes = size;
    hasRows = common > 0;
    rows = Math.max(1, common);
  }

  private static long sizeOf(HostTensor value) {
    if (value.dtype() != DType.STRING) {
      return (long) value.size() * Storage.bytesPerElement(value.dtype());
    }
    long size = 0;
    for (int i = 0; i < value.size(); i++) {
      size += STRING_BYTES + value.strings()[i].length;
    }
    return size;
  }

  long heapBytes() {
    return CALL_BYTES
        + (bytes < REGION_BYTES / 2 ? bytes : Math.ceilDiv(bytes, REGION_BYTES) * REGION_BYTES);
  }

  void setTimer(Future<?> expiry) {
    timer = expiry;
    if (hasEnded()) {
      expiry.cancel(false);
    }
  }

  void started(long now) {
    waitedNanos = now - arrival;
    queue.meters.waited(waitedNanos);
  }

  boolean hasEnded() {
    return hasEnded.get();
  }

  void succeed(Map<String, Tensor> outputs) {
    if (end(null)) {
      answer.complete(outputs);
    }
  }

  /** Unless the call has its answer already, ends it, and stops work that no other call needs. */
  void fail(Throwable failure) {
    if (end(failure)) {
      Batch taken = batch;
      if (taken != null) {
        taken.stopIfAbandoned();
      }
      answer.completeExceptionally(failure);
    }
  }

  /** Counts the call before it is answered, so that its caller finds it in the metrics. */
  private boolean end(@Nullable Throwable failure) {
    if (hasEnded.getAndSet(true)) {
      return false;
    }
    Future<?> expiry = timer;
    if (expiry != null) {
      expiry.cancel(false);
    }
    String status = VersionMeters.status(failure);
    long nanos = System.nanoTime() - arrival;
    queue.meters.called(status, nanos);
    if (event.shouldCommit()) {
      event.model = queue.meters.model();
      event.version = queue.meters.version();
      event.signature = queue.signature;
      event.rows = rows;
      event.waited = waitedNanos < 0 ? nanos : waitedNanos;
      event.status = status;
      event.commit();
    }
    return true;
  }
}
