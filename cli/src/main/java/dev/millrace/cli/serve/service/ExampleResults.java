package dev.millrace.cli.serve.service;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.cli.serve.service.RequestBudget.Lease;
import dev.millrace.host.HostTensor;
import dev.millrace.proto.DataType;
import dev.millrace.proto.serve.ClassificationResult;
import dev.millrace.proto.serve.RegressionResult;
import dev.millrace.shaded.protobuf.UnsafeByteOperations;
import dev.millrace.types.DType;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Turns the outputs of a signature that classifies or regresses into a result for each example. */
final class ExampleResults {
  static final String CLASSES = "classes";
  static final String SCORES = "scores";
  static final String VALUES = "outputs";

  /** What one class of one example costs in the heap as a message. */
  private static final int SCORED_BYTES = 64;

  private ExampleResults() {}

  static ClassificationResult classification(Map<String, Tensor> outputs, int rows, Lease lease) {
    HostTensor classes = matrix(outputs, CLASSES, DType.STRING, rows);
    HostTensor scores = matrix(outputs, SCORES, DType.FLOAT32, rows);
    int width = Objects.requireNonNullElse(classes, scores).dim(1);
    if (scores != null) {
      require(
          scores.dim(1) == width,
          "Tensors class and score should match in dim_size(1). Got %d vs. %d",
          width,
          scores.dim(1));
    }
    lease.take((long) rows * width * SCORED_BYTES);
    var result = ClassificationResult.newBuilder();
    for (int row = 0; row < rows; row++) {
      var line = ClassificationResult.Row.newBuilder();
      for (int at = row * width; at < (row + 1) * width; at++) {
        var scored = ClassificationResult.Scored.newBuilder();
        if (classes != null) {
          scored.setLabel(UnsafeByteOperations.unsafeWrap(classes.strings()[at]));
        }
        if (scores != null) {
          scored.setScore(scores.floats()[at]);
        }
        line.addClasses(scored);
      }
      result.addClassifications(line);
    }
    return result.build();
  }

  private static @Nullable HostTensor matrix(
      Map<String, Tensor> outputs, String name, DType dtype, int rows) {
    Tensor output = outputs.get(name);
    if (output == null) {
      return null;
    }
    HostTensor value = Bridge.host(output);
    require(
        value.rank() == 2,
        "Expected Tensor shape: [batch_size num_classes] but got %s",
        shapeOf(value));
    requireType(value, name, dtype);
    require(
        value.dim(0) == rows,
        "Expected %s output batch size of %d. Got: %d",
        name,
        rows,
        value.dim(0));
    return value;
  }

  static RegressionResult regression(Map<String, Tensor> outputs, int rows) {
    Tensor output = outputs.get(VALUES);
    require(output != null, "The signature's '%s' is not a dense tensor.", VALUES);
    HostTensor value = Bridge.host(Objects.requireNonNull(output));
    require(
        value.rank() == 1 || (value.rank() == 2 && value.dim(1) == 1),
        "Expected output Tensor shape to be either [batch_size] or [batch_size, 1] but got %s",
        shapeOf(value));
    require(
        value.dim(0) == rows,
        "Input batch size did not match output batch size: %d vs. %d",
        rows,
        value.dim(0));
    requireType(value, "output", DType.FLOAT32);
    var result = RegressionResult.newBuilder();
    for (int row = 0; row < rows; row++) {
      result.addRegressions(RegressionResult.Row.newBuilder().setValue(value.floats()[row]));
    }
    return result.build();
  }

  private static void requireType(HostTensor value, String name, DType dtype) {
    require(
        value.dtype() == dtype,
        "Expected %s Tensor of %s. Got: %s",
        name,
        DataType.forNumber(dtype.number()),
        DataType.forNumber(value.dtype().number()));
  }

  private static String shapeOf(HostTensor value) {
    return value.shape().toString().replace(" ", "");
  }
}
