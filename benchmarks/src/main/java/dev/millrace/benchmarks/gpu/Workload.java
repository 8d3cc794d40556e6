package dev.millrace.benchmarks.gpu;

import dev.millrace.nn.Batch;
import java.util.List;
import java.util.Map;

/** A network that is ready to be called on one device. */
interface Workload {
  /** Returns the number of trainable parameters. */
  long parameters();

  /** Makes one call, from inputs in host memory to the logits or the loss in host memory. */
  float[] call(Batch batch);

  /** Makes one call, waiting for the device after each step. */
  List<Profile.Step> profile(Batch batch);

  /** Returns the values of the variables that calls change, by name. */
  Map<String, float[]> state();
}
