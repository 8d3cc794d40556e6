package dev.millrace.benchmarks.gpu;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.TracedFunction;
import dev.millrace.autodiff.DenseGradient;
import dev.millrace.autodiff.GradientTape;
import dev.millrace.nn.Batch;
import dev.millrace.nn.Layer;
import dev.millrace.nn.Loss;
import dev.millrace.nn.Optimizer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A traced training step: the loss, its gradients and the optimizer's update. */
final class Training implements Workload {
  private final Context context;
  private final Layer model;
  private final Optimizer optimizer;
  private final TracedFunction<Tensor> step = Tf.function(this::trace);

  Training(Network network, Device device) {
    context = Context.builder().device(device).build();
    model = context.run(network::build);
    optimizer = context.run(network::optimizer);
  }

  private Tensor trace(Tensor inputs, Tensor labels) {
    var tape = new GradientTape();
    Tensor loss = tape.record(() -> Loss.sparseCrossEntropy().of(labels, model.call(inputs, true)));
    // PyTorch and Keras update every row of an embedding, so this does the same work.
    optimizer.apply(
        tape.gradients(loss, model.trainableVariables())
            .map(gradient -> new DenseGradient(gradient.dense())));
    return loss;
  }

  @Override
  public long parameters() {
    return Network.parameters(model);
  }

  @Override
  public float[] call(Batch batch) {
    return context.run(() -> {
      float[] loss = step.call(batch.inputs(), batch.labels()).toFloatArray();
      context.synchronize();
      return loss;
    });
  }

  @Override
  public List<Profile.Step> profile(Batch batch) {
    context.collectRunMetadata(true);
    call(batch);
    context.collectRunMetadata(false);
    return context.exportRunMetadata().steps().stream()
        .map(run ->
            new Profile.Step(
                run.op(), run.device(), "to " + run.outputShapes(), run.time().toNanos()))
        .toList();
  }

  @Override
  public Map<String, float[]> state() {
    Map<String, float[]> values = new TreeMap<>();
    model
        .variables()
        .forEach((name, variable) -> {
          if (variable.dtype().isFloating()) {
            values.put(name, context.run(() -> variable.value().toFloatArray()));
          }
        });
    return values;
  }
}
