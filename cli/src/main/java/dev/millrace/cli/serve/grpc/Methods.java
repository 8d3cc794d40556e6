package dev.millrace.cli.serve.grpc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.cli.serve.service.Inference;
import dev.millrace.cli.serve.service.Method;
import dev.millrace.cli.serve.service.ModelConfigs;
import dev.millrace.cli.serve.service.RequestBudget.Lease;
import dev.millrace.cli.serve.service.Services;
import dev.millrace.cli.serve.service.Target;
import dev.millrace.format.TensorProtos;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Waiting;
import dev.millrace.proto.ExampleRequest;
import dev.millrace.proto.ModelSpec;
import dev.millrace.proto.MultiInferenceRequest;
import dev.millrace.proto.PredictRequest;
import dev.millrace.proto.serve.GetModelMetadataRequest;
import dev.millrace.proto.serve.GetModelStatusRequest;
import dev.millrace.proto.serve.Outcome;
import dev.millrace.proto.serve.PredictResponse;
import dev.millrace.proto.serve.ReloadConfigRequest;
import dev.millrace.proto.serve.ReloadConfigResponse;
import dev.millrace.shaded.protobuf.ByteString;
import dev.millrace.shaded.protobuf.CodedInputStream;
import dev.millrace.shaded.protobuf.InvalidProtocolBufferException;
import dev.millrace.shaded.protobuf.Message;
import dev.millrace.types.StatusCode;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The methods of the two services, each from the bytes of a request to its answer. */
public final class Methods {
  static final String PREDICTION = "tensorflow.serving.PredictionService";
  static final String MODELS = "tensorflow.serving.ModelService";

  /** Starts to answer a request, without blocking. */
  @FunctionalInterface
  private interface Handler<Q> {
    CompletableFuture<? extends Message> answer(Q request, @Nullable Duration timeout, Lease lease);
  }

  /** One method. */
  public static final class Entry<Q extends Message> {
    final String service;
    final String name;
    private final Q prototype;
    private final Function<Q, ModelSpec> spec;
    private final Handler<Q> handler;

    private Entry(
        String service, String name, Q prototype, Function<Q, ModelSpec> spec, Handler<Q> handler) {
      this.service = service;
      this.name = name;
      this.prototype = prototype;
      this.spec = spec;
      this.handler = handler;
    }

    public String name() {
      return name;
    }

    /**
     * Decodes a request within its lease, and starts the call. A bad request is thrown at once.
     *
     * @param named is told the model's name, once that is known
     */
    public CompletableFuture<? extends Message> start(
        ByteString bytes, @Nullable Duration timeout, Lease lease, Consumer<String> named) {
      long cost = WireCost.of(bytes, prototype.getDescriptorForType());
      lease.take(cost);
      Q request = parse(bytes);
      named.accept(spec.apply(request).getName());
      CompletableFuture<? extends Message> answer = handler.answer(request, timeout, lease);
      lease.release(cost);
      return answer;
    }

    @SuppressWarnings("unchecked") // A message's parser gives its own class.
    private Q parse(ByteString bytes) {
      CodedInputStream in = bytes.newCodedInput();
      in.enableAliasing(true);
      try {
        return (Q) prototype.getParserForType().parseFrom(in);
      } catch (InvalidProtocolBufferException e) {
        throw StatusCode.INVALID_ARGUMENT.error(
            e, "The request to %s is malformed: %s", name, e.getMessage());
      }
    }
  }

  private final Services services;
  private final Inference inference;
  private final ModelConfigs configs;
  private final boolean answersAsContent;

  /**
   * Sets the methods up.
   *
   * @param answersAsContent whether outputs are sent as raw bytes rather than as lists of values
   */
  public Methods(Services services, ModelConfigs configs, boolean answersAsContent) {
    this.services = services;
    this.inference = services.inference();
    this.configs = configs;
    this.answersAsContent = answersAsContent;
  }

  public List<Entry<?>> all() {
    ExampleRequest examples = ExampleRequest.getDefaultInstance();
    return List.of(
        new Entry<>(
            PREDICTION,
            "Predict",
            PredictRequest.getDefaultInstance(),
            PredictRequest::getModelSpec,
            this::predict),
        new Entry<>(PREDICTION, "Classify", examples, ExampleRequest::getModelSpec, this::classify),
        new Entry<>(PREDICTION, "Regress", examples, ExampleRequest::getModelSpec, this::regress),
        new Entry<>(
            PREDICTION,
            "MultiInference",
            MultiInferenceRequest.getDefaultInstance(),
            Methods::firstSpec,
            inference::multiInference),
        new Entry<>(
            PREDICTION,
            "GetModelMetadata",
            GetModelMetadataRequest.getDefaultInstance(),
            GetModelMetadataRequest::getModelSpec,
            (request, _, _) -> completedFuture(services.catalog().metadata(request))),
        new Entry<>(
            MODELS,
            "GetModelStatus",
            GetModelStatusRequest.getDefaultInstance(),
            GetModelStatusRequest::getModelSpec,
            (request, _, _) -> completedFuture(services.catalog().status(request.getModelSpec()))),
        new Entry<>(
            MODELS,
            "HandleReloadConfigRequest",
            ReloadConfigRequest.getDefaultInstance(),
            _ -> ModelSpec.getDefaultInstance(),
            (request, _, _) -> reload(request)));
  }

  private static ModelSpec firstSpec(MultiInferenceRequest request) {
    return request.getTasksCount() == 0
        ? ModelSpec.getDefaultInstance()
        : request.getTasks(0).getModelSpec();
  }

  private CompletableFuture<PredictResponse> predict(
      PredictRequest request, @Nullable Duration timeout, Lease lease) {
    Target target = inference.target(request.getModelSpec(), Method.PREDICT, timeout);
    Map<String, Tensor> inputs = HashMap.newHashMap(request.getInputsCount());
    request
        .getInputsMap()
        .forEach((name, value) -> inputs.put(name, PredictTensors.decode(name, value, lease)));
    return Waiting.map(
        inference.predict(target, inputs, request.getOutputFilterList()),
        outputs -> {
          var response = PredictResponse.newBuilder().setModelSpec(target.spec());
          outputs.forEach((name, output) -> {
            HostTensor value = Bridge.host(output);
            response.putOutputs(
                name, answersAsContent ? TensorProtos.encode(value) : PredictTensors.listed(value));
          });
          return response.build();
        });
  }

  private CompletableFuture<? extends Message> classify(
      ExampleRequest request, @Nullable Duration timeout, Lease lease) {
    Target target = inference.target(request.getModelSpec(), Method.CLASSIFY, timeout);
    return inference.classify(target, request.getInput(), lease);
  }

  private CompletableFuture<? extends Message> regress(
      ExampleRequest request, @Nullable Duration timeout, Lease lease) {
    Target target = inference.target(request.getModelSpec(), Method.REGRESS, timeout);
    return inference.regress(target, request.getInput(), lease);
  }

  private CompletableFuture<ReloadConfigResponse> reload(ReloadConfigRequest request) {
    var done = ReloadConfigResponse.newBuilder().setStatus(Outcome.getDefaultInstance());
    return Waiting.map(configs.reloadForClient(request.getConfig()), _ -> done.build());
  }
}
