package dev.millrace.cluster.worker;

import dev.millrace.cluster.wire.WorkerMethods;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Waiting;
import dev.millrace.kernel.Rendezvous;
import dev.millrace.proto.cluster.RecvTensorRequest;
import dev.millrace.proto.cluster.RecvTensorResponse;
import dev.millrace.types.Cancellation;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Sends leave tensors on this task, and receives pull them from whichever task has them. */
record StepRendezvous(TaskContext context, long step) implements Rendezvous {
  @Override
  public void send(Key key, @Nullable HostTensor value) {
    Optional<Task.Sent> sent =
        Optional.ofNullable(value).map(live -> new Task.Sent(live, context.tensors()));
    var _ = context.task().transfers().put(new Task.Transfer(step, key), sent);
  }

  @Override
  public @Nullable HostTensor receive(Key key, Cancellation cancellation) {
    Task task = context.task();
    if (task.owns(key.from())) {
      return Waiting.await(task.transfers().take(new Task.Transfer(step, key)), cancellation)
          .map(Task.Sent::value)
          .orElse(null);
    }
    var request =
        RecvTensorRequest.newBuilder()
            .setStepId(step)
            .setRendezvousKey(key.toString())
            .setRequestId(WorkerMethods.newRequestId());
    RecvTensorResponse response =
        Waiting.await(
            context.view().peer(key.from()).call(WorkerMethods.RECV_TENSOR, request.build()),
            cancellation);
    return response.getIsDead() ? null : context.tensors().decode(response.getTensor());
  }
}
