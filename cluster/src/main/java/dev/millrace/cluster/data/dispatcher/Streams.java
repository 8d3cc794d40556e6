package dev.millrace.cluster.data.dispatcher;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cluster.data.Pipeline;
import dev.millrace.cluster.data.SplitFile;
import dev.millrace.cluster.data.Splits;
import dev.millrace.cluster.data.StreamFolder;
import dev.millrace.format.snapshot.Chunk;
import dev.millrace.format.snapshot.DistributedSnapshot;
import dev.millrace.kernel.data.SplitProvider;
import dev.millrace.proto.TensorProto;
import dev.millrace.proto.service.WorkerHeartbeatRequest;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The streams of one snapshot and the sources that they draw on, as its folder records them. */
final class Streams {
  private final DistributedSnapshot snapshot;
  private final List<Source> sources;
  private final boolean isDivisible;
  private final boolean repeats;
  private final NavigableMap<Long, SnapshotStream> streams = new TreeMap<>();
  private long splitsGiven;

  /** Reads whatever the folder holds so far. */
  Streams(DistributedSnapshot snapshot, Pipeline pipeline) {
    this.snapshot = snapshot;
    this.sources = splitProviders(pipeline).stream().map(Source::new).toList();
    this.isDivisible = !sources.isEmpty() && pipeline.isDivisible();
    this.repeats = pipeline.repeats();
    for (StreamFolder folder : StreamFolder.list(snapshot)) {
      SnapshotStream stream = SnapshotStream.read(folder, sources.size());
      if (!stream.owner().isEmpty()) {
        streams.put(folder.index(), stream);
      }
    }
    for (int i = 0; i < sources.size(); i++) {
      resume(i);
    }
  }

  /** Returns none for a source that cannot be divided, which one stream then reads by itself. */
  private static List<SplitProvider> splitProviders(Pipeline pipeline) {
    try {
      return pipeline.dataset().splitProviders();
    } catch (MillraceException e) {
      if (e.code() != StatusCode.UNIMPLEMENTED) {
        throw e;
      }
      return List.of();
    }
  }

  private void resume(int source) {
    long repetition = 0;
    long position = 0;
    List<TensorProto> named = new ArrayList<>();
    for (SnapshotStream stream : streams.values()) {
      SplitFile.discardDrafts(stream.folder.source(source));
      List<SplitFile> files = SplitFile.list(stream.folder.source(source));
      if (files.isEmpty()) {
        continue;
      }
      SplitFile last = files.getLast();
      Splits splits = last.read();
      stream.given[source] = last.local() + splits.count();
      splitsGiven = Math.max(splitsGiven, last.global() + splits.count());
      if (last.repetition() > repetition) {
        repetition = last.repetition();
        position = 0;
        named.clear();
      }
      if (last.repetition() == repetition) {
        files = files.stream().filter(file -> file.repetition() == last.repetition()).toList();
        position += stream.given[source] - files.getFirst().local();
        if (!Splits.isNumber(splits.first())) {
          files.forEach(file -> named.add(file.read().first()));
        }
      }
    }
    sources.get(source).resume(repetition, position, named);
  }

  /** Throws if split files have gone, so that going on would repeat or lose elements. */
  void checkSplits() {
    long recorded = all().stream().flatMapToLong(stream -> Arrays.stream(stream.given)).sum();
    if (recorded != splitsGiven) {
      throw StatusCode.DATA_LOSS.error(
          "%s records %d splits, but %d were handed out. Save the dataset again.",
          snapshot.streamsFolder(), recorded, splitsGiven);
    }
  }

  /** Throws unless every chunk that was committed is there for readers. */
  void checkChunks() {
    Map<Long, Long> found =
        snapshot.chunks().stream()
            .collect(Collectors.groupingBy(Chunk::stream, Collectors.counting()));
    for (SnapshotStream stream : all()) {
      long count = found.getOrDefault(stream.folder.index(), 0L);
      if (stream.lease() != 0 && count != stream.chunks()) {
        throw StatusCode.DATA_LOSS.error(
            "Stream %d committed %d chunks, but %s holds %d of them. Save the dataset again.",
            stream.folder.index(), stream.chunks(), snapshot.root(), count);
      }
    }
  }

  Collection<SnapshotStream> all() {
    return streams.values();
  }

  SnapshotStream get(long index) {
    SnapshotStream stream = streams.get(index);
    if (stream == null) {
      throw StatusCode.ABORTED.error("%s has no stream %d.", snapshot.root(), index);
    }
    return stream;
  }

  Source source(long index) {
    require(
        index >= 0 && index < sources.size(),
        "The dataset has %d sources, so there is no source %d.",
        sources.size(),
        index);
    return sources.get((int) index);
  }

  boolean areDone() {
    return !streams.isEmpty() && all().stream().allMatch(SnapshotStream::isDone);
  }

  /** Tells whether another stream would help. None does once one has run out of splits. */
  boolean wantAnother() {
    return streams.isEmpty() || (isDivisible && all().stream().noneMatch(SnapshotStream::isDone));
  }

  SnapshotStream add(WorkerHeartbeatRequest worker) {
    long index = streams.isEmpty() ? 0 : streams.lastKey() + 1;
    SnapshotStream stream =
        SnapshotStream.create(new StreamFolder(snapshot, index), sources.size(), worker);
    streams.put(index, stream);
    return stream;
  }

  /** Makes splits a stream's for good, whoever comes to own it. */
  void give(SnapshotStream stream, int source, long repetition, Splits splits) {
    new SplitFile(stream.folder.source(source), repetition, stream.given[source], splitsGiven)
        .write(splits);
    stream.given[source] += splits.count();
    splitsGiven += splits.count();
  }

  /** Returns the share of all splits that has been handed out, if that can be known. */
  OptionalDouble fraction() {
    double total = sources.stream().mapToDouble(Source::total).sum();
    return repeats || total <= 0 || sources.stream().anyMatch(source -> source.total() < 0)
        ? OptionalDouble.empty()
        : OptionalDouble.of(splitsGiven / total);
  }
}
