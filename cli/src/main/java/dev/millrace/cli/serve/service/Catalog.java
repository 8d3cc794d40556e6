package dev.millrace.cli.serve.service;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.eager.Facades;
import dev.millrace.proto.ModelSpec;
import dev.millrace.proto.SignatureDef;
import dev.millrace.proto.serve.GetModelMetadataRequest;
import dev.millrace.proto.serve.GetModelMetadataResponse;
import dev.millrace.proto.serve.GetModelStatusResponse;
import dev.millrace.proto.serve.ModelVersionStatus;
import dev.millrace.proto.serve.Outcome;
import dev.millrace.proto.serve.SignatureDefMap;
import dev.millrace.serving.ModelRepository;
import dev.millrace.serving.ServedModel;
import dev.millrace.serving.VersionStatus;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Finds and describes the models of a server. Its errors, like those of the other services, begin
 * with the words by which TensorFlow Serving's clients recognize them.
 */
public final class Catalog {
  /** The only field of a model's metadata. */
  public static final String SIGNATURES = "signature_def";

  private static final String SIGNATURES_TYPE =
      "type.googleapis.com/" + SignatureDefMap.getDescriptor().getFullName();

  private final ModelRepository models;
  private volatile boolean isDraining;

  public Catalog(ModelRepository models) {
    this.models = models;
  }

  /** Tells whether every model has a version that takes calls, and the server is not stopping. */
  public boolean isReady() {
    return !isDraining && models.models().stream().allMatch(ServedModel::isAvailable);
  }

  /** Makes the server unready for good. */
  public void startDraining() {
    isDraining = true;
  }

  /** Returns the version that a request names, pinned. */
  public ServedModel find(ModelSpec spec) {
    requireName(spec);
    try {
      ServedModel model = models.model(spec.getName());
      return switch (spec.getVersionChoiceCase()) {
        case VERSION -> model.withVersion(spec.getVersion().getValue()).pinned();
        case VERSION_LABEL -> model.withLabel(spec.getVersionLabel()).pinned();
        case VERSIONCHOICE_NOT_SET -> model.pinned();
      };
    } catch (MillraceException e) {
      if (spec.hasVersionLabel() && !hasLabel(spec)) {
        throw invalid(
            "Unrecognized servable version label: %s. %s", spec.getVersionLabel(), e.getMessage());
      }
      throw StatusCode.NOT_FOUND.error(
          "Servable not found for request: %s",
          spec.hasVersion()
              ? "Specific(" + spec.getName() + ", " + spec.getVersion().getValue() + ")"
              : spec.hasVersionLabel()
                  ? "Label(" + spec.getName() + ", " + spec.getVersionLabel() + ")"
                  : "Latest(" + spec.getName() + ")");
    }
  }

  private boolean hasLabel(ModelSpec spec) {
    return named(spec).stream()
        .anyMatch(model -> model.source().labels().containsKey(spec.getVersionLabel()));
  }

  private List<ServedModel> named(ModelSpec spec) {
    return models.models().stream().filter(model -> model.name().equals(spec.getName())).toList();
  }

  private static void requireName(ModelSpec spec) {
    require(!spec.getName().isEmpty(), "Missing ModelSpec: the request must name a model.");
  }

  /** Returns the signatures as they were stored when the version was loaded. */
  @SuppressWarnings("unchecked") // This is what SavedModel registers.
  public static Map<String, SignatureDef> signatures(ServedModel pinned) {
    return (Map<String, SignatureDef>) Facades.unwrap(pinned.savedModel());
  }

  /** Returns the name and the version, as an answer gives them. */
  static ModelSpec.Builder specOf(ServedModel pinned) {
    return ModelSpec.newBuilder()
        .setName(pinned.name())
        .setVersion(ModelSpec.Version.newBuilder().setValue(pinned.version()));
  }

  public GetModelMetadataResponse metadata(GetModelMetadataRequest request) {
    requireName(request.getModelSpec());
    require(
        request.getMetadataFieldCount() > 0,
        "GetModelMetadataRequest must specify at least one metadata_field, such as '%s'.",
        SIGNATURES);
    for (String field : request.getMetadataFieldList()) {
      require(
          field.equals(SIGNATURES),
          "Metadata field %s is not supported. The only one is '%s'.",
          field,
          SIGNATURES);
    }
    ServedModel model = find(request.getModelSpec());
    var packed =
        GetModelMetadataResponse.Packed.newBuilder()
            .setTypeUrl(SIGNATURES_TYPE)
            .setValue(
                SignatureDefMap.newBuilder().putAllSignatureDef(new TreeMap<>(signatures(model))));
    return GetModelMetadataResponse.newBuilder()
        .setModelSpec(specOf(model))
        .putMetadata(SIGNATURES, packed.build())
        .build();
  }

  /** Lists the version that is named by its number, or else all of them, highest first. */
  public GetModelStatusResponse status(ModelSpec spec) {
    requireName(spec);
    long wanted = spec.getVersion().getValue();
    List<ModelVersionStatus> found =
        named(spec).stream()
            .flatMap(model -> model.versions().stream())
            .filter(version -> !spec.hasVersion() || version.number() == wanted)
            .map(Catalog::describe)
            .toList();
    if (found.isEmpty()) {
      throw StatusCode.NOT_FOUND.error(
          "Could not find %s of model %s",
          spec.hasVersion() ? "version " + wanted : "any versions", spec.getName());
    }
    return GetModelStatusResponse.newBuilder().addAllModelVersionStatus(found).build();
  }

  private static ModelVersionStatus describe(VersionStatus version) {
    var outcome = Outcome.newBuilder();
    version
        .failure()
        .ifPresent(
            e -> outcome.setErrorCodeValue(e.code().number()).setErrorMessage(e.getMessage()));
    return ModelVersionStatus.newBuilder()
        .setVersion(version.number())
        .setState(
            switch (version.state()) {
              case LOADING -> ModelVersionStatus.State.LOADING;
              case AVAILABLE -> ModelVersionStatus.State.AVAILABLE;
              case FAILED, RETIRED -> ModelVersionStatus.State.END;
            })
        .setStatus(outcome)
        .build();
  }
}
