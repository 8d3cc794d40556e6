package dev.millrace.cluster.data.dispatcher;

import dev.millrace.cluster.data.Events;
import dev.millrace.cluster.data.Pipeline;
import dev.millrace.cluster.data.Splits;
import dev.millrace.cluster.data.StreamFolder;
import dev.millrace.cluster.rpc.Statuses;
import dev.millrace.format.snapshot.DistributedSnapshot;
import dev.millrace.proto.DistributedSnapshotMetadata;
import dev.millrace.proto.service.Commit;
import dev.millrace.proto.service.GetSnapshotSplitRequest;
import dev.millrace.proto.service.GetSnapshotSplitResponse;
import dev.millrace.proto.service.GetSnapshotStreamsResponse;
import dev.millrace.proto.service.SnapshotStreamInfo;
import dev.millrace.proto.service.SnapshotTaskDef;
import dev.millrace.proto.service.SnapshotTaskProgress;
import dev.millrace.proto.service.WorkerHeartbeatRequest;
import dev.millrace.runtime.EngineOptions;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import io.grpc.Status;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Leads the writing of one snapshot. All its state is in the snapshot's folder, and it answers only
 * once the folder has the answer. After a restart, or a write of unknown outcome, it reads the
 * folder again.
 */
final class Save {
  /**
   * What all of a dispatcher's snapshots have in common.
   *
   * @param handover how long an owner may be silent before its stream can go to another
   * @param life is cancelled when the dispatcher stops
   */
  record Setting(EngineOptions engine, Uptime time, Duration handover, Cancellation life) {}

  private final String name;
  private final DistributedSnapshot snapshot;
  private final Setting setting;
  private DistributedSnapshotMetadata metadata = DistributedSnapshotMetadata.getDefaultInstance();
  private @Nullable Streams streams;
  private @Nullable MillraceException failure;
  private volatile boolean hasEnded;

  /** Takes on a snapshot whose folder has been created. Workers know it by {@code name}. */
  Save(String name, DistributedSnapshot snapshot, Setting setting, @Nullable Streams streams) {
    this.name = name;
    this.snapshot = snapshot;
    this.setting = setting;
    this.streams = streams;
  }

  /** Tells whether readers have been told the outcome. */
  boolean hasEnded() {
    return hasEnded;
  }

  private Streams streams() {
    if (hasEnded || failure != null) {
      throw StatusCode.ABORTED.error("The snapshot at %s is no longer being written.", name);
    }
    if (streams == null) {
      if (stored(() -> snapshot.isDone() || snapshot.failure() != null)) {
        hasEnded = true;
        return streams();
      }
      streams = stored(this::read);
    }
    return streams;
  }

  private Streams read() {
    var read = new Streams(snapshot, Pipeline.read(snapshot, setting.engine));
    read.checkSplits();
    read.all().forEach(stream -> stream.lastHeard = setting.time.now());
    return read;
  }

  /** Uses the folder. An outage of its file system passes, but any other failure is the end. */
  private <T> T stored(Supplier<T> action) {
    try {
      return action.get();
    } catch (MillraceException e) {
      streams = null;
      if (setting.life.isCancelled()) {
        throw StatusCode.UNAVAILABLE.error("The dispatcher is stopping.");
      }
      if (e.code() != StatusCode.UNAVAILABLE) {
        fail(e);
      }
      throw e;
    }
  }

  private void store(Runnable action) {
    var _ =
        stored(() -> {
          action.run();
          return true;
        });
  }

  private void fail(MillraceException why) {
    if (failure == null) {
      failure = why;
      Events.warning("Writing the snapshot at %s failed: %s", name, why.getMessage());
    }
    tick();
  }

  /** Writes the marker that readers wait for, if it is due. One that fails is tried again. */
  synchronized void tick() {
    if (hasEnded) {
      return;
    }
    if (failure != null) {
      // This makes room on a full disk.
      StreamFolder.list(snapshot).forEach(StreamFolder::discardDrafts);
      snapshot.markFailed(failure);
      hasEnded = true;
      return;
    }
    Streams current = streams();
    if (current.areDone()) {
      store(current::checkChunks);
      store(snapshot::markDone);
      hasEnded = true;
    }
  }

  /** Takes a worker's report, and returns the stream that it is to go on with. */
  synchronized Optional<SnapshotTaskDef> renew(WorkerHeartbeatRequest worker) {
    SnapshotStream own =
        streams().all().stream().filter(stream -> stream.isOwnedBy(worker)).findAny().orElse(null);
    if (own == null) {
      return Optional.empty();
    }
    own.lastHeard = worker.getIsLeaving() ? Uptime.LONG_AGO : setting.time.now();
    SnapshotTaskProgress progress = worker.getSnapshotTaskProgressMap().get(name);
    if (progress != null
        && progress.getSnapshotTask().getStreamIndex() == own.folder.index()
        && progress.getSnapshotTask().getLease() == own.lease()) {
      if (progress.getStatus().getCodeValue() != 0) {
        fail(
            Statuses.decode(
                Status.fromCodeValue(progress.getStatus().getCodeValue())
                    .withDescription(progress.getStatus().getMessage())));
      } else if (progress.getCompleted()) {
        store(own::complete);
        tick();
      }
    }
    return hasEnded || own.isDone() ? Optional.empty() : Optional.of(define(own));
  }

  /** Finds a stream for a worker that has none: its predecessor's, an orphan, or a new one. */
  synchronized Optional<SnapshotTaskDef> join(WorkerHeartbeatRequest worker) {
    Streams current = streams();
    if (current.all().stream().anyMatch(stream -> stream.isOwnedBy(worker))) {
      return renew(worker);
    }
    SnapshotStream stream = worker.getIsMillrace() ? stored(() -> vacancy(current, worker)) : null;
    if (stream != null) {
      if (!stream.owner().equals(worker.getWorkerAddress())) {
        Events.warning(
            "Stream %d of %s goes from %s, which is gone or silent, to %s.",
            stream.folder.index(), name, stream.owner(), worker.getWorkerAddress());
      }
      SnapshotStream vacant = stream;
      store(() -> vacant.leaseTo(worker));
    } else if (current.wantAnother()) {
      stream = stored(() -> current.add(worker));
    } else {
      return Optional.empty();
    }
    stream.lastHeard = setting.time.now();
    return Optional.of(define(stream));
  }

  private @Nullable SnapshotStream vacancy(Streams current, WorkerHeartbeatRequest worker) {
    SnapshotStream orphan = null;
    for (SnapshotStream stream : current.all()) {
      if (!stream.isDone()
          && stream.owner().equals(worker.getWorkerAddress())
          && (stream.lease() != 0 || !stream.folder.hasForeignCommits())) {
        return stream;
      }
      if (orphan == null && isOrphan(stream)) {
        orphan = stream;
      }
    }
    return orphan;
  }

  private boolean isOrphan(SnapshotStream stream) {
    return !stream.isDone()
        && stream.lease() != 0
        && setting.time.hasPassed(setting.handover, stream.lastHeard);
  }

  private SnapshotTaskDef define(SnapshotStream stream) {
    if (metadata.getElementSpec().isEmpty()) {
      metadata = stored(snapshot::metadata);
    }
    return SnapshotTaskDef.newBuilder()
        .setBasePath(name)
        .setStreamIndex(stream.folder.index())
        .setNumSources(stream.given.length)
        .setMetadata(metadata)
        .setLease(stream.lease())
        .build();
  }

  synchronized void commit(String worker, Commit commit) {
    Streams current = streams();
    SnapshotStream stream = current.get(commit.getStreamIndex());
    if (stream.admits(worker, commit.getState())) {
      store(() -> stream.commit(commit.getState(), current.fraction()));
    }
  }

  GetSnapshotSplitResponse split(GetSnapshotSplitRequest request) {
    Streams current;
    SnapshotStream stream;
    Source source;
    int takers;
    synchronized (this) {
      current = streams();
      stream = current.get(request.getStreamIndex());
      stream.requireOwner(request.getWorkerAddress(), request.getLease());
      source = current.source(request.getSourceIndex());
      takers = current.all().size();
    }
    int index = (int) request.getSourceIndex();
    long repetition = request.getRepetitionIndex();
    synchronized (source) {
      Splits splits = source.next(repetition, request.getMaxCount(), takers);
      synchronized (this) {
        if (!current.equals(streams())) {
          throw StatusCode.UNAVAILABLE.error("The snapshot at %s was read anew meanwhile.", name);
        }
        var response =
            GetSnapshotSplitResponse.newBuilder().setLocalSplitIndex(stream.given[index]);
        if (splits == null) {
          return response.setEndOfSplits(true).build();
        }
        store(() -> current.give(stream, index, repetition, splits));
        return response.setSplit(splits.first()).setRun(splits.run()).build();
      }
    }
  }

  synchronized GetSnapshotStreamsResponse describe() {
    var response = GetSnapshotStreamsResponse.newBuilder();
    for (SnapshotStream stream : streams().all()) {
      response
          .addStreamsBuilder()
          .setIndex(stream.folder.index())
          .setState(
              stream.isDone()
                  ? SnapshotStreamInfo.State.DONE
                  : isOrphan(stream)
                      ? SnapshotStreamInfo.State.ORPHAN
                      : SnapshotStreamInfo.State.ASSIGNED);
    }
    return response.build();
  }
}
