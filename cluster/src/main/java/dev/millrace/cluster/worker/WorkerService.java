package dev.millrace.cluster.worker;

import dev.millrace.cluster.rpc.Payload;
import dev.millrace.cluster.rpc.Service;
import dev.millrace.cluster.wire.WorkerMethods;
import dev.millrace.host.Waiting;
import dev.millrace.kernel.Rendezvous;
import dev.millrace.proto.cluster.GetStatusResponse;
import dev.millrace.proto.cluster.RecvBufRequest;
import dev.millrace.proto.cluster.RecvTensorRequest;
import dev.millrace.proto.cluster.RecvTensorResponse;
import java.util.concurrent.CompletableFuture;

/** Serves a task's list of devices, the tensors that it has sent, and its side of collectives. */
record WorkerService(Task task) {
  Service service() {
    return new Service()
        .addImmediate(
            WorkerMethods.GET_STATUS,
            _ -> GetStatusResponse.newBuilder().addAllDeviceAttributes(task.attributes()).build())
        .add(WorkerMethods.RECV_TENSOR, (request, _) -> tensor(request))
        .add(WorkerMethods.RECV_BUF, (request, _) -> chunk(request))
        .add(
            WorkerMethods.COMPLETE_GROUP,
            (request, _) -> Waiting.map(task.groups().completeGroup(request), Payload::of))
        .add(
            WorkerMethods.COMPLETE_INSTANCE,
            (request, _) -> Waiting.map(task.groups().completeInstance(request), Payload::of));
  }

  /** The request may come before anything else that mentions its step. */
  private CompletableFuture<Payload> tensor(RecvTensorRequest request) {
    var key = Rendezvous.Key.parse(request.getRendezvousKey());
    task.checkIncarnation(key.from(), key.incarnation());
    return Waiting.map(
        task.transfers().take(new Task.Transfer(request.getStepId(), key)),
        sent ->
            sent.map(WorkerService::live)
                .orElseGet(
                    () -> Payload.of(RecvTensorResponse.newBuilder().setIsDead(true).build())));
  }

  private static Payload live(Task.Sent sent) {
    return sent.codec()
        .payload(sent.value())
        .within(RecvTensorResponse.getDefaultInstance(), RecvTensorResponse.TENSOR_FIELD_NUMBER);
  }

  private CompletableFuture<Payload> chunk(RecvBufRequest request) {
    task.checkIncarnation(request.getSrcDevice(), request.getSrcIncarnation());
    return task.groups().chunk(request);
  }
}
