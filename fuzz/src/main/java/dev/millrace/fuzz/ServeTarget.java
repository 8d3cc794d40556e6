package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.cli.serve.ConfigFiles;
import dev.millrace.cli.serve.grpc.Methods;
import dev.millrace.cli.serve.service.Catalog;
import dev.millrace.cli.serve.service.Inference;
import dev.millrace.cli.serve.service.ModelConfigs;
import dev.millrace.cli.serve.service.RequestBudget;
import dev.millrace.cli.serve.service.RequestLimits;
import dev.millrace.cli.serve.service.Services;
import dev.millrace.fs.Schemes;
import dev.millrace.host.Waiting;
import dev.millrace.model.SavedModel;
import dev.millrace.proto.ExampleRequest;
import dev.millrace.proto.MultiInferenceRequest;
import dev.millrace.proto.PredictRequest;
import dev.millrace.proto.TensorProto;
import dev.millrace.proto.serve.BatchingParameters;
import dev.millrace.proto.serve.GetModelMetadataRequest;
import dev.millrace.proto.serve.ModelServerConfig;
import dev.millrace.proto.serve.ReloadConfigRequest;
import dev.millrace.serving.ModelRepository;
import dev.millrace.shaded.protobuf.ByteString;
import dev.millrace.shaded.protobuf.Message;
import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Gives gRPC requests to a model server's methods, with no socket, and reads its config files. */
final class ServeTarget implements Target {
  private static final String BATCHING = "max_batch_size { value: 8 } allowed_batch_sizes: [4, 8]";
  private static final String EXAMPLES =
      "input { example_list_with_context { examples: 'ab' examples: '' context: 'c' } }";
  private static final List<String> VERSIONS =
      List.of("", "version { value: 1 }", "version_label: 'a'");

  private final RequestBudget budget = new RequestBudget(16 << 20);
  private final ModelConfigs configs;
  private final List<Methods.Entry<?>> methods;
  private final String config;

  ServeTarget(Path scratch) {
    Path base = scratch.resolve("served").toAbsolutePath();
    TensorSpec examples = TensorSpec.of("inputs", DType.STRING, -1);
    SavedModel.save(
        base.resolve("1"),
        Map.of(
            "float32",
            Tf.function((Tensor x) -> Map.of("y", Raw.identity(x)))
                .trace(new TensorSpec("x", DType.FLOAT32, Shape.unknown())),
            "string",
            Tf.function((Tensor x) -> Map.of("y", Raw.identity(x)))
                .trace(new TensorSpec("x", DType.STRING, Shape.unknown())),
            "classify",
            Tf.function((Tensor x) -> Map.of("classes", x.reshape(-1, 1))).trace(examples),
            "regress",
            Tf.function((Tensor x) -> Map.of("outputs", Raw.stringLength(x).cast(DType.FLOAT32)))
                .trace(examples)));
    config =
        """
        model_config_list { config {
          name: "m" base_path: "%s" model_platform: "tensorflow"
          model_version_policy { specific { versions: 1 } } version_labels { key: "a" value: 1 }
        } }\
        """
            .formatted(Schemes.name(base).replace("\\", "\\\\"));
    var repository = ModelRepository.builder().pollInterval(Duration.ZERO).build();
    configs = new ModelConfigs(repository, source -> source.withWarmUp(false), List.of(), false);
    var catalog = new Catalog(repository);
    var limits = new RequestLimits(1 << 20, 1000, Duration.ofSeconds(1));
    var services = new Services(catalog, new Inference(catalog, limits, false), limits, budget);
    methods = new Methods(services, configs, false).all();
  }

  @Override
  public void run(Script script) {
    ModelServerConfig good = parse(config, ModelServerConfig.newBuilder()).build();
    configs.load(good, false);
    Methods.Entry<?> method = script.pick(methods);
    script.note(method.name());
    byte[] request = script.sometimesDamaged(2, request(method.name(), good, script).toByteArray());
    Attempt.of(() -> send(method, request));
    if (budget.used() != 0) {
      throw new AssertionError("A request has kept " + budget.used() + " bytes.");
    }
    Attempt.of(() -> parse(damaged(BATCHING, script), BatchingParameters.newBuilder()));
    Attempt.of(() -> {
      // As a client's, so that a damaged path leads nowhere but into the scratch folder.
      var changed = parse(damaged(config, script), ModelServerConfig.newBuilder()).build();
      Waiting.await(configs.reloadForClient(changed), new Cancellation());
    });
  }

  private void send(Methods.Entry<?> method, byte[] request) {
    try (var lease = budget.open()) {
      var answer = method.start(ByteString.copyFrom(request), null, lease, _ -> {});
      var _ = Waiting.await(answer, new Cancellation()).toByteString();
    }
  }

  private static String damaged(String text, Script script) {
    return new String(script.sometimesDamaged(3, text.getBytes(UTF_8)), UTF_8);
  }

  private static <B extends Message.Builder> B parse(String text, B message) {
    return ConfigFiles.parse("sample", text, message);
  }

  private static Message request(String method, ModelServerConfig config, Script script) {
    return switch (method) {
      case "Predict" -> prediction(script);
      case "Classify" ->
          parse(spec("classify", script) + EXAMPLES, ExampleRequest.newBuilder()).build();
      case "Regress" ->
          parse(spec("regress", script) + EXAMPLES, ExampleRequest.newBuilder()).build();
      case "MultiInference" ->
          parse(
                  task("classify", script) + task("regress", script) + EXAMPLES,
                  MultiInferenceRequest.newBuilder())
              .build();
      case "HandleReloadConfigRequest" ->
          ReloadConfigRequest.newBuilder().setConfig(config).build();
      default ->
          parse(
                  spec("", script) + "metadata_field: 'signature_def'",
                  GetModelMetadataRequest.newBuilder())
              .build();
    };
  }

  private static String spec(String signature, Script script) {
    return "model_spec { name: 'm' signature_name: '%s' %s } "
        .formatted(signature, script.pick(VERSIONS));
  }

  private static String task(String name, Script script) {
    return "tasks { %s method_name: 'tensorflow/serving/%s' } ".formatted(spec(name, script), name);
  }

  private static Message prediction(Script script) {
    DType dtype = script.oneIn(2) ? DType.FLOAT32 : DType.STRING;
    var tensor =
        TensorProto.newBuilder().setDtypeValue(script.oneIn(4) ? script.below(32) : dtype.number());
    for (int left = script.below(4); left > 0; left--) {
      tensor
          .getTensorShapeBuilder()
          .addDimBuilder()
          .setSize(script.oneIn(3) ? script.number(2) : 2);
    }
    if (script.oneIn(2)) {
      tensor.setTensorContent(ByteString.copyFrom(new byte[script.below(33)]));
    }
    tensor.addFloatVal(1).addInt64Val(-1).addStringVal(ByteString.copyFromUtf8("text"));
    return parse(spec(dtype.toString(), script) + "output_filter: 'y'", PredictRequest.newBuilder())
        .putInputs("x", tensor.build())
        .build();
  }
}
