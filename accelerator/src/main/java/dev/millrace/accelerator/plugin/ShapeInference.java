package dev.millrace.accelerator.plugin;

import dev.millrace.eager.Facades;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.OpSignature;
import dev.millrace.spi.ShapeFunction;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.Arrays;
import java.util.List;

/** A {@code TF_ShapeInferenceContext}: one run of a plugin's shape function. */
final class ShapeInference {
  static final Handles<ShapeInference> RUNNING = new Handles<>("TF_ShapeInferenceContext");

  final Attributes attrs;
  private final List<Shape> inputs;
  private final Shape[] outputs;

  ShapeInference(OpSignature op, ShapeFunction.Call call) {
    attrs = (Attributes) Facades.unwrap(call.attrs());
    inputs = call.inputs();
    outputs = new Shape[Math.toIntExact(op.outputCount(attrs))];
    forgetOutputs();
  }

  /** Calls the function, and returns the shapes of the outputs. One that it left out is unknown. */
  List<Shape> run(long function) {
    long handle = RUNNING.add(this);
    try {
      HostFunctions.checked(() -> Status.call("The shape function", function, handle));
      return List.of(outputs);
    } finally {
      RUNNING.remove(handle);
    }
  }

  int inputCount() {
    return inputs.size();
  }

  Shape input(int index) {
    return inputs.get(checked("input", index, inputs.size()));
  }

  void setOutput(int index, Shape shape) {
    outputs[checked("output", index, outputs.length)] = shape;
  }

  void forgetOutputs() {
    Arrays.fill(outputs, Shape.unknown());
  }

  private static int checked(String kind, int index, int count) {
    return Arguments.index(StatusCode.INVALID_ARGUMENT, kind, index, count);
  }
}
