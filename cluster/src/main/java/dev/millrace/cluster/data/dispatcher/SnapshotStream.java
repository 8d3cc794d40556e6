package dev.millrace.cluster.data.dispatcher;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cluster.data.SharedFiles;
import dev.millrace.cluster.data.StreamFolder;
import dev.millrace.proto.service.StreamState;
import dev.millrace.proto.service.WorkerHeartbeatRequest;
import dev.millrace.types.StatusCode;
import java.util.OptionalDouble;

/**
 * The dispatcher's view of one stream of a snapshot, which follows its files. A Millrace worker has
 * a stream on lease. One of TensorFlow's owns it for good, since it commits without asking.
 */
final class SnapshotStream {
  final StreamFolder folder;

  /** For each source, how many splits the stream has been given. */
  final long[] given;

  long lastHeard;
  private StreamState state;
  private boolean isDone;

  private SnapshotStream(StreamFolder folder, int sources, StreamState state, boolean isDone) {
    this.folder = folder;
    this.given = new long[sources];
    this.state = state;
    this.isDone = isDone;
  }

  static SnapshotStream create(StreamFolder folder, int sources, WorkerHeartbeatRequest worker) {
    for (int i = 0; i < sources; i++) {
      SharedFiles.createFolder(folder.source(i));
    }
    String address = worker.getWorkerAddress();
    var stream =
        new SnapshotStream(
            folder, sources, StreamState.newBuilder().setOwnerAddress(address).build(), false);
    if (worker.getIsMillrace()) {
      stream.leaseTo(worker);
    } else {
      folder.setOwner(address);
    }
    return stream;
  }

  /** Reads a stream, but not its splits. It has no owner if its creation was cut short. */
  static SnapshotStream read(StreamFolder folder, int sources) {
    StreamState state = folder.state();
    if (state.getLease() == 0) {
      state = state.toBuilder().setOwnerAddress(folder.owner().orElse("")).build();
    }
    return new SnapshotStream(folder, sources, state, folder.isDone());
  }

  String owner() {
    return state.getOwnerAddress();
  }

  /** Returns the lease, or zero if the owner is TensorFlow's. */
  long lease() {
    return state.getLease();
  }

  boolean isDone() {
    return isDone;
  }

  /** Returns the number of chunks, as far as the dispatcher was asked to commit them. */
  long chunks() {
    return state.getChunks();
  }

  boolean isOwnedBy(WorkerHeartbeatRequest worker) {
    return !isDone
        && owner().equals(worker.getWorkerAddress())
        && (lease() == 0
            ? !worker.getIsMillrace()
            : worker.getIsMillrace() && worker.getWorkerUid() == state.getOwnerUid());
  }

  /** Gives the stream to a worker. From here on, no earlier owner can commit. */
  void leaseTo(WorkerHeartbeatRequest worker) {
    store(
        state.toBuilder()
            .setLease(StreamFolder.leaseAfter(state))
            .setOwnerAddress(worker.getWorkerAddress())
            .setOwnerUid(worker.getWorkerUid()));
    folder.setOwner(worker.getWorkerAddress());
  }

  void requireOwner(String address, long lease) {
    if (isDone || !owner().equals(address) || lease != lease()) {
      throw StatusCode.ABORTED.error(
          "Stream %d of %s no longer belongs to the worker at %s.",
          folder.index(), folder.snapshot().root(), address);
    }
  }

  /** Returns true for the commit that follows the last, false for the last one again, or throws. */
  boolean admits(String address, StreamState next) {
    requireOwner(address, next.getLease());
    require(
        lease() != 0 && StreamFolder.isDraft(next.getDraft()),
        "'%s' does not name a draft of this stream.",
        next.getDraft());
    require(
        next.getElementsList().stream().allMatch(count -> count > 0),
        "Every chunk must have elements, but these have %s.",
        next.getElementsList());
    if (next.getDraft().equals(state.getDraft())) {
      return false;
    }
    if (state.getIsComplete() || next.getCommits() != state.getCommits() + 1) {
      throw StatusCode.ABORTED.error(
          "Stream %d of %s has had %d commits, so number %d cannot follow.",
          folder.index(), folder.snapshot().root(), state.getCommits(), next.getCommits());
    }
    return true;
  }

  void commit(StreamState next, OptionalDouble fraction) {
    StreamState.Builder accepted =
        state.toBuilder()
            .setCommits(next.getCommits())
            .setDraft(next.getDraft())
            .clearElements()
            .addAllElements(next.getElementsList())
            .setChunks(state.getChunks() + next.getElementsCount())
            .setIsComplete(next.getIsComplete());
    fraction.ifPresent(accepted::setFraction);
    store(accepted);
  }

  /** Ends the stream if its owner is right to say that it is complete. */
  void complete() {
    if (lease() == 0) {
      isDone = true;
    } else if (state.getIsComplete()) {
      folder.publish(state);
      folder.markDone();
      isDone = true;
      folder.discardDrafts();
    }
  }

  private void store(StreamState.Builder next) {
    folder.setState(next.build());
    state = next.build();
  }
}
