package dev.millrace.cluster.worker;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.cluster.rpc.Payload;
import dev.millrace.cluster.rpc.Service;
import dev.millrace.cluster.wire.EagerMethods;
import dev.millrace.proto.TensorProto;
import dev.millrace.proto.cluster.CloseContextResponse;
import dev.millrace.proto.cluster.CreateContextResponse;
import dev.millrace.proto.cluster.EnqueueRequest;
import dev.millrace.proto.cluster.EnqueueResponse;
import dev.millrace.proto.cluster.KeepAliveResponse;
import dev.millrace.proto.cluster.QueueItem;
import dev.millrace.proto.cluster.QueueResponse;
import dev.millrace.proto.cluster.RunComponentFunctionRequest;
import dev.millrace.proto.cluster.RunComponentFunctionResponse;
import dev.millrace.proto.cluster.SendPackedHandleOp;
import dev.millrace.proto.cluster.SendTensorOp;
import dev.millrace.proto.cluster.UpdateContextResponse;
import dev.millrace.proto.cluster.WaitQueueDoneResponse;
import dev.millrace.types.Cancellation;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Serves contexts and their queues. Each item has run when it is answered. */
record EagerService(Task task) {
  /** Requests beyond this size are not decoded on a network thread. */
  private static final int MAX_BRIEF_BYTES = 1 << 16;

  Service service() {
    return new Service()
        .addImmediate(
            EagerMethods.CREATE_CONTEXT,
            request -> {
              task.createContext(request);
              return CreateContextResponse.newBuilder()
                  .addAllDeviceAttributes(task.attributes())
                  .build();
            })
        .addImmediate(
            EagerMethods.UPDATE_CONTEXT,
            request -> {
              task.context(request.getContextId()).update(request);
              return UpdateContextResponse.newBuilder()
                  .addAllDeviceAttributes(task.attributes())
                  .build();
            })
        .addImmediate(
            EagerMethods.KEEP_ALIVE,
            request ->
                KeepAliveResponse.newBuilder()
                    .setContextViewId(task.context(request.getContextId()).viewId())
                    .build())
        .addImmediate(
            EagerMethods.CLOSE_CONTEXT,
            request -> {
              task.closeContext(request.getContextId(), request.getContextViewId());
              return CloseContextResponse.getDefaultInstance();
            })
        .addImmediate(
            EagerMethods.WAIT_QUEUE_DONE,
            request -> {
              task.context(request.getContextId());
              return WaitQueueDoneResponse.getDefaultInstance();
            })
        .add(EagerMethods.ENQUEUE, this::enqueue)
        .add(EagerMethods.STREAMING_ENQUEUE, this::enqueue)
        .add(EagerMethods.RUN_COMPONENT_FUNCTION, this::runComponent);
  }

  /**
   * Brief work is done on the network thread, as handing it over would take longer than doing it.
   */
  private CompletableFuture<Payload> enqueue(EnqueueRequest request, Cancellation scope) {
    TaskContext context = task.context(request.getContextId());
    Supplier<Payload> work =
        () -> {
          var response = EnqueueResponse.newBuilder();
          for (QueueItem item : request.getQueueList()) {
            response.addQueueResponse(run(context, item, scope));
          }
          return Payload.of(response.build());
        };
    boolean isBrief = request.getSerializedSize() <= MAX_BRIEF_BYTES;
    for (QueueItem item : request.getQueueList()) {
      isBrief = isBrief && isBrief(context, item);
    }
    return isBrief ? CompletableFuture.completedFuture(work.get()) : context.submit(scope, work);
  }

  private static boolean isBrief(TaskContext context, QueueItem item) {
    return switch (item.getItemCase()) {
      case OPERATION -> context.operations().isBrief(item.getOperation());
      // A list of values is repeated to fill its shape, however large.
      case SEND_TENSOR ->
          item.getSendTensor().getTensorsList().stream()
              .noneMatch(tensor -> tensor.getTensorContent().isEmpty());
      case SEND_PACKED_HANDLE -> false;
      default -> true;
    };
  }

  private QueueResponse run(TaskContext context, QueueItem item, Cancellation scope) {
    switch (item.getItemCase()) {
      case OPERATION -> {
        return context.operations().run(item.getOperation(), List.of(), scope);
      }
      case HANDLE_TO_DECREF -> context.release(Stored.Id.of(item.getHandleToDecref()));
      case SEND_TENSOR -> {
        SendTensorOp sent = item.getSendTensor();
        for (int i = 0; i < sent.getTensorsCount(); i++) {
          context.put(
              new Stored.Id(sent.getOpId(), i),
              local(context, sent.getTensors(i), sent.getDeviceName()));
        }
      }
      case SEND_PACKED_HANDLE -> pack(context, item.getSendPackedHandle());
      case REGISTER_FUNCTION -> context.functions().register(item.getRegisterFunction());
      case REMOVE_FUNCTION -> {
        String name = item.getRemoveFunction().getFunctionName();
        context.functions().remove(name);
        context.operations().forgetUsersOf(name);
      }
      case CLEANUP_FUNCTION -> context.endStep(item.getCleanupFunction().getStepId());
      case SYNC_REMOTE_EXECUTOR_FOR_STREAM -> {}
      case ITEM_NOT_SET ->
          throw invalid("A queue item is empty, or of a kind that Millrace does not know.");
    }
    return QueueResponse.getDefaultInstance();
  }

  private Stored local(TaskContext context, TensorProto tensor, String device) {
    return new Stored.Local(
        context.tensors().decode(tensor),
        task.owns(device) ? device : task.attributes().getFirst().getName());
  }

  private void pack(TaskContext context, SendPackedHandleOp sent) {
    require(sent.getHandlesCount() > 0, "A packed tensor needs at least one component.");
    List<Stored> components =
        sent.getHandlesList().stream()
            .map(handle ->
                handle.hasLocalHandle()
                    ? local(
                        context,
                        handle.getLocalHandle().getTensor(),
                        handle.getLocalHandle().getDevice())
                    : context.resolve(handle.getRemoteHandle()))
            .toList();
    context.put(new Stored.Id(sent.getOpId(), 0), new Stored.Packed(components));
  }

  private CompletableFuture<Payload> runComponent(
      RunComponentFunctionRequest request, Cancellation scope) {
    TaskContext context = task.context(request.getContextId());
    return context.submit(
        scope,
        () -> {
          QueueResponse outputs;
          try {
            outputs =
                context.operations().run(request.getOperation(), request.getOutputNumList(), scope);
          } finally {
            if (scope.isCancelled()) {
              // The leader has given up or is gone, and its clean-up may have come before our last
              // send.
              context.endStep(request.getOperation().getFuncStepId());
            }
          }
          return Payload.of(
              RunComponentFunctionResponse.newBuilder()
                  .addAllShape(outputs.getShapeList())
                  .addAllTensor(outputs.getTensorList())
                  .build());
        });
  }
}
