package dev.millrace.cluster.client;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.cluster.worker.Stored;
import dev.millrace.cluster.worker.TaskContext;
import dev.millrace.graph.AttrProtos;
import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Rendezvous;
import dev.millrace.proto.cluster.Operation;
import dev.millrace.proto.cluster.QueueItem;
import dev.millrace.proto.cluster.SendTensorOp;
import dev.millrace.types.Cancellation;
import dev.millrace.types.StatusCode;
import java.util.Map;
import java.util.WeakHashMap;

/** Moves tensors between tasks. A copy on a worker is kept for as long as its source is alive. */
final class Transfers {
  /** A tensor up to this size travels inside each op that uses it, which saves a round trip. */
  private static final int MAX_INLINE_BYTES = 2048;

  private final Connection connection;
  private final TaskContext own;
  private final Map<HostTensor, Replicas> uploads = new WeakHashMap<>();

  Transfers(Connection connection) {
    this.connection = connection;
    this.own = connection.membership().own();
  }

  /** Returns a value as a device of this worker can read it: a handle there, or a small tensor. */
  Stored bring(Value value, Member to, String device, Cancellation cancellation) {
    return switch (value) {
      case Value.Local(HostTensor tensor, _)
          when Replicas.bytes(tensor.dtype(), tensor.shape()) <= MAX_INLINE_BYTES ->
          new Stored.Local(tensor, device);
      case Value.Local(HostTensor tensor, _) -> upload(tensor, to, device, cancellation).stored();
      case Value.Remote remote -> relay(remote, to, device, cancellation).stored();
      case Value.Packed _ -> throw invalid("Only a function can take a packed tensor.");
    };
  }

  private Replicas.Handle upload(
      HostTensor tensor, Member to, String device, Cancellation cancellation) {
    Replicas replicas = uploadsOf(tensor);
    Replicas.Handle known = replicas.on(to);
    if (known != null) {
      return known;
    }
    var id = new Stored.Id(connection.newOpId(), 0);
    var header = SendTensorOp.newBuilder().setOpId(id.op()).setDeviceName(device).build();
    to.enqueue(
        own.tensors()
            .payload(tensor)
            .within(header, SendTensorOp.TENSORS_FIELD_NUMBER)
            .within(QueueItem.getDefaultInstance(), QueueItem.SEND_TENSOR_FIELD_NUMBER),
        cancellation);
    return replicas.add(to, new Stored.Remote(id, device, tensor.dtype(), tensor.shape()));
  }

  private synchronized Replicas uploadsOf(HostTensor tensor) {
    return uploads.computeIfAbsent(
        tensor,
        _ -> {
          var replicas = new Replicas(connection.memory());
          RemoteState.CLEANER.register(tensor, replicas::free);
          return replicas;
        });
  }

  /** The receiver pulls the tensor from its source, so no data passes through the client. */
  private Replicas.Handle relay(
      Value.Remote value, Member to, String device, Cancellation cancellation) {
    value.original().member().checkCurrent(StatusCode.INVALID_ARGUMENT);
    Replicas.Handle known = value.replicas().on(to);
    if (known != null) {
      return known;
    }
    Stored.Remote source = value.original().stored();
    Attributes edge = send(value.original(), device, cancellation);
    Operation.Builder receive =
        operation("_Recv", edge.with("tensor_type", source.dtype()), device);
    var _ = to.run(receive.build(), cancellation);
    return value
        .replicas()
        .add(
            to,
            new Stored.Remote(
                new Stored.Id(receive.getId(), 0), device, source.dtype(), source.shape()));
  }

  /** Brings a value into the client's memory. */
  HostTensor fetch(Value value, Cancellation cancellation) {
    if (!(value instanceof Value.Remote(Replicas.Handle source, _))) {
      return ((Value.Local) value).value();
    }
    source.member().checkCurrent(StatusCode.ABORTED);
    return connection.whileOpen(
        cancellation,
        scope -> {
          var key = Rendezvous.Key.of(send(source, connection.home(), scope), "0:0");
          HostTensor tensor = own.beginStep(own.id()).receive(key, scope);
          if (tensor == null) {
            throw StatusCode.INTERNAL.error("%s sent a dead value for a tensor.", key.from());
          }
          return tensor;
        });
  }

  /**
   * Has a worker offer a tensor, and returns the attributes of that edge. Nobody asks for it until
   * this has succeeded, because TensorFlow answers a withdrawn request by failing all later copies.
   */
  private Attributes send(Replicas.Handle source, String receiver, Cancellation cancellation) {
    String sender = source.stored().device();
    Attributes edge =
        Attributes.of(
            Map.of(
                "tensor_name",
                "copy_" + connection.newOpId(),
                "send_device",
                sender,
                "send_device_incarnation",
                own.view().devices().incarnation(sender),
                "recv_device",
                receiver,
                "client_terminated",
                false));
    Operation.Builder send = operation("_Send", edge.with("T", source.stored().dtype()), sender);
    send.addOpInputsBuilder().setRemoteHandle(source.stored().toProto());
    var _ = source.member().run(send.build(), cancellation);
    return edge;
  }

  /** Returns an op with a new id and no inputs yet. */
  Operation.Builder operation(String name, Attributes attrs, String device) {
    return Operation.newBuilder()
        .setId(connection.newOpId())
        .setName(name)
        .putAllAttrs(AttrProtos.encode(attrs))
        .setDevice(device);
  }
}
