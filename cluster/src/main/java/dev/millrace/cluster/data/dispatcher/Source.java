package dev.millrace.cluster.data.dispatcher;

import dev.millrace.cluster.data.Splits;
import dev.millrace.format.TensorProtos;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.data.SplitProvider;
import dev.millrace.proto.TensorProto;
import dev.millrace.proto.service.SplitRun;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Hands out the splits of one source of a dataset. Callers hold its monitor, and no other, since
 * the next split may have to be waited for.
 */
final class Source {
  private static final long LONGEST_RUN = 1 << 20;

  private final SplitProvider provider;
  private final long total;
  private final Set<TensorProto> toSkip = new HashSet<>();
  private long numbersToSkip;
  private @Nullable HostTensor peeked;
  private long repetition;
  private long position;

  Source(SplitProvider provider) {
    this.provider = provider;
    this.total = provider.cardinality();
  }

  /**
   * Goes on where an earlier process stopped.
   *
   * @param named the splits of this repetition so far, if they are not numbers. Those may come in
   *     another order this time.
   */
  void resume(long repetition, long position, Collection<TensorProto> named) {
    this.repetition = repetition;
    this.position = position;
    toSkip.addAll(named);
    numbersToSkip = named.isEmpty() ? position : 0;
  }

  /** Returns how many splits of this repetition have been handed out. */
  long position() {
    return position;
  }

  /** Returns the number of splits in a repetition, or a negative number. */
  long total() {
    return total;
  }

  /**
   * Returns the next splits, or null at the end of the repetition. Asking for a later one ends it.
   *
   * @param takers how many draw on this source. Runs shrink at its end, so that they end together.
   */
  @Nullable Splits next(long wantedRepetition, long maxCount, int takers) {
    if (wantedRepetition < repetition) {
      return null;
    }
    if (wantedRepetition > repetition) {
      provider.reset();
      peeked = null;
      toSkip.clear();
      resume(wantedRepetition, 0, Set.of());
    }
    HostTensor first = take();
    if (first == null) {
      return null;
    }
    long limit = Math.min(maxCount, LONGEST_RUN);
    if (total >= 0 && takers > 1) {
      limit = Math.min(limit, (total - position) / (2L * takers));
    }
    TensorProto proto = TensorProtos.encode(first);
    var splits =
        new Splits(
            proto,
            Splits.isNumber(proto)
                ? runFrom(first.asLong(), limit)
                : SplitRun.getDefaultInstance());
    position += splits.count();
    return splits;
  }

  private SplitRun runFrom(long start, long limit) {
    long count = 1;
    long step = 0;
    for (HostTensor next; count < limit && (next = take()) != null; count++) {
      step = count == 1 ? next.asLong() - start : step;
      if (next.asLong() != start + count * step) {
        peeked = next;
        break;
      }
    }
    return SplitRun.newBuilder().setCount(count == 1 ? 0 : count).setStep(step).build();
  }

  private @Nullable HostTensor take() {
    HostTensor split = peeked;
    peeked = null;
    if (split != null) {
      return split;
    }
    while ((split = provider.next()) != null) {
      if (numbersToSkip > 0) {
        numbersToSkip--;
      } else if (toSkip.isEmpty() || !toSkip.remove(TensorProtos.encode(split))) {
        break;
      }
    }
    return split;
  }
}
