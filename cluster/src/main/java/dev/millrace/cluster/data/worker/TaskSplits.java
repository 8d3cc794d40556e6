package dev.millrace.cluster.data.worker;

import dev.millrace.cluster.data.DispatcherLink;
import dev.millrace.cluster.data.DispatcherMethods;
import dev.millrace.cluster.data.Splits;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.data.SplitProvider;
import dev.millrace.kernel.data.StateReader;
import dev.millrace.kernel.data.StateWriter;
import dev.millrace.proto.service.GetSplitRequest;
import dev.millrace.proto.service.GetSplitResponse;
import dev.millrace.proto.service.TaskDef;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** The splits of one source that the dispatcher gives to a task with dynamic sharding. */
final class TaskSplits implements SplitProvider {
  private final DispatcherLink dispatcher;
  private final GetSplitRequest.Builder request;
  private final Cancellation scope;
  private final RunLength length = new RunLength();
  private LongFunction<HostTensor> run = HostTensor::scalar;
  private long offset;
  private long count;

  TaskSplits(DispatcherLink dispatcher, TaskDef task, int source, Cancellation scope) {
    this.dispatcher = dispatcher;
    this.scope = scope;
    this.request =
        GetSplitRequest.newBuilder()
            .setIterationId(task.getIterationId())
            .setTaskId(task.getTaskId())
            .setSplitProviderIndex(source);
  }

  @Override
  public @Nullable HostTensor next() {
    if (offset == count) {
      GetSplitResponse answer = length.ask(this::ask);
      if (answer.getEndOfSplits()) {
        return null;
      }
      var splits = new Splits(answer.getSplit(), answer.getRun());
      run = splits.values();
      offset = 0;
      count = splits.count();
      length.onAnswer(count);
    }
    return run.apply(offset++);
  }

  private GetSplitResponse ask(long maxCount) {
    request.setMaxCount(maxCount).setRequestId(DispatcherLink.newRequestId());
    try {
      return dispatcher.call(DispatcherMethods.GET_SPLIT, request.build(), scope);
    } catch (MillraceException e) {
      scope.cancel(e); // A pipeline that ignores errors must not go on.
      throw e;
    }
  }

  @Override
  public void reset() {
    request.setRepetition(request.getRepetition() + 1);
    offset = count;
  }

  @Override
  public void save(StateWriter state) {
    throw noPosition();
  }

  @Override
  public void restore(StateReader state) {
    throw noPosition();
  }

  private static MillraceException noPosition() {
    return StatusCode.UNIMPLEMENTED.error("The splits of a job cannot be handed out again.");
  }
}
