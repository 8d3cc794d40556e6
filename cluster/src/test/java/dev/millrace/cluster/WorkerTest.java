package dev.millrace.cluster;

import static dev.millrace.cluster.WireClient.assertFails;
import static dev.millrace.cluster.WireClient.await;
import static dev.millrace.cluster.WireClient.device;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.rpc.Payload;
import dev.millrace.cluster.rpc.Peer;
import dev.millrace.cluster.rpc.Transport;
import dev.millrace.cluster.wire.EagerMethods;
import dev.millrace.cluster.wire.WorkerMethods;
import dev.millrace.format.TensorProtos;
import dev.millrace.graph.AttrProtos;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.FunctionRef;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Rendezvous;
import dev.millrace.proto.cluster.CloseContextRequest;
import dev.millrace.proto.cluster.EnqueueRequest;
import dev.millrace.proto.cluster.Operation;
import dev.millrace.proto.cluster.QueueItem;
import dev.millrace.proto.cluster.RecvTensorRequest;
import dev.millrace.proto.cluster.RemoteTensorHandle;
import dev.millrace.proto.cluster.RemoveFunctionOp;
import dev.millrace.types.DType;
import dev.millrace.types.StatusCode;
import io.grpc.CallOptions;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Three workers on loopback, driven through the protocol. */
class WorkerTest {
  @AutoClose private final Server first = Server.start("worker", 0, "127.0.0.1:0");
  @AutoClose private final Server second = Server.start("worker", 1, "127.0.0.1:0");
  @AutoClose private final Server third = Server.start("worker", 2, "127.0.0.1:0");
  @AutoClose private final WireClient client = WireClient.connect(first, second, third);

  private float call(int task, String function, RemoteTensorHandle... inputs) {
    return client.run(task, function, Attributes.NONE, inputs).getFirst().floats()[0];
  }

  private Attributes edge(int from, int to) {
    return Attributes.of("tensor_name", "t")
        .with("send_device", device(from))
        .with("recv_device", device(to))
        .with("send_device_incarnation", client.incarnation(from));
  }

  @Test
  void aReceivePullsFromAnotherTaskAndMayComeFirst() {
    for (HostTensor value :
        List.of(
            HostTensor.vector(new Random(1).ints(300_001).toArray()),
            HostTensor.scalar("text"),
            HostTensor.vector(new float[0]))) {
      var received = client.start(1, "_Recv", edge(0, 1).with("tensor_type", value.dtype()));
      client.run(0, "_Send", edge(0, 1).with("T", value.dtype()), client.send(0, value));
      assertThat(await(received).getFirst().contentEquals(value)).isTrue();
    }
  }

  @Test
  void clu34_aReceiveMeantForAnEarlierProcessIsAborted() {
    Attributes stale =
        edge(0, 1).with("send_device_incarnation", 7).with("tensor_type", DType.INT32);
    assertFails(StatusCode.ABORTED, "restarted", () -> client.run(1, "_Recv", stale));
  }

  @Test
  void clu15_clu16_clu17_namedVariablesAreSharedUnlessAClientIsIsolated() {
    client.variable(0, "v", 3);
    await(
        client
            .peer(0)
            .call(
                EagerMethods.CLOSE_CONTEXT,
                CloseContextRequest.newBuilder().setContextId(client.id()).build()));
    assertFails(StatusCode.ABORTED, "no context", () -> client.variable(0, "v"));
    try (var other = WireClient.connect(first);
        var isolated =
            new WireClient(Transport.DEFAULT, first)
                .create(request ->
                    request
                        .getServerDefBuilder()
                        .getDefaultSessionConfigBuilder()
                        .setIsolateSessionState(true))) {
      assertThat(other.read(0, other.variable(0, "v"))).isEqualTo(3);
      assertFails(
          StatusCode.FAILED_PRECONDITION, "'v'", () -> isolated.read(0, isolated.variable(0, "v")));
    }
  }

  @Test
  void clu13_aReleasedHandleIsGone() {
    RemoteTensorHandle x = client.send(0, HostTensor.scalar(1f));
    await(client.enqueue(0, QueueItem.newBuilder().setHandleToDecref(x)));
    assertFails(
        StatusCode.INVALID_ARGUMENT,
        "released",
        () -> client.run(0, "Neg", Attributes.of("T", DType.FLOAT32), x));
  }

  @Test
  void clu36_aSilentClientExpiresAndWhoeverWaitsForItIsTold() {
    try (var silent =
        new WireClient(Transport.DEFAULT, first).create(request -> request.setKeepAliveSecs(1))) {
      var request =
          RecvTensorRequest.newBuilder()
              .setStepId(silent.id())
              .setRendezvousKey(Rendezvous.Key.of(edge(0, 1), "0:0").toString());
      assertFails(
          StatusCode.ABORTED,
          "has ended",
          () -> await(silent.peer(0).call(WorkerMethods.RECV_TENSOR, request.build())));
      assertFails(StatusCode.ABORTED, "expired", () -> silent.variable(0, "v"));
    }
  }

  @Test
  void aStreamAnswersInOrderAndEndsAtItsFirstError() {
    List<Long> sizes = new CopyOnWriteArrayList<>();
    Peer.Requests stream =
        client
            .peer(0)
            .open(
                EagerMethods.STREAMING_ENQUEUE,
                CallOptions.DEFAULT,
                answer ->
                    sizes.add(
                        EagerMethods.STREAMING_ENQUEUE
                            .response(answer)
                            .getQueueResponse(0)
                            .getShape(0)
                            .getDim(0)
                            .getSize()));
    for (int size : new int[] {1, 50_000, 2, 0, 3}) {
      var op =
          Operation.newBuilder()
              .setId(size)
              .setName(size == 0 ? "NoSuchOp" : "Neg")
              .putAllAttrs(AttrProtos.encode(Attributes.of("T", DType.INT32)));
      op.addOpInputsBuilder().setTensor(TensorProtos.encode(HostTensor.vector(new int[size])));
      stream.send(
          Payload.of(
              EnqueueRequest.newBuilder()
                  .setContextId(client.id())
                  .addQueue(QueueItem.newBuilder().setOperation(op))
                  .build()));
    }
    assertFails(StatusCode.NOT_FOUND, "NoSuchOp", () -> await(stream.ended()));
    assertThat(sizes).containsExactly(1L, 50_000L, 2L);
  }

  @Test
  void malformedRequestsGetErrorsAndDisturbNobody() {
    RemoteTensorHandle variable = client.variable(0, "v", 1);
    Payload noise = Payload.elementsOf(HostTensor.vector(-1, -1, -1));
    assertFails(
        StatusCode.INVALID_ARGUMENT,
        "malformed",
        () -> await(client.peer(0).call(EagerMethods.ENQUEUE, noise, CallOptions.DEFAULT)));
    assertFails(
        StatusCode.INVALID_ARGUMENT,
        "empty",
        () -> await(client.enqueue(0, QueueItem.newBuilder())));
    assertFails(
        StatusCode.INVALID_ARGUMENT,
        "inputs",
        () -> client.run(0, "AddV2", Attributes.of("T", DType.FLOAT32), variable));
    assertFails(
        StatusCode.INVALID_ARGUMENT,
        "key",
        () ->
            await(
                client
                    .peer(0)
                    .call(WorkerMethods.RECV_TENSOR, RecvTensorRequest.getDefaultInstance())));
    assertThat(client.read(0, variable)).isEqualTo(1);
  }

  @Test
  void clu25_clu31_aFunctionIsSplitOverTasksAndCallsMayOverlap() {
    var f = new Body();
    Output value = f.read(f.argument(DType.RESOURCE));
    client.register(f.returning("scale", f.on(1).op("Mul", value, f.argument(DType.FLOAT32))));
    RemoteTensorHandle variable = client.variable(2, "v", 2);
    var calls =
        IntStream.range(0, 20)
            .mapToObj(i ->
                client.start(
                    0,
                    "scale",
                    Attributes.NONE,
                    variable,
                    client.send(0, HostTensor.scalar((float) i))))
            .toList();
    for (int i = 0; i < calls.size(); i++) {
      assertThat(await(calls.get(i)).getFirst().floats()).containsExactly(2 * i);
    }
  }

  @Test
  void clu26_aNodeSeesTheComponentOfAPackedArgumentOnItsDevice() {
    var f = new Body();
    Output packed = f.argument(DType.RESOURCE);
    client.register(
        f.returning(
            "sum", f.op("AddN", f.on(0).read(packed), f.on(1).read(packed), f.on(2).read(packed))));
    assertThat(
            call(
                1,
                "sum",
                client.pack(
                    1,
                    client.variable(0, "v", 1),
                    client.variable(1, "v", 2),
                    client.variable(2, "v", 3))))
        .isEqualTo(6);
  }

  @Test
  void aLoopWhoseBodySpansTasksRunsOnAllOfThem() {
    var condition = new Body();
    Output left = condition.argument(DType.FLOAT32);
    condition.argument(DType.RESOURCE);
    client.register(
        condition.returning("condition", condition.op("Greater", left, condition.constant(0))));
    var body = new Body();
    Output count = body.argument(DType.FLOAT32);
    Output total = body.argument(DType.RESOURCE);
    body.node("AssignAddVariableOp", Body.FLOAT, total, count);
    client.register(body.returning("body", body.on(1).op("Sub", count, body.constant(1)), total));
    var f = new Body();
    var functions =
        Attributes.of("cond", new FunctionRef("condition")).with("body", new FunctionRef("body"));
    client.register(
        f.returning(
            "loop",
            f.node("While", functions, f.argument(DType.FLOAT32), f.argument(DType.RESOURCE))
                .output(0)));

    RemoteTensorHandle variable = client.variable(2, "v", 0);
    assertThat(call(0, "loop", client.send(0, HostTensor.scalar(10f)), variable)).isZero();
    assertThat(client.read(2, variable)).isEqualTo(55);
  }

  @Test
  void clu29_clu33_aFailedOrLostPartEndsTheCallWithItsOwnCode() {
    var f = new Body();
    Output value = f.read(f.argument(DType.RESOURCE));
    client.register(f.returning("negate", f.on(1).op("Neg", value)));
    assertFails(
        StatusCode.FAILED_PRECONDITION, "task:2", () -> call(0, "negate", client.variable(2, "v")));
    RemoteTensorHandle variable = client.variable(2, "v", 5);
    assertThat(call(0, "negate", variable)).isEqualTo(-5);
    third.close();
    assertFails(StatusCode.UNAVAILABLE, "task:2", () -> call(0, "negate", variable));
  }

  @Test
  void clu32_aRemovedFunctionsNameCanBeUsedAgain() {
    for (float value : new float[] {1, 2}) {
      var f = new Body();
      client.register(f.returning("f", f.on(1).constant(value)));
      assertThat(call(0, "f")).isEqualTo(value);
      for (int task = 0; task < 3; task++) {
        await(
            client.enqueue(
                task,
                QueueItem.newBuilder()
                    .setRemoveFunction(RemoveFunctionOp.newBuilder().setFunctionName("f"))));
      }
    }
  }

  private CompletableFuture<List<HostTensor>> reduce(int task, float timeout) {
    var attrs =
        Attributes.of("T", DType.INT32)
            .with("merge_op", "Add")
            .with("final_op", "Id")
            .with("timeout_seconds", timeout);
    RemoteTensorHandle three = client.send(task, HostTensor.scalar(3));
    int[] values = IntStream.range(0, 100).map(i -> i * (task + 1)).toArray();
    return client.start(
        task,
        "CollectiveReduceV2",
        attrs,
        client.send(task, HostTensor.vector(values)),
        three,
        three,
        three);
  }

  @Test
  void anAllReduceTimesOutWithoutItsOtherMembersAndThenWorksWithThem() {
    assertFails(StatusCode.DEADLINE_EXCEEDED, "task:0", () -> await(reduce(0, 0.05f)));
    for (var sum : List.of(reduce(0, 0), reduce(1, 0), reduce(2, 0))) {
      assertThat(await(sum).getFirst().ints())
          .isEqualTo(IntStream.range(0, 100).map(i -> 6 * i).toArray());
    }
  }
}
