package dev.millrace.cluster;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.cluster.data.Retries;
import dev.millrace.cluster.data.StreamFolder;
import dev.millrace.format.snapshot.Chunk;
import dev.millrace.format.snapshot.DistributedSnapshot;
import dev.millrace.format.snapshot.StoredDataset;
import dev.millrace.fs.FileOps;
import dev.millrace.proto.service.StreamState;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * A snapshot that a data service is writing or has written. It is watched through its folder, so it
 * needs no connection. {@code Dataset.load} reads its elements.
 */
public final class Snapshot {
  private final DistributedSnapshot folder;
  private final Map<Chunk, Long> sizes = new ConcurrentHashMap<>();

  /** How far a snapshot has come. */
  public enum State {
    /** More chunks may come. */
    WRITING,
    /** Every element has been committed. */
    DONE,
    /** It will never be complete: see {@link Snapshot#failure}. */
    FAILED
  }

  /**
   * What has been committed. A chunk whose length TensorFlow lost in a restart adds no elements.
   *
   * @param bytes the size of the chunks, after compression
   * @param fraction the share of the source that workers had taken on at the last commit, if known
   * @param streams one for each worker that has joined in
   */
  public record Progress(
      State state,
      long elements,
      long chunks,
      long bytes,
      OptionalDouble fraction,
      List<StreamProgress> streams) {
    /** Copies the list. */
    public Progress {
      streams = List.copyOf(streams);
    }
  }

  /**
   * What has been committed of the part that one worker at a time writes.
   *
   * @param worker the address of the last to have it
   */
  public record StreamProgress(
      long index, String worker, boolean isDone, long elements, long chunks) {}

  private Snapshot(Path folder) {
    this.folder = new DistributedSnapshot(folder);
  }

  /** Returns the snapshot in a folder, which is not looked at yet. */
  public static Snapshot at(Path folder) {
    return new Snapshot(folder);
  }

  /** Returns its folder. */
  public Path path() {
    return folder.root();
  }

  /**
   * Looks at the folder.
   *
   * @throws MillraceException with NOT_FOUND if no snapshot has been started there
   */
  public Progress progress() {
    // The markers come first, so that DONE is never shown with too few chunks.
    State state = state();
    List<Chunk> chunks = folder.chunks();
    Map<Long, List<Chunk>> byStream = chunks.stream().collect(Collectors.groupingBy(Chunk::stream));
    List<StreamProgress> streams = new ArrayList<>();
    double fraction = state == State.DONE ? 1 : -1;
    for (StreamFolder stream : StreamFolder.list(folder)) {
      List<Chunk> own = byStream.getOrDefault(stream.index(), List.of());
      streams.add(
          new StreamProgress(
              stream.index(),
              stream.owner().orElse(""),
              stream.isDone(),
              elements(own),
              own.size()));
      StreamState last = stream.state();
      fraction = last.hasFraction() ? Math.max(fraction, last.getFraction()) : fraction;
    }
    return new Progress(
        state,
        elements(chunks),
        chunks.size(),
        chunks.stream().mapToLong(this::size).sum(),
        fraction < 0 ? OptionalDouble.empty() : OptionalDouble.of(fraction),
        streams);
  }

  private State state() {
    if (folder.failure() != null) {
      return State.FAILED;
    }
    if (!folder.exists()) {
      throw StatusCode.NOT_FOUND.error("No snapshot has been started at %s.", path());
    }
    if (folder.isDone()) {
      return State.DONE;
    }
    if (!(StoredDataset.open(path()) instanceof DistributedSnapshot)) {
      throw StatusCode.FAILED_PRECONDITION.error(
          "%s was saved by one process, not by a data service, so it has no progress to show.",
          path());
    }
    return State.WRITING;
  }

  private static long elements(List<Chunk> chunks) {
    return chunks.stream().mapToLong(chunk -> Math.max(chunk.count(), 0)).sum();
  }

  private long size(Chunk chunk) {
    return sizes.computeIfAbsent(chunk, _ -> FileOps.size(folder.chunkFile(chunk)));
  }

  /** Returns why writing failed, if it has. */
  public Optional<MillraceException> failure() {
    return Optional.ofNullable(folder.failure());
  }

  /**
   * Waits until the snapshot is complete, and returns what it holds.
   *
   * @throws MillraceException with the writer's failure, or with CANCELLED on an interrupt
   */
  @CanIgnoreReturnValue
  public Progress await() {
    var never = new Cancellation();
    for (var pauses = new Retries(100); state() == State.WRITING; ) {
      pauses.pause(never);
    }
    return await(_ -> {});
  }

  /** Like {@link #await()}, and calls {@code listener} on this thread with each new progress. */
  @CanIgnoreReturnValue
  public Progress await(Consumer<? super Progress> listener) {
    var never = new Cancellation();
    var pauses = new Retries(250);
    for (Progress last = null; ; pauses.pause(never)) {
      Progress now = progress();
      if (!now.equals(last)) {
        listener.accept(now);
      }
      if (now.state == State.FAILED) {
        throw failure().orElseThrow().at("Writing the snapshot " + path() + " failed");
      }
      if (now.state == State.DONE) {
        return now;
      }
      last = now;
    }
  }

  @Override
  public String toString() {
    return "Snapshot(" + path() + ")";
  }
}
