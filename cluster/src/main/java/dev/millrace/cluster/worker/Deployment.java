package dev.millrace.cluster.worker;

import dev.millrace.cluster.partition.Part;
import dev.millrace.cluster.wire.EagerMethods;
import dev.millrace.format.ShapeProtos;
import dev.millrace.graph.DeviceName;
import dev.millrace.graph.FunctionDefinition;
import dev.millrace.graph.FunctionLibrary;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Waiting;
import dev.millrace.kernel.Rendezvous;
import dev.millrace.proto.FunctionDef;
import dev.millrace.proto.FunctionDefLibrary;
import dev.millrace.proto.cluster.CleanupFunctionOp;
import dev.millrace.proto.cluster.EnqueueRequest;
import dev.millrace.proto.cluster.EnqueueResponse;
import dev.millrace.proto.cluster.Operation;
import dev.millrace.proto.cluster.QueueItem;
import dev.millrace.proto.cluster.RegisterFunctionOp;
import dev.millrace.proto.cluster.RemoteTensorHandle;
import dev.millrace.proto.cluster.RemoveFunctionOp;
import dev.millrace.proto.cluster.RunComponentFunctionRequest;
import dev.millrace.proto.cluster.RunComponentFunctionResponse;
import dev.millrace.runtime.NodeStates;
import dev.millrace.runtime.Program;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The parts of a function, compiled here or registered with their tasks. */
final class Deployment {
  private record LocalPart(Part part, Program program) {}

  private record RemotePart(Part part, RegisterFunctionOp function) {
    String name() {
      return function.getFunctionDef().getSignature().getName();
    }
  }

  private final TaskContext context;
  private final ClusterView view;
  private final List<LocalPart> locals = new ArrayList<>();
  private final List<RemotePart> remotes = new ArrayList<>();
  private final int resultCount;
  private volatile @Nullable ClusterView registeredIn;

  Deployment(
      TaskContext context,
      ClusterView view,
      String name,
      FunctionLibrary library,
      List<Part> parts) {
    this.context = context;
    this.view = view;
    this.resultCount = parts.stream().mapToInt(part -> part.results().size()).sum();
    for (Part part : parts) {
      if (context.task().owns(part.device())) {
        locals.add(
            new LocalPart(part, context.engine().program(part.body(), library, new NodeStates())));
      } else {
        remotes.add(new RemotePart(part, registration(part.toFunction(name), library)));
      }
    }
  }

  private static RegisterFunctionOp registration(FunctionDefinition part, FunctionLibrary library) {
    List<FunctionDef> functions =
        RegisteredFunctions.reachable(
            List.of(part.name()),
            name -> {
              FunctionDefinition found = name.equals(part.name()) ? part : library.find(name);
              return found == null ? null : found.proto();
            });
    return RegisterFunctionOp.newBuilder()
        .setFunctionDef(functions.getFirst())
        .setIsComponentFunction(true)
        .setLibrary(
            FunctionDefLibrary.newBuilder().addAllFunction(functions.subList(1, functions.size())))
        .build();
  }

  /** Tells whether all its tasks have stayed, so that calls in progress need not be disturbed. */
  boolean isFor(ClusterView current) {
    return view.equals(current)
        || remotes.stream()
            .allMatch(remote ->
                view.agreesOn(DeviceName.parse(remote.part.device()).taskName(), current));
  }

  List<Stored> call(long opId, List<Stored> arguments, Cancellation cancellation) {
    if (remotes.isEmpty() && locals.size() == 1) {
      LocalPart only = locals.getFirst();
      return Operations.locals(
          only.program.run(Operations.values(select(only.part, arguments)), cancellation),
          only.part.device());
    }
    register(cancellation);
    return new Call(opId, arguments).run(cancellation);
  }

  private static List<Stored> select(Part part, List<Stored> arguments) {
    return part.arguments().stream().map(arguments::get).toList();
  }

  /**
   * Registers the parts once for each view, since a task that stayed may have a new context. Calls
   * that overlap may both do this, which is harmless.
   */
  private void register(Cancellation cancellation) {
    ClusterView current = context.view();
    if (!current.equals(registeredIn)) {
      remotes.stream()
          .map(remote ->
              enqueue(remote, QueueItem.newBuilder().setRegisterFunction(remote.function)))
          .toList()
          .forEach(answer -> Waiting.await(answer, cancellation));
      registeredIn = current;
    }
  }

  private CompletableFuture<EnqueueResponse> enqueue(RemotePart to, QueueItem.Builder item) {
    return context
        .view()
        .peer(to.part.device())
        .call(
            EagerMethods.ENQUEUE,
            EnqueueRequest.newBuilder().setContextId(context.id()).addQueue(item).build());
  }

  private void tidy(RemotePart to, QueueItem.Builder item) {
    try {
      var _ = enqueue(to, item);
    } catch (MillraceException _) {
      // The task has left the cluster, and what it held for this context has gone with it.
    }
  }

  void discard() {
    for (RemotePart remote : remotes) {
      tidy(
          remote,
          QueueItem.newBuilder()
              .setRemoveFunction(RemoveFunctionOp.newBuilder().setFunctionName(remote.name())));
    }
  }

  /** One call: a step with a rendezvous of its own. */
  private final class Call {
    private final long opId;
    private final List<Stored> arguments;
    private final long step = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);
    private final Cancellation scope = new Cancellation();
    private final Stored[] results = new Stored[resultCount];
    private final Queue<MillraceException> failures = new ConcurrentLinkedQueue<>();
    private final List<CompletableFuture<?>> running = new ArrayList<>();

    Call(long opId, List<Stored> arguments) {
      this.opId = opId;
      this.arguments = arguments;
    }

    List<Stored> run(Cancellation outer) {
      Rendezvous rendezvous = context.beginStep(step);
      try (var _ = outer.onCancel(() -> fail(outer.reason().orElseThrow()))) {
        try {
          outer.throwIfCancelled();
          remotes.forEach(this::start);
          for (int i = 0; i < locals.size(); i++) {
            LocalPart local = locals.get(i);
            Executor thread = i == locals.size() - 1 ? Runnable::run : context.task().threads();
            track(CompletableFuture.runAsync(() -> runLocal(local, rendezvous), thread));
          }
        } catch (MillraceException e) {
          fail(e);
        }
        CompletableFuture.allOf(running.toArray(CompletableFuture<?>[]::new)).join();
      } finally {
        context.endStep(step);
        remotes.forEach(remote ->
            tidy(
                remote,
                QueueItem.newBuilder()
                    .setCleanupFunction(CleanupFunctionOp.newBuilder().setStepId(step))));
      }
      if (failures.isEmpty()) {
        return List.of(results);
      }
      remotes.forEach(this::releaseResults);
      throw failures.stream()
          .filter(failure -> failure.code() != StatusCode.CANCELLED)
          .findFirst()
          .orElse(failures.element());
    }

    private void fail(MillraceException why) {
      failures.add(why);
      scope.cancel();
    }

    private void track(CompletableFuture<?> part) {
      running.add(
          part.handle((_, failure) -> {
            if (failure != null) {
              fail(Waiting.failure(failure));
            }
            return true;
          }));
    }

    private void runLocal(LocalPart local, Rendezvous rendezvous) {
      HostTensor[] values =
          local.program.runPart(
              Operations.values(select(local.part, arguments)), scope, rendezvous);
      for (int i = 0; i < values.length; i++) {
        results[local.part.results().get(i)] = new Stored.Local(values[i], local.part.device());
      }
    }

    private void start(RemotePart remote) {
      var operation =
          Operation.newBuilder()
              .setId(opId)
              .setName(remote.name())
              .setDevice(remote.part.device())
              .setIsFunction(true)
              .setIsComponentFunction(true)
              .setFuncStepId(step);
      for (Stored argument : select(remote.part, arguments)) {
        if (argument instanceof Stored.Remote handle) {
          operation.addOpInputsBuilder().setRemoteHandle(handle.toProto());
        } else {
          operation
              .addOpInputsBuilder()
              .setTensor(context.tensors().encode(Operations.values(List.of(argument))[0]));
        }
      }
      var request =
          RunComponentFunctionRequest.newBuilder()
              .setContextId(context.id())
              .setOperation(operation)
              .addAllOutputNum(remote.part.results());
      CompletableFuture<RunComponentFunctionResponse> answer =
          context
              .view()
              .peer(remote.part.device())
              .call(EagerMethods.RUN_COMPONENT_FUNCTION, request.build());
      Runnable cancel = () -> answer.completeExceptionally(scope.reason().orElseThrow());
      if (!scope.onCancel(cancel).isAccepted()) {
        cancel.run();
      }
      track(answer.thenAccept(response -> store(remote.part, response)));
    }

    private void store(Part part, RunComponentFunctionResponse response) {
      boolean isInline = opId == EagerMethods.NO_OP_ID;
      int count = isInline ? response.getTensorCount() : response.getShapeCount();
      if (count != part.results().size()) {
        throw StatusCode.INTERNAL.error(
            "%s answered with %d results, not %d.", part.device(), count, part.results().size());
      }
      for (int i = 0; i < count; i++) {
        int index = part.results().get(i);
        results[index] =
            isInline
                ? new Stored.Local(
                    context.tensors().decode(response.getTensor(i)),
                    context.task().attributes().getFirst().getName())
                : new Stored.Remote(
                    new Stored.Id(opId, index),
                    part.device(),
                    part.body().results().get(i).dtype(),
                    ShapeProtos.decode(response.getShape(i)));
      }
    }

    private void releaseResults(RemotePart remote) {
      for (int index : remote.part.results()) {
        tidy(
            remote,
            QueueItem.newBuilder()
                .setHandleToDecref(
                    RemoteTensorHandle.newBuilder().setOpId(opId).setOutputNum(index)));
      }
    }
  }
}
