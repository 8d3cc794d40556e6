package dev.millrace.benchmarks.gpu;

import dev.millrace.Device;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.model.ModelFunction;
import dev.millrace.model.SavedModel;
import dev.millrace.nn.Batch;
import dev.millrace.nn.Layer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The default signature of a SavedModel. */
record Inference(ModelFunction signature, long parameters) implements Workload {
  /** Exports a network to a new folder, and returns what loads it for a device. */
  static Function<Device, Workload> export(Network network, Path folder) {
    Layer model = network.build();
    SavedModel.save(folder, Tf.function((Tensor x) -> model.call(x)).trace(network.input()));
    long parameters = Network.parameters(model);
    return device ->
        new Inference(SavedModel.loader().device(device).load(folder).signature(), parameters);
  }

  @Override
  public float[] call(Batch batch) {
    return signature.call(batch.inputs()).toFloatArray();
  }

  @Override
  public List<Profile.Step> profile(Batch batch) {
    return signature.profile(Map.of(signature.inputs().getFirst().name(), batch.inputs())).stream()
        .map(step ->
            new Profile.Step(
                step.op(), step.device(), "of " + step.inputShapes(), step.selfNanos()))
        .toList();
  }

  @Override
  public Map<String, float[]> state() {
    return Map.of();
  }
}
