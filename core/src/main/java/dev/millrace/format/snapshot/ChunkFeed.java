package dev.millrace.format.snapshot;

import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Gives each chunk of a snapshot once, as the writers commit them. One thread uses it at a time.
 */
public final class ChunkFeed {
  private final DistributedSnapshot snapshot;
  private final Set<Chunk> given;
  private final NavigableSet<Chunk> waiting = new TreeSet<>();
  private boolean done;

  /** Starts after the chunks that an earlier feed has {@link #given}. */
  public ChunkFeed(DistributedSnapshot snapshot, Collection<Chunk> given) {
    this.snapshot = snapshot;
    this.given = new HashSet<>(given);
  }

  public List<Chunk> given() {
    return given.stream().sorted().toList();
  }

  /**
   * Returns the next chunk, or null once the snapshot is complete and all have been given. It waits
   * for as long as neither is so.
   *
   * @throws MillraceException with the writer's error if the snapshot has failed
   */
  public @Nullable Chunk next(Cancellation cancellation) {
    for (var polls = new Polling(); !isReady(); ) {
      polls.pause(cancellation);
    }
    Chunk chunk = waiting.pollFirst();
    if (chunk != null) {
      given.add(chunk);
    }
    return chunk;
  }

  /** Tells whether {@link #next} would answer without waiting. */
  private boolean isReady() {
    if (waiting.isEmpty() && !done) {
      // The markers come before the listing: the other way round, the last chunks could be missed.
      boolean complete = snapshot.isDone();
      snapshot.throwIfFailed();
      snapshot.chunks().stream().filter(chunk -> !given.contains(chunk)).forEach(waiting::add);
      done = complete;
    }
    return done || !waiting.isEmpty();
  }
}
