package dev.millrace.cluster.data.worker;

import dev.millrace.cluster.data.SplitFile;
import dev.millrace.cluster.data.Splits;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.data.SplitProvider;
import dev.millrace.kernel.data.StateReader;
import dev.millrace.kernel.data.StateWriter;
import dev.millrace.proto.service.GetSnapshotSplitResponse;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The splits of one source that belong to a stream, in order. Each answer of the dispatcher says
 * how many the stream had before. Those that this pass has not seen, because it resumes an earlier
 * one or an answer was lost, it reads from their files.
 */
final class StreamSplits implements SplitProvider {
  /** Asks the dispatcher for the stream's next splits. */
  @FunctionalInterface
  interface Supply {
    GetSnapshotSplitResponse ask(long repetition, long maxCount);
  }

  /** The stream's splits from {@code start} to before {@code end}. */
  private record Run(long repetition, long start, long end, LongFunction<HostTensor> values) {}

  private final Supply supply;
  private final Path folder;
  private final Cancellation scope;
  private final RunLength length = new RunLength();
  private final Deque<SplitFile> missed = new ArrayDeque<>();
  private @Nullable Run run;
  private long repetition;
  private long position;

  StreamSplits(Supply supply, Path folder, Cancellation scope) {
    this.supply = supply;
    this.folder = folder;
    this.scope = scope;
  }

  @Override
  public @Nullable HostTensor next() {
    while (run == null || (run.repetition == repetition && position == run.end)) {
      run = nextRun();
      if (run == null) {
        return null;
      }
      skipAbandoned();
    }
    return run.repetition > repetition ? null : run.values.apply(position++ - run.start);
  }

  /** A pipeline may start a repetition before it has used up the last. */
  private void skipAbandoned() {
    if (run != null && run.repetition < repetition) {
      position = run.end;
      run = null;
    }
  }

  private @Nullable Run nextRun() {
    try {
      return missed.isEmpty() ? ask() : replay();
    } catch (MillraceException e) {
      scope.cancel(e); // The pipeline must neither ignore this failure nor put it in a checkpoint.
      throw e;
    }
  }

  private @Nullable Run ask() {
    GetSnapshotSplitResponse answer = length.ask(maxCount -> supply.ask(repetition, maxCount));
    if (answer.getLocalSplitIndex() < position) {
      throw StatusCode.DATA_LOSS.error(
          "The stream has used %d splits, but the dispatcher knows of %d in %s.",
          position, answer.getLocalSplitIndex(), folder);
    }
    if (answer.getLocalSplitIndex() > position) {
      for (SplitFile file : SplitFile.list(folder)) {
        if (file.local() <= position) {
          missed.clear();
        }
        missed.add(file);
      }
      return replay();
    }
    if (answer.getEndOfSplits()) {
      return null;
    }
    var splits = new Splits(answer.getSplit(), answer.getRun());
    length.onAnswer(splits.count());
    return new Run(repetition, position, position + splits.count(), splits.values());
  }

  private Run replay() {
    SplitFile file = missed.poll();
    Splits splits = file == null ? null : file.read();
    if (file == null
        || splits == null
        || position < file.local()
        || position >= file.local() + splits.count()) {
      // A network file system may show the file later, so the stream is tried again.
      throw StatusCode.ABORTED.error("Split %d is missing from %s.", position, folder);
    }
    return new Run(file.repetition(), file.local(), file.local() + splits.count(), splits.values());
  }

  @Override
  public void reset() {
    repetition++;
    skipAbandoned();
  }

  @Override
  public void save(StateWriter state) {
    state.writeLong(repetition);
    state.writeLong(position);
  }

  @Override
  public void restore(StateReader state) {
    repetition = state.readLong(0, Long.MAX_VALUE);
    position = state.readLong(0, Long.MAX_VALUE);
  }
}
