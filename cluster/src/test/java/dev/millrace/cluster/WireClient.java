package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cluster.rpc.Address;
import dev.millrace.cluster.rpc.Peer;
import dev.millrace.cluster.rpc.Transport;
import dev.millrace.cluster.wire.EagerMethods;
import dev.millrace.cluster.wire.WorkerMethods;
import dev.millrace.cluster.worker.Stored;
import dev.millrace.format.TensorProtos;
import dev.millrace.graph.AttrProtos;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.FunctionDefinition;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Waiting;
import dev.millrace.proto.cluster.CreateContextRequest;
import dev.millrace.proto.cluster.DeviceAttributes;
import dev.millrace.proto.cluster.EnqueueRequest;
import dev.millrace.proto.cluster.EnqueueResponse;
import dev.millrace.proto.cluster.GetStatusRequest;
import dev.millrace.proto.cluster.Operation;
import dev.millrace.proto.cluster.QueueItem;
import dev.millrace.proto.cluster.RegisterFunctionOp;
import dev.millrace.proto.cluster.RemoteTensorHandle;
import dev.millrace.proto.cluster.SendPackedHandleOp;
import dev.millrace.proto.cluster.SendTensorOp;
import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Speaks the protocol by hand, as a client that is no task itself. */
final class WireClient implements AutoCloseable {
  private final long id = ThreadLocalRandom.current().nextLong();
  private final List<Server> servers;
  private final List<Peer> peers;
  private final List<DeviceAttributes> devices = new ArrayList<>();
  private long nextOp = 1;

  WireClient(Transport transport, Server... servers) {
    this.servers = List.of(servers);
    this.peers =
        this.servers.stream()
            .map(server -> new Peer("worker", Address.parse(server.address()), transport))
            .toList();
  }

  static WireClient connect(Server... servers) {
    return new WireClient(Transport.DEFAULT, servers).create(_ -> {});
  }

  static <T> T await(CompletableFuture<T> answer) {
    return Waiting.await(answer.orTimeout(60, TimeUnit.SECONDS), new Cancellation());
  }

  static void assertFails(StatusCode code, String text, Runnable work) {
    assertThatThrownBy(work::run)
        .hasMessageContaining(text)
        .isInstanceOfSatisfying(MillraceException.class, e -> assertThat(e.code()).isEqualTo(code));
  }

  static String device(int task) {
    return "/job:worker/replica:0/task:" + task + "/device:CPU:0";
  }

  WireClient create(Consumer<CreateContextRequest.Builder> options) {
    var request = CreateContextRequest.newBuilder().setContextId(id);
    var job = request.getServerDefBuilder().getClusterBuilder().addJobBuilder().setName("worker");
    for (int task = 0; task < peers.size(); task++) {
      job.putTasks(task, servers.get(task).address());
      devices.addAll(
          await(peer(task).call(WorkerMethods.GET_STATUS, GetStatusRequest.getDefaultInstance()))
              .getDeviceAttributesList());
    }
    request.addAllClusterDeviceAttributes(devices);
    request
        .getServerDefBuilder()
        .getDefaultSessionConfigBuilder()
        .getExperimentalBuilder()
        .setCollectiveGroupLeader("/job:worker/replica:0/task:0");
    options.accept(request);
    peers.forEach(peer -> await(peer.call(EagerMethods.CREATE_CONTEXT, request.build())));
    return this;
  }

  long id() {
    return id;
  }

  Peer peer(int task) {
    return peers.get(task);
  }

  long incarnation(int task) {
    return devices.get(task).getIncarnation();
  }

  CompletableFuture<EnqueueResponse> enqueue(int task, QueueItem.Builder item) {
    return peer(task)
        .call(
            EagerMethods.ENQUEUE,
            EnqueueRequest.newBuilder().setContextId(id).addQueue(item).build());
  }

  private RemoteTensorHandle handle(int task, long op, DType dtype) {
    return new Stored.Remote(new Stored.Id(op, 0), device(task), dtype, Shape.unknown()).toProto();
  }

  RemoteTensorHandle send(int task, HostTensor value) {
    long op = nextOp++;
    await(
        enqueue(
            task,
            QueueItem.newBuilder()
                .setSendTensor(
                    SendTensorOp.newBuilder().setOpId(op).addTensors(TensorProtos.encode(value)))));
    return handle(task, op, value.dtype());
  }

  RemoteTensorHandle pack(int task, RemoteTensorHandle... components) {
    var packed = SendPackedHandleOp.newBuilder().setOpId(nextOp++);
    Arrays.stream(components)
        .forEach(component -> packed.addHandlesBuilder().setRemoteHandle(component));
    await(enqueue(task, QueueItem.newBuilder().setSendPackedHandle(packed)));
    return handle(task, packed.getOpId(), DType.RESOURCE);
  }

  private QueueItem.Builder operation(
      int task, long op, String name, Attributes attrs, RemoteTensorHandle... inputs) {
    var operation =
        Operation.newBuilder()
            .setId(op)
            .setName(name)
            .setDevice(device(task))
            .putAllAttrs(AttrProtos.encode(attrs));
    Arrays.stream(inputs).forEach(input -> operation.addOpInputsBuilder().setRemoteHandle(input));
    return QueueItem.newBuilder().setOperation(operation);
  }

  /** Starts an op or a function, whose outputs come back in the answer. */
  CompletableFuture<List<HostTensor>> start(
      int task, String name, Attributes attrs, RemoteTensorHandle... inputs) {
    return Waiting.map(
        enqueue(task, operation(task, EagerMethods.NO_OP_ID, name, attrs, inputs)),
        response ->
            response.getQueueResponse(0).getTensorList().stream()
                .map(TensorProtos::decode)
                .toList());
  }

  List<HostTensor> run(int task, String name, Attributes attrs, RemoteTensorHandle... inputs) {
    return await(start(task, name, attrs, inputs));
  }

  RemoteTensorHandle variable(int task, String name) {
    long op = nextOp++;
    await(
        enqueue(
            task,
            operation(
                task,
                op,
                "VarHandleOp",
                Attributes.of("dtype", DType.FLOAT32)
                    .with("shape", Shape.scalar())
                    .with("shared_name", name))));
    return handle(task, op, DType.RESOURCE);
  }

  RemoteTensorHandle variable(int task, String name, float value) {
    RemoteTensorHandle variable = variable(task, name);
    run(
        task,
        "AssignVariableOp",
        Attributes.of("dtype", DType.FLOAT32),
        variable,
        send(task, HostTensor.scalar(value)));
    return variable;
  }

  float read(int task, RemoteTensorHandle variable) {
    return run(task, "ReadVariableOp", Attributes.of("dtype", DType.FLOAT32), variable)
        .getFirst()
        .floats()[0];
  }

  void register(FunctionDefinition function) {
    for (int task = 0; task < peers.size(); task++) {
      await(
          enqueue(
              task,
              QueueItem.newBuilder()
                  .setRegisterFunction(
                      RegisterFunctionOp.newBuilder().setFunctionDef(function.proto()))));
    }
  }

  @Override
  public void close() {
    peers.forEach(Peer::close);
  }
}
