package dev.millrace.cluster.client;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.cluster.rpc.Address;
import dev.millrace.cluster.rpc.Payload;
import dev.millrace.cluster.rpc.Peer;
import dev.millrace.cluster.wire.EagerMethods;
import dev.millrace.cluster.wire.WorkerMethods;
import dev.millrace.cluster.worker.Task;
import dev.millrace.cluster.worker.TaskContext;
import dev.millrace.graph.DeviceName;
import dev.millrace.host.Waiting;
import dev.millrace.proto.cluster.CloseContextRequest;
import dev.millrace.proto.cluster.CreateContextRequest;
import dev.millrace.proto.cluster.DeviceAttributes;
import dev.millrace.proto.cluster.GetStatusRequest;
import dev.millrace.proto.cluster.GetStatusResponse;
import dev.millrace.proto.cluster.ServerDef;
import dev.millrace.proto.cluster.UpdateContextRequest;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import io.grpc.CallOptions;
import io.grpc.Deadline;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Who the cluster's tasks are, and the calls by which they and the client come to agree on that.
 */
final class Membership {
  private static final Duration RETRY_PAUSE = Duration.ofMillis(100);
  private static final Duration MOST_WAIT_TO_LEAVE = Duration.ofSeconds(2);

  private final ClientOptions options;
  private final Address address;
  private final TaskContext own;
  private volatile Map<DeviceName, Member> members = Map.of();

  /** Grows with each attempt, so that a late request to close never hits a newer context. */
  private long nextView;

  Membership(ClientOptions options, Task task, Address address) {
    this.options = options;
    this.address = address;
    this.own =
        task.createContext(
            CreateContextRequest.newBuilder()
                .setContextId(UUID.randomUUID().getLeastSignificantBits() & Long.MAX_VALUE)
                .build());
  }

  /** Returns the context on the client's own task. Those on the workers have the same id. */
  TaskContext own() {
    return own;
  }

  /** Returns the workers by task. The map never changes. */
  Map<DeviceName, Member> members() {
    return members;
  }

  /** Returns the worker that has a device. */
  static Member find(Map<DeviceName, Member> members, String device) {
    Member member = members.get(DeviceName.parse(device).taskName());
    if (member == null) {
      throw invalid(
          "The task of %s is not in the cluster, whose workers are %s.", device, members.keySet());
    }
    return member;
  }

  /** Changes to other workers. If that fails, all stays as it was. */
  synchronized void update(Map<DeviceName, Address> wanted, Cancellation cancellation) {
    var change = new Change(members, nextView++, cancellation);
    try {
      wanted.forEach(change::reach);
      change.announce();
    } catch (MillraceException e) {
      change.undo();
      throw e;
    }
    own.update(updateRequest(change.next, options.self(), own.viewId() + 1));
    members = Collections.unmodifiableMap(change.next);
    List<Member> gone =
        change.previous.values().stream().filter(old -> !change.next.containsValue(old)).toList();
    closeContexts(gone.stream().filter(old -> !wanted.containsValue(old.address())).toList());
    for (Member old : gone) {
      old.retire(wanted.containsKey(old.name()) ? "was replaced" : "was removed from the cluster");
    }
  }

  /** One attempt to change the cluster. No worker is told anything until all have answered. */
  private final class Change {
    final Map<DeviceName, Member> previous;
    final Map<DeviceName, Member> next = new LinkedHashMap<>();
    private final long view;
    private final Cancellation cancellation;
    private final Deadline deadline = after(options.connectTimeout());

    /** The workers that stay, each with the id of the view that it has. */
    private final Map<Member, Long> kept = new HashMap<>();

    private boolean isAnnounced;

    Change(Map<DeviceName, Member> previous, long view, Cancellation cancellation) {
      this.previous = previous;
      this.view = view;
      this.cancellation = cancellation;
    }

    void reach(DeviceName task, Address at) {
      Member old = previous.get(task);
      if (old != null && old.address().equals(at) && hasContext(old)) {
        next.put(task, old);
        return;
      }
      var peer = new Peer(task.toString(), at, options.transport());
      try {
        List<DeviceAttributes> devices =
            persistently(() -> status(peer, deadline)).getDeviceAttributesList();
        List<String> names = devices.stream().map(DeviceAttributes::getName).toList();
        require(
            !names.isEmpty()
                && names.stream().allMatch(name -> task.matches(DeviceName.parse(name))),
            "%s should be at %s, but the server there has the devices %s.",
            task,
            at,
            names);
        next.put(task, new Member(task, at, peer, own.id(), devices));
      } catch (MillraceException e) {
        peer.close();
        throw e;
      }
    }

    private boolean hasContext(Member member) {
      try {
        kept.put(member, persistently(() -> member.ping(deadline)).getContextViewId());
        return true;
      } catch (MillraceException e) {
        if (e.code() != StatusCode.ABORTED || cancellation.isCancelled()) {
          throw e;
        }
        return false;
      }
    }

    /** Repeats a call until its worker is up, unless the client is to fail fast. */
    private <T> T persistently(Supplier<CompletableFuture<T>> call) {
      while (true) {
        try {
          return Waiting.await(call.get(), cancellation);
        } catch (MillraceException e) {
          if (e.code() != StatusCode.UNAVAILABLE || options.failsFast()) {
            throw e;
          }
          Waiting.await(
              new CompletableFuture<>()
                  .completeOnTimeout(true, RETRY_PAUSE.toMillis(), TimeUnit.MILLISECONDS),
              cancellation);
          if (deadline.isExpired()) {
            throw StatusCode.DEADLINE_EXCEEDED.error(
                e,
                "A worker did not come up within %s seconds. %s",
                options.connectTimeout().toMillis() / 1e3,
                e.getMessage());
          }
        }
      }
    }

    void announce() {
      isAnnounced = true;
      awaitAll(
          newcomers().stream()
              .map(member ->
                  member.ask(EagerMethods.CREATE_CONTEXT, createRequest(member), deadline)));
      awaitAll(
          kept.entrySet().stream()
              .map(stayer -> tell(stayer.getKey(), next, stayer.getValue() + 1, deadline)));
    }

    private void awaitAll(Stream<? extends CompletableFuture<?>> calls) {
      calls.toList().forEach(call -> Waiting.await(call, cancellation));
    }

    private List<Member> newcomers() {
      return next.values().stream().filter(member -> !kept.containsKey(member)).toList();
    }

    private CreateContextRequest createRequest(Member member) {
      return CreateContextRequest.newBuilder()
          .setServerDef(serverDef(next, member.name()))
          .addAllClusterDeviceAttributes(devicesOf(next))
          .setContextId(own.id())
          .setContextViewId(view)
          .setKeepAliveSecs(options.keepAlive().toSeconds())
          .build();
    }

    void undo() {
      if (isAnnounced) {
        closeContexts(newcomers());
        // Only a worker that took the new view accepts the one after it.
        nextView++;
        settle(
            kept.entrySet().stream()
                .map(stayer ->
                    tell(
                        stayer.getKey(),
                        previous,
                        stayer.getValue() + 2,
                        after(MOST_WAIT_TO_LEAVE))));
      }
      newcomers().forEach(member -> member.retire("never joined"));
    }
  }

  private CompletableFuture<?> tell(
      Member member, Map<DeviceName, Member> cluster, long view, Deadline deadline) {
    return member.ask(
        EagerMethods.UPDATE_CONTEXT, updateRequest(cluster, member.name(), view), deadline);
  }

  private UpdateContextRequest updateRequest(
      Map<DeviceName, Member> cluster, DeviceName task, long view) {
    return UpdateContextRequest.newBuilder()
        .setServerDef(serverDef(cluster, task))
        .addAllClusterDeviceAttributes(devicesOf(cluster))
        .setContextId(own.id())
        .setContextViewId(view)
        .build();
  }

  private List<DeviceAttributes> devicesOf(Map<DeviceName, Member> cluster) {
    return Stream.concat(
            own.task().attributes().stream(),
            cluster.values().stream().flatMap(member -> member.devices().stream()))
        .toList();
  }

  /**
   * The client leads collective groups: it is the one task that cannot be lost while they matter.
   */
  private ServerDef serverDef(Map<DeviceName, Member> cluster, DeviceName task) {
    Map<DeviceName, Address> addresses = new LinkedHashMap<>(Map.of(options.self(), address));
    cluster.forEach((name, member) -> addresses.put(name, member.address()));
    ServerDef.Builder definition = ServerDefs.of(addresses, task);
    definition
        .getDefaultSessionConfigBuilder()
        .setIsolateSessionState(options.isIsolated())
        .getExperimentalBuilder()
        .setCollectiveGroupLeader(options.self().toString());
    return definition.build();
  }

  /** Tells whether any server answers at a worker's address. */
  boolean isAlive(Member member, Cancellation cancellation) {
    try {
      Waiting.await(member.ping(after(options.transport().patience())), cancellation);
      return true;
    } catch (MillraceException e) {
      if (cancellation.isCancelled() || Thread.currentThread().isInterrupted()) {
        throw e;
      }
      return e.code() == StatusCode.ABORTED;
    }
  }

  private static CompletableFuture<GetStatusResponse> status(Peer peer, Deadline deadline) {
    return peer.call(
        WorkerMethods.GET_STATUS,
        Payload.of(GetStatusRequest.getDefaultInstance()),
        CallOptions.DEFAULT.withDeadline(deadline));
  }

  /** Keeps the workers' contexts from expiring, until the thread is interrupted. */
  void keepAlive() {
    Duration period = options.keepAlive().dividedBy(4);
    try {
      while (true) {
        Thread.sleep(period);
        for (Member member : members.values()) {
          var _ = member.ping(after(options.keepAlive()));
        }
      }
    } catch (InterruptedException _) {
      // The client has left.
    }
  }

  /** Has the workers drop what they hold for this client. */
  synchronized void leave() {
    Collection<Member> all = members.values();
    members = Map.of();
    closeContexts(all);
    all.forEach(member -> member.retire("is no longer connected to this client"));
  }

  private void closeContexts(Collection<Member> leaving) {
    var request =
        CloseContextRequest.newBuilder()
            .setContextId(own.id())
            .setContextViewId(nextView - 1)
            .build();
    settle(
        leaving.stream()
            .map(member ->
                member.ask(EagerMethods.CLOSE_CONTEXT, request, after(MOST_WAIT_TO_LEAVE))));
  }

  /** Waits for calls whose failure changes nothing: a context that is left behind expires. */
  private static void settle(Stream<? extends CompletableFuture<?>> calls) {
    CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new))
        .handle((_, _) -> true)
        .join();
  }

  private static Deadline after(Duration time) {
    return Deadline.after(TimeUnit.NANOSECONDS.convert(time), TimeUnit.NANOSECONDS);
  }
}
