package dev.millrace.nn.training;

import dev.millrace.kernel.data.PipelineSeeds;
import dev.millrace.nn.training.DataPosition.Unfinished;
import java.util.Arrays;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One pass of a trainer over its batches, which goes on from a {@link DataPosition} and keeps it up
 * to date. An unfinished epoch is resumed by starting its pass again from the same random state and
 * passing over the batches that are done, so a checkpoint holds no buffer of examples.
 */
public final class Epoch {
  private final DataPosition position;
  private final BatchSource source;
  private final Tally tally;
  private final SequencedMap<Long, long[]> streams;
  private final long[] rngFound;

  /** The epoch to go on with, until the first batch shows that these are other batches. */
  private @Nullable Unfinished resumed;

  private long rngKey;
  private long[] rngStart;
  private long first;
  private long read;

  public Epoch(DataPosition position, BatchSource source, Tally tally) {
    this.position = position;
    this.source = source;
    this.tally = tally;
    this.streams = position.streams();
    this.rngFound = source.rngStates();
    this.rngKey = keyOf(rngFound);
    this.rngStart = streams.getOrDefault(rngKey, rngFound);
    Unfinished last = position.unfinished();
    if (last != null && last.rngStart().length == rngFound.length) {
      resumed = last;
    }
  }

  /**
   * An {@code Rng} stands where an epoch left it, or else is known by its state. So one that a new
   * process has seeded afresh is found under the key that it got in its first epoch.
   */
  private long keyOf(long[] rngStates) {
    return streams.entrySet().stream()
        .filter(stream -> Arrays.equals(stream.getValue(), rngStates))
        .map(Map.Entry::getKey)
        .findFirst()
        .orElseGet(() -> Fingerprints.of(rngStates));
  }

  public long batchesRead() {
    return read;
  }

  /** Gives the batches that are left to {@code step}, which calls {@link #stepDone} after each. */
  public void run(Consumer<Columns> step) {
    PipelineSeeds seeds = source.seeds();
    long[] seedStart = streams.getOrDefault(seeds.key(), seeds.state());
    if (seedStart.length > 0) {
      // A shuffle without a seed has drawn one, which a checkpoint of this epoch needs.
      streams.putLast(seeds.key(), seedStart);
      position.setStreams(streams);
    }
    pass(seedStart, step);
    if (resumed != null && read < resumed.done()) {
      // These batches only began like those of the unfinished epoch.
      resumed = null;
      tally.clear();
      pass(seedStart, step);
    }
  }

  private void pass(long[] seedStart, Consumer<Columns> step) {
    if (resumed != null) {
      rngKey = resumed.rngKey();
      rngStart = resumed.rngStart();
    }
    source.seeds().setState(seedStart);
    source.setRngStates(rngStart);
    read = 0;
    source
        .pass()
        .accept(item -> {
          if (read++ == 0) {
            begin(item.fingerprint());
          }
          if (resumed == null || read > resumed.done()) {
            step.accept(item.batch());
          }
        });
  }

  private void begin(long fingerprint) {
    first = fingerprint;
    if (resumed == null) {
      return;
    }
    if (source.drawsAtStart() && Fingerprints.of(rngFound) != resumed.rngKey()) {
      // The Rng is not fresh from its seed, so it has been restored, and others may draw on it too.
      source.setRngStates(rngFound);
    }
    if (resumed.first() == fingerprint) {
      tally.restore(resumed.tally());
    } else {
      resumed = null;
    }
  }

  public void stepDone() {
    position.setUnfinished(new Unfinished(read, first, rngKey, rngStart, tally.save()));
  }

  /** Has the next epoch start with a whole pass. */
  public void abandon() {
    position.setUnfinished(null);
  }

  /** Has the next epoch start with a whole pass, in the order that follows this one. */
  public void finish() {
    abandon();
    keep(source.seeds().key(), source.seeds().state());
    keep(rngKey, source.rngStates());
    position.setStreams(streams);
  }

  private void keep(long key, long[] state) {
    if (state.length > 0) {
      streams.putLast(key, state);
    }
  }
}
