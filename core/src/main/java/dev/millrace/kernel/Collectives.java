package dev.millrace.kernel;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Waiting;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * How the members of a collective op find each other and exchange chunks. A request is withdrawn by
 * completing its future exceptionally, as {@link Waiting#await} does when it is cancelled.
 */
public interface Collectives {
  /** What the members do. The order is that of TensorFlow's protocol. */
  enum Kind {
    REDUCE,
    BROADCAST,
    GATHER
  }

  /** One device's part in a group of {@code size} devices. */
  record Member(int group, int size, String device) {}

  /**
   * One member's view of a collective op. Every use of a key must agree on kind, dtype and shape.
   */
  record Instance(Member member, int key, Kind kind, DType dtype, Shape shape, boolean isSource) {}

  /** Gives the devices in the order of their ranks, once all have joined. */
  CompletableFuture<List<String>> join(Member member);

  /** Checks an instance against the other members', and gives the source's rank, or else -1. */
  CompletableFuture<Integer> agree(Instance instance);

  /** Offers a chunk that never changes, and completes when another member has fetched it. */
  CompletableFuture<?> offer(String key, HostTensor chunk);

  /** Gives the chunk of {@code count} elements that device {@code from} offers. */
  CompletableFuture<HostTensor> fetch(String key, String from, String to, DType dtype, int count);

  /** Fails the offers made here, and the requests for them, whose keys have this prefix. */
  void abort(String prefix, MillraceException why);
}
