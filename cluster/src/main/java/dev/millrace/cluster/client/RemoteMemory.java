package dev.millrace.cluster.client;

/**
 * Counts what workers hold for this client. A handle is too small to make the collector run,
 * however large its tensor, so a collection is started when the count has grown by a budget. Like a
 * heap, the allowance grows with what stays alive, so that live tensors cause few collections.
 */
final class RemoteMemory {
  private final long budget;
  private final Runnable collector;
  private long held;

  /** The least that was held since the last collection, which is at least what survived it. */
  private long floor;

  RemoteMemory(long budget, Runnable collector) {
    this.budget = budget;
    this.collector = collector;
  }

  void add(long bytes) {
    if (addPassesBudget(bytes)) {
      collector.run();
    }
  }

  private synchronized boolean addPassesBudget(long bytes) {
    held += bytes;
    boolean passes = held - floor > Math.max(budget, floor);
    floor = passes ? held : floor;
    return passes;
  }

  synchronized void subtract(long bytes) {
    held -= bytes;
    floor = Math.min(floor, held);
  }

  synchronized long held() {
    return held;
  }
}
