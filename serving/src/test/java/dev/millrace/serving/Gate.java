package dev.millrace.serving;

import static dev.millrace.Tf.function;

import dev.millrace.Context;
import dev.millrace.Op;
import dev.millrace.Tensor;
import dev.millrace.model.SavedModel;
import dev.millrace.spi.CustomOp;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;

/** A model of two steps, whose first blocks, so that a test can keep a repository busy. */
final class Gate {
  final AtomicInteger steps = new AtomicInteger();
  final ServedModel model;

  private final Semaphore entered = new Semaphore(0);
  private final Semaphore exits = new Semaphore(0);

  Gate(ModelRepository repository, Path folder) {
    CustomOp op =
        CustomOp.named("Gate")
            .input("x: float32")
            .output("y: float32")
            .attr("blocks: bool")
            .stateful()
            .shapes(call -> List.of(call.input(0)))
            .kernel(call -> {
              steps.incrementAndGet();
              if (call.attrs().getBoolean("blocks")) {
                entered.release();
                exits.acquireUninterruptibly();
              }
              return List.of(call.input(0));
            });
    try (Context context = Context.builder().build()) {
      op.register(context);
      context.run(() ->
          SavedModel.save(
              folder, function((Tensor x) -> step(step(x, true), false)).trace(Models.X)));
    }
    model =
        repository.watch(
            ModelSource.of("gate", folder)
                .withLoader(SavedModel.loader().op(op))
                .withWarmUp(false)
                .withBatching(Batching.off()));
  }

  private static Tensor step(Tensor x, boolean blocks) {
    return Op.of("Gate").input(x).attr("blocks", blocks).execute().getFirst();
  }

  /** Returns once a call is inside. */
  CompletableFuture<Tensor> shut() {
    CompletableFuture<Tensor> call = model.callAsync(Models.row(1));
    awaitCall();
    return call;
  }

  void awaitCall() {
    entered.acquireUninterruptibly();
  }

  void open() {
    exits.release();
  }
}
