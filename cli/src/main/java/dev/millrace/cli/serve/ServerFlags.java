package dev.millrace.cli.serve;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cli.serve.service.ModelConfigs;
import dev.millrace.fs.Schemes;
import dev.millrace.proto.serve.BatchingParameters;
import dev.millrace.proto.serve.ModelConfig;
import dev.millrace.proto.serve.ModelServerConfig;
import dev.millrace.proto.serve.MonitoringConfig;
import dev.millrace.serving.Batching;
import dev.millrace.serving.ModelRepository;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** All that the command line and the files that it names say about a server. */
public final class ServerFlags {
  private static final int REST_PORT = 8501;
  private static final String METRICS_PATH = "/monitoring/prometheus/metrics";

  @Parameters(
      arity = "0..1",
      paramLabel = "MODEL",
      description = "A SavedModel, or a folder of numbered versions.")
  @Nullable Path model;

  @Mixin ServingFlags serving = new ServingFlags();
  @Mixin AccessFlags access = new AccessFlags();
  @Mixin LimitFlags limits = new LimitFlags();

  /** Returns the tags, with commas between them, or null for the default. */
  public @Nullable String tags() {
    return serving.tags.isEmpty() ? null : serving.tags;
  }

  int intraOpThreads() {
    return serving.intraOpThreads > 0 ? serving.intraOpThreads : serving.sessionThreads;
  }

  int restPort() {
    return serving.restPort != null ? serving.restPort : model == null ? 0 : REST_PORT;
  }

  /** Reads the models to serve. */
  ModelServerConfig models() {
    if (model != null) {
      require(
          serving.basePath.isEmpty() && serving.configFile.isEmpty(),
          "Give either MODEL, or --model_base_path or --model_config_file.");
      Path folder = model.toAbsolutePath().normalize();
      if (folder.endsWith("saved_model.pb") && folder.getParent() != null) {
        folder = folder.getParent();
      }
      Path name = folder.getFileName();
      return single(name == null ? "default" : name.toString().replace("/", ""), folder);
    } else if (!serving.configFile.isEmpty()) {
      return ConfigFiles.read(serving.configFile, ModelServerConfig.newBuilder()).build();
    }
    require(
        !serving.basePath.isEmpty(),
        "Name what to serve: `millrace serve MODEL`, --model_base_path or --model_config_file.");
    return single("default", Schemes.path(serving.basePath).toAbsolutePath().normalize());
  }

  private ModelServerConfig single(String defaultName, Path base) {
    var config = ModelServerConfig.newBuilder();
    config
        .getModelConfigListBuilder()
        .addConfig(
            ModelConfig.newBuilder()
                .setName(serving.modelName.isEmpty() ? defaultName : serving.modelName)
                .setBasePath(Schemes.name(base))
                .setModelPlatform(ModelConfigs.PLATFORM));
    return config.build();
  }

  BatchingParameters batchingParameters(Consumer<String> notes) {
    if (serving.batchingFile.isEmpty()) {
      return BatchingParameters.getDefaultInstance();
    }
    require(serving.batches, "--batching_parameters_file needs --enable_batching.");
    var parameters = ConfigFiles.read(serving.batchingFile, BatchingParameters.newBuilder());
    List<String> unused =
        parameters.getAllFields().keySet().stream()
            .map(field -> field.getName())
            .filter(name -> !name.startsWith("max_"))
            .toList();
    if (!unused.isEmpty()) {
      notes.accept(
          "These batching parameters have no effect, since a call is never held back, padded or split: "
              + String.join(", ", unused)
              + ".");
    }
    return parameters.build();
  }

  Batching batching(BatchingParameters parameters) {
    if (!serving.batches) {
      require(limits.forced.isEmpty(), "--force-batching needs --enable_batching.");
      return Batching.off();
    }
    Batching batching = Batching.automatic();
    if (parameters.hasMaxExecutionBatchSize()) {
      batching = Batching.upTo(count(parameters.getMaxExecutionBatchSize().getValue()));
    } else if (parameters.hasMaxBatchSize()) {
      batching = Batching.upTo(count(parameters.getMaxBatchSize().getValue()));
    }
    for (String signature : limits.forced) {
      batching = batching.forcing(signature);
    }
    return batching;
  }

  private static int count(long value) {
    return Math.clamp(value, Integer.MIN_VALUE, Integer.MAX_VALUE);
  }

  ModelRepository.Builder repository(BatchingParameters parameters) {
    var builder =
        ModelRepository.builder()
            .pollInterval(Duration.ofSeconds(Math.max(0, serving.pollSeconds)));
    int concurrency = serving.interOpThreads > 0 ? serving.interOpThreads : serving.sessionThreads;
    if (concurrency > 0) {
      builder.concurrency(concurrency);
    }
    if (parameters.hasMaxEnqueuedBatches()) {
      long batches = count(parameters.getMaxEnqueuedBatches().getValue());
      builder.maxQueuedCalls(count(batches * batching(parameters).maxRows()));
    }
    limits.applyTo(builder);
    return builder;
  }

  /** Returns where the REST port has Prometheus's metrics, or null if it has none. */
  @Nullable String metricsPath() {
    if (serving.monitoringFile.isEmpty()) {
      return restPort() == 0 ? null : METRICS_PATH;
    }
    MonitoringConfig.Prometheus config =
        ConfigFiles.read(serving.monitoringFile, MonitoringConfig.newBuilder())
            .getPrometheusConfig();
    return !config.getEnable()
        ? null
        : config.getPath().isEmpty() ? METRICS_PATH : config.getPath();
  }
}
