package dev.millrace.cli.serve.service;

import static dev.millrace.host.Arguments.require;

import dev.millrace.fs.Schemes;
import dev.millrace.proto.serve.ModelConfig;
import dev.millrace.proto.serve.ModelServerConfig;
import dev.millrace.serving.ModelRepository;
import dev.millrace.serving.ModelSource;
import dev.millrace.serving.VersionPolicy;
import dev.millrace.serving.VersionStatus;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.function.UnaryOperator;

/** Makes a repository serve the models of a configuration: all of them, or it stays as it was. */
public final class ModelConfigs {
  /** The only platform that there is. */
  public static final String PLATFORM = "tensorflow";

  private static final int MAX_MODELS = 10_000;
  private static final int MAX_PATH_LENGTH = 4096;
  private static final int MAX_WAITING_RELOADS = 16;

  private record Model(ModelConfig config, ModelSource source) {}

  private final ModelRepository repository;
  private final UnaryOperator<ModelSource> settings;
  private final boolean allowsEarlyLabels;
  private final Semaphore reloads = new Semaphore(MAX_WAITING_RELOADS);
  private AllowedPaths allowed;
  private Map<String, Model> served = Map.of();

  /**
   * Starts with no model.
   *
   * @param settings adds what all models have in common, such as their loader
   * @param allowedFolders where clients may load from, besides the operator's own base paths
   * @param allowsEarlyLabels whether a new label may name a version that is not available
   */
  public ModelConfigs(
      ModelRepository repository,
      UnaryOperator<ModelSource> settings,
      List<Path> allowedFolders,
      boolean allowsEarlyLabels) {
    this.repository = repository;
    this.settings = settings;
    this.allowed = new AllowedPaths(allowedFolders, List.of());
    this.allowsEarlyLabels = allowsEarlyLabels;
  }

  /**
   * Serves what the operator has configured.
   *
   * @param waits whether to accept a model that has no good version yet
   */
  public synchronized void load(ModelServerConfig config, boolean waits) {
    Map<String, Model> models = models(config, ModelConfigs::absolute);
    apply(models, waits);
    allowed =
        new AllowedPaths(
            allowed.folders(), models.values().stream().map(model -> model.source.base()).toList());
  }

  /** Serves what a client asks for, if its paths are allowed. It returns at once. */
  public CompletableFuture<Void> reloadForClient(ModelServerConfig config) {
    if (!reloads.tryAcquire()) {
      throw StatusCode.RESOURCE_EXHAUSTED.error("Too many reloads are waiting. Try again later.");
    }
    return CompletableFuture.runAsync(
        () -> reload(config),
        task ->
            Thread.ofPlatform()
                .daemon()
                .name("millrace-reload")
                .start(() -> {
                  try {
                    task.run();
                  } finally {
                    reloads.release();
                  }
                }));
  }

  private synchronized void reload(ModelServerConfig config) {
    apply(models(config, model -> allowed.resolve(basePath(model))), false);
  }

  private static Path absolute(ModelConfig model) {
    return Schemes.path(basePath(model));
  }

  private static String basePath(ModelConfig model) {
    String name = model.getBasePath();
    require(
        name.length() <= MAX_PATH_LENGTH,
        "The base path of model %s is longer than %d characters.",
        model.getName(),
        MAX_PATH_LENGTH);
    require(
        name.contains("://") || Schemes.path(name).isAbsolute(),
        "Expected model %s to have an absolute path or URI; got base_path()=%s",
        model.getName(),
        name);
    return name;
  }

  private Map<String, Model> models(ModelServerConfig config, Function<ModelConfig, Path> base) {
    require(
        config.hasModelConfigList(),
        "The configuration has no model_config_list. Only ModelConfigList is currently supported.");
    List<ModelConfig> list = config.getModelConfigList().getConfigList();
    require(list.size() <= MAX_MODELS, "A server can have at most %d models.", MAX_MODELS);
    Map<String, Model> models = new LinkedHashMap<>();
    for (ModelConfig model : list) {
      require(!model.getName().isEmpty(), "A model of the configuration has no name.");
      require(
          !models.containsKey(model.getName()),
          "Illegal to list model %s multiple times in config list",
          model.getName());
      checkPlatform(model);
      ModelSource source =
          settings
              .apply(ModelSource.of(model.getName(), base.apply(model)))
              .withVersions(policy(model));
      for (Map.Entry<String, Long> label : model.getVersionLabelsMap().entrySet()) {
        source = source.withLabel(label.getKey(), label.getValue());
      }
      models.put(model.getName(), new Model(model, source));
    }
    return models;
  }

  private static void checkPlatform(ModelConfig model) {
    boolean hasType = model.getModelType() != ModelConfig.Type.MODEL_TYPE_UNSPECIFIED;
    require(
        hasType == model.getModelPlatform().isEmpty(),
        "Illegal setting %s model_platform for model %s. Give it model_platform: \"%s\".",
        hasType ? "both model_type and" : "neither model_type nor",
        model.getName(),
        PLATFORM);
    require(
        model.getModelType() == ModelConfig.Type.TENSORFLOW
            || model.getModelPlatform().equals(PLATFORM),
        "Model %s has the platform '%s', but the only one is '%s'.",
        model.getName(),
        hasType ? model.getModelType() : model.getModelPlatform(),
        PLATFORM);
  }

  private static VersionPolicy policy(ModelConfig model) {
    ModelConfig.Policy policy = model.getModelVersionPolicy();
    return switch (policy.getPolicyChoiceCase()) {
      case ALL -> VersionPolicy.all();
      case SPECIFIC ->
          VersionPolicy.specific(
              policy.getSpecific().getVersionsList().stream().mapToLong(n -> n).toArray());
      case LATEST, POLICYCHOICE_NOT_SET ->
          VersionPolicy.latest(
              Math.clamp(
                  Integer.toUnsignedLong(policy.getLatest().getNumVersions()),
                  1,
                  Integer.MAX_VALUE));
    };
  }

  private void apply(Map<String, Model> wanted, boolean waits) {
    // New models come first, since taking one back disturbs no caller.
    List<Model> changes =
        wanted.values().stream()
            .filter(this::isChanged)
            .sorted(Comparator.comparing(model -> served.containsKey(model.source.name())))
            .toList();
    changes.forEach(model -> checkLabels(model, number -> mayBecomeAvailable(model, number)));
    List<String> changed = new ArrayList<>();
    try {
      for (Model model : changes) {
        var _ = waits ? repository.watchEvenIfEmpty(model.source) : repository.watch(model.source);
        changed.add(model.source.name());
        checkLabels(model, number -> isAvailable(model, number));
      }
    } catch (MillraceException e) {
      changed.forEach(this::restore);
      throw e;
    }
    served.keySet().stream().filter(name -> !wanted.containsKey(name)).forEach(repository::remove);
    served = wanted;
  }

  private boolean isChanged(Model model) {
    Model before = served.get(model.source.name());
    return before == null
        || !before.config.equals(model.config)
        || !before.source.base().equals(model.source.base());
  }

  private void restore(String name) {
    Model before = served.get(name);
    if (before == null) {
      repository.remove(name);
    } else {
      repository.watchEvenIfEmpty(before.source);
    }
  }

  /** A label that is in use never moves to a version that cannot answer. */
  private void checkLabels(Model model, LongPredicate isGood) {
    Model before = served.get(model.source.name());
    model
        .source
        .labels()
        .forEach((label, number) -> {
          Long old = before == null ? null : before.source.labels().get(label);
          if (!(allowsEarlyLabels && (old == null || old.equals(number))) && !isGood.test(number)) {
            throw StatusCode.FAILED_PRECONDITION.error(
                "Request to assign label '%s' to version %d of model %s, which is not currently available for inference.",
                label, number, model.source.name());
          }
        });
  }

  /** Catches most bad labels before any version is loaded or retired for them. */
  private boolean mayBecomeAvailable(Model model, long number) {
    ModelConfig.Policy policy = model.config.getModelVersionPolicy();
    if (policy.hasSpecific() && !policy.getSpecific().getVersionsList().contains(number)) {
      return false;
    }
    return !served.containsKey(model.source.name())
        || isAvailable(model, number)
        || hasFolder(model.source.base(), number);
  }

  private static boolean hasFolder(Path base, long number) {
    try (var entries = Files.list(base)) {
      return entries.anyMatch(
          entry -> String.valueOf(entry.getFileName()).matches("0*" + number + "/?"));
    } catch (IOException _) {
      return false;
    }
  }

  private boolean isAvailable(Model model, long number) {
    return repository.model(model.source.name()).versions().stream()
        .anyMatch(v -> v.number() == number && v.state() == VersionStatus.State.AVAILABLE);
  }
}
