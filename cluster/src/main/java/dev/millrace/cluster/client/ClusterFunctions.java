package dev.millrace.cluster.client;

import dev.millrace.cluster.partition.DeviceSet;
import dev.millrace.cluster.worker.DistributedFunction;
import dev.millrace.cluster.worker.Stored;
import dev.millrace.cluster.worker.TaskContext;
import dev.millrace.graph.Computation;
import dev.millrace.graph.DeviceName;
import dev.millrace.graph.FunctionLibrary;
import dev.millrace.graph.FunctionRef;
import dev.millrace.graph.Node;
import dev.millrace.internal.FunctionImport;
import dev.millrace.internal.FunctionRegistry;
import dev.millrace.internal.OpRequest;
import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.stream.Stream;

/** The functions that the client has lately called, each split over the tasks as it needs. */
final class ClusterFunctions {
  private static final int MOST_KEPT = 256;

  private record Key(FunctionLibrary library, FunctionRef use, String home) {}

  /** A function on one default device. */
  final class Entry {
    private final DistributedFunction function;
    private final String home;
    private final List<String> requests;

    private Entry(OpRequest request, String home) {
      // The partitioner adds to the library, so it gets its own.
      FunctionLibrary library = own.engine().newLibrary();
      FunctionRef use =
          FunctionImport.into(
              library, request.library(), new FunctionRef(request.use().name(), request.attrs()));
      Computation body = DistributedFunction.bodyOf(request.signature(), use.attrs(), library);
      List<Node> nodes = body.sorted();
      this.home = home;
      this.requests =
          Stream.concat(nodes.stream(), library.nodesCalledBy(nodes).stream())
              .map(Node::device)
              .distinct()
              .toList();
      this.function =
          new DistributedFunction(
              own, use.name(), body, library, home, DistributedFunction.Results.IN_PLACE);
    }

    /** Tells whether any node goes to a worker, whatever the arguments. */
    boolean asksForWorkers() {
      DeviceSet devices = own.view().devices();
      return !connection.isOwn(home)
          || requests.stream()
              .anyMatch(request -> !connection.isOwn(devices.resolve(request, home)));
    }

    List<Value> call(List<Value> inputs, Cancellation cancellation) {
      Map<DeviceName, Member> members = connection.membership().members();
      List<Stored> arguments =
          inputs.stream().map(input -> argument(input, members, cancellation)).toList();
      List<Value> results = new ArrayList<>();
      for (Stored result : function.call(connection.newOpId(), arguments, cancellation)) {
        results.add(
            result instanceof Stored.Remote remote
                ? Value.Remote.of(
                    Membership.find(members, remote.device()), remote, connection.memory())
                : new Value.Local(((Stored.Local) result).value(), result.location()));
      }
      return results;
    }

    /** A worker keeps what the client passes it, so that weights are not sent with every call. */
    private Stored argument(
        Value input, Map<DeviceName, Member> members, Cancellation cancellation) {
      boolean moves =
          input instanceof Value.Local local
              && local.value().dtype() != DType.RESOURCE
              && !connection.isOwn(home);
      return moves
          ? connection.transfers().bring(input, Membership.find(members, home), home, cancellation)
          : input.stored();
    }
  }

  private final Connection connection;
  private final TaskContext own;

  /** The least recently used comes first. */
  private final SequencedMap<Key, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);

  private int registryVersion;

  ClusterFunctions(Connection connection) {
    this.connection = connection;
    this.own = connection.membership().own();
  }

  synchronized Entry find(OpRequest request, String home) {
    forgetRemoved();
    var key =
        new Key(request.library(), new FunctionRef(request.use().name(), request.attrs()), home);
    Entry entry = entries.computeIfAbsent(key, _ -> new Entry(request, home));
    if (entries.size() > MOST_KEPT) {
      entries.pollFirstEntry().getValue().function.discard();
    }
    return entry;
  }

  /** After a removal, any registered name may stand for another body. */
  private void forgetRemoved() {
    FunctionRegistry registry = connection.context().functions();
    if (registryVersion != registry.version()) {
      registryVersion = registry.version();
      for (Key key : List.copyOf(entries.keySet())) {
        if (key.library.equals(registry.library())) {
          Objects.requireNonNull(entries.remove(key)).function.discard();
        }
      }
    }
  }
}
