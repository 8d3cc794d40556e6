package dev.millrace.cluster.data.worker;

import dev.millrace.cluster.data.DispatcherMethods;
import dev.millrace.cluster.data.Pipeline;
import dev.millrace.cluster.data.WireElements;
import dev.millrace.cluster.rpc.Payload;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Waiting;
import dev.millrace.kernel.data.ElementIterator;
import dev.millrace.kernel.data.IterationContext;
import dev.millrace.kernel.data.SplitProvider;
import dev.millrace.proto.service.DatasetDef;
import dev.millrace.proto.service.GetDatasetDefRequest;
import dev.millrace.proto.service.GetElementResponse;
import dev.millrace.proto.service.ProcessingModeDef.ShardingPolicy;
import dev.millrace.proto.service.TaskDef;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A worker's part of one pass over a job. It starts with the first request, keeps a few elements
 * ready, and gives each to whichever reader asks next.
 */
final class ReadTask {
  static final Payload END =
      Payload.of(GetElementResponse.newBuilder().setEndOfSequence(true).build());

  private static final int READY_ELEMENTS = 256;
  private static final int READY_BYTES = 2 << 20;

  private record Request(int maxMore, CompletableFuture<Payload> answer) {}

  private final TaskDef task;
  private final Setting setting;
  private final Cancellation scope = new Cancellation();
  private final Deque<Request> requests = new ArrayDeque<>();
  private final Deque<GetElementResponse> ready = new ArrayDeque<>();
  private long readyBytes;
  private boolean hasStarted;
  private boolean isAtEnd;
  private @Nullable MillraceException failure;
  private volatile boolean isFinished;

  ReadTask(TaskDef task, Setting setting) {
    this.task = task;
    this.setting = setting;
  }

  TaskDef definition() {
    return task;
  }

  /** Tells whether readers have had every element. */
  boolean isFinished() {
    return isFinished;
  }

  synchronized CompletableFuture<Payload> next(int maxMore) {
    var request = new Request(maxMore, new CompletableFuture<>());
    requests.removeIf(old -> old.answer.isDone());
    requests.add(request);
    if (!hasStarted && !isAtEnd) {
      hasStarted = true;
      Thread.ofPlatform().daemon().name("millrace-task-" + task.getTaskId()).start(this::produce);
    }
    serve();
    return request.answer;
  }

  private void serve() {
    while (!requests.isEmpty() && (!ready.isEmpty() || isAtEnd)) {
      Request request = requests.remove();
      if (request.answer.isDone()) {
        continue;
      }
      if (!ready.isEmpty()) {
        GetElementResponse.Builder response = take().toBuilder();
        while (response.getMoreCount() < request.maxMore && !ready.isEmpty()) {
          response.addMore(take());
        }
        notifyAll();
        request.answer.complete(Payload.of(response.build()));
      } else if (failure != null) {
        request.answer.completeExceptionally(failure);
      } else {
        request.answer.complete(END);
        isFinished = true;
        setting.report().run();
      }
    }
  }

  private GetElementResponse take() {
    GetElementResponse element = ready.remove();
    readyBytes -= element.getSerializedSize();
    return element;
  }

  private void produce() {
    try (ElementIterator elements = open()) {
      long index = 0;
      for (HostTensor[] element; (element = elements.next()) != null; ) {
        offer(WireElements.encode(element).setElementIndex(index++).build());
      }
      scope.throwIfCancelled();
      end(null);
    } catch (InterruptedException | RuntimeException | Error e) {
      end(Waiting.failure(e));
    }
  }

  private ElementIterator open() {
    ShardingPolicy policy = task.getProcessingModeDef().getShardingPolicy();
    if ((policy != ShardingPolicy.OFF && policy != ShardingPolicy.DYNAMIC)
        || task.hasNumConsumers()
        || task.getUseCrossTrainerCache()) {
      throw StatusCode.UNIMPLEMENTED.error(
          "Millrace's workers serve the sharding policies OFF and DYNAMIC, without coordinated reads or the cross-trainer cache.");
    }
    List<SplitProvider> splits =
        IntStream.range(0, Math.toIntExact(task.getNumSplitProviders()))
            .<SplitProvider>mapToObj(i -> new TaskSplits(setting.dispatcher(), task, i, scope))
            .toList();
    return Pipeline.of(graph(), setting.engine())
        .dataset()
        .iterator(new IterationContext(scope).withSplits(splits));
  }

  /** A task may name a file of the dispatcher's, but a worker need not see that folder. */
  private DatasetDef graph() {
    if (task.hasDatasetDef()) {
      return task.getDatasetDef();
    }
    var request = GetDatasetDefRequest.newBuilder().setDatasetId(task.getDatasetId()).build();
    return setting
        .dispatcher()
        .call(DispatcherMethods.GET_DATASET_DEF, request, scope)
        .getDatasetDef();
  }

  private void offer(GetElementResponse element) throws InterruptedException {
    int bytes = element.getSerializedSize();
    synchronized (this) {
      scope.throwIfCancelled();
      ready.add(element);
      readyBytes += bytes;
      serve();
      while (!isAtEnd && (ready.size() >= READY_ELEMENTS || readyBytes >= READY_BYTES)) {
        wait();
      }
    }
  }

  private synchronized void end(@Nullable MillraceException why) {
    if (!isAtEnd) {
      isAtEnd = true;
      failure = why == null ? null : forReaders(why);
    }
    notifyAll();
    serve();
  }

  /** Readers take three codes for an outage of the worker, and would ask again for ever. */
  private static MillraceException forReaders(MillraceException why) {
    return switch (why.code()) {
      case UNAVAILABLE, ABORTED, CANCELLED ->
          StatusCode.UNKNOWN.error("The pipeline failed with %s: %s", why.code(), why.getMessage());
      default -> why;
    };
  }

  /** Stops the pipeline. Readers that are waiting are told that there is no more. */
  void cancel() {
    synchronized (this) {
      ready.clear();
      end(null);
    }
    scope.cancel();
  }
}
