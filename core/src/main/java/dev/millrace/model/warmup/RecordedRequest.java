package dev.millrace.model.warmup;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.format.TensorProtos;
import dev.millrace.format.record.RecordReader;
import dev.millrace.fs.errors.FileErrors;
import dev.millrace.proto.ExampleInput;
import dev.millrace.proto.ModelSpec;
import dev.millrace.proto.PredictRequest;
import dev.millrace.proto.PredictionLog;
import dev.millrace.shaded.protobuf.InvalidProtocolBufferException;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A request in the file from which TensorFlow Serving warms up a model.
 *
 * @param signature empty for the default one
 */
public record RecordedRequest(String signature, Map<String, Tensor> inputs) {
  /** TensorFlow Serving's limit. */
  private static final int MAX_RECORDS = 1000;

  public static Path fileIn(Path model) {
    return model.resolve("assets.extra").resolve("tf_serving_warmup_requests");
  }

  public static List<RecordedRequest> read(Path file) {
    List<RecordedRequest> requests = new ArrayList<>();
    try (var reader = RecordReader.open(file)) {
      int count = 0;
      for (byte[] record; (record = reader.next()) != null; ) {
        if (++count > MAX_RECORDS) {
          throw StatusCode.INVALID_ARGUMENT.error(
              "%s has more than %d requests, which is the limit.", file, MAX_RECORDS);
        }
        requests.addAll(of(PredictionLog.parseFrom(record), file));
      }
    } catch (InvalidProtocolBufferException _) {
      throw FileErrors.damaged(file, "has a record that is not a PredictionLog");
    }
    return requests;
  }

  private static List<RecordedRequest> of(PredictionLog log, Path file) {
    return switch (log.getLogTypeCase()) {
      case PREDICT_LOG -> List.of(of(log.getPredictLog().getRequest()));
      case CLASSIFY_LOG, REGRESS_LOG -> {
        var request =
            (log.hasClassifyLog() ? log.getClassifyLog() : log.getRegressLog()).getRequest();
        yield List.of(of(request.getModelSpec(), request.getInput()));
      }
      case MULTI_INFERENCE_LOG -> {
        var request = log.getMultiInferenceLog().getRequest();
        yield request.getTasksList().stream()
            .map(task -> of(task.getModelSpec(), request.getInput()))
            .toList();
      }
      case LOGTYPE_NOT_SET ->
          throw StatusCode.UNIMPLEMENTED.error(
              "%s has a record that is no request to predict, classify or regress.", file);
    };
  }

  private static RecordedRequest of(PredictRequest request) {
    Map<String, Tensor> inputs = new HashMap<>();
    request
        .getInputsMap()
        .forEach((name, value) -> inputs.put(name, Bridge.tensor(TensorProtos.decode(value))));
    return new RecordedRequest(request.getModelSpec().getSignatureName(), inputs);
  }

  private static RecordedRequest of(ModelSpec spec, ExampleInput input) {
    return new RecordedRequest(spec.getSignatureName(), ExampleBatch.of(input).inputs());
  }
}
