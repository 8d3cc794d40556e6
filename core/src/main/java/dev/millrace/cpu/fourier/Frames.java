package dev.millrace.cpu.fourier;

import dev.millrace.threads.Workers;
import java.lang.ref.SoftReference;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.IntFunction;
import java.util.function.ObjIntConsumer;

/** Runs a plan over many sequences, and keeps the threads' buffers for its next run. */
final class Frames<F> {
  private static final int COST_PER_ELEMENT = 10;

  private record Spare<F>(int lanes, SoftReference<F> frame) {}

  private final int length;
  private final IntFunction<F> withLanes;
  private final Queue<Spare<F>> spares = new ConcurrentLinkedQueue<>();

  Frames(int length, IntFunction<F> withLanes) {
    this.length = length;
    this.withLanes = withLanes;
  }

  void forGroups(Workers workers, int count, ObjIntConsumer<F> task) {
    int lanes = Sequences.lanesFor(count, length);
    workers.forRanges(
        Math.ceilDiv(count, lanes),
        (long) length * lanes * COST_PER_ELEMENT,
        (from, to) -> {
          Spare<F> spare = spares.poll();
          F kept = spare != null && spare.lanes == lanes ? spare.frame.get() : null;
          F frame = kept != null ? kept : withLanes.apply(lanes);
          for (int group = from; group < to; group++) {
            task.accept(frame, group * lanes);
          }
          spares.add(new Spare<>(lanes, new SoftReference<>(frame)));
        });
  }
}
