package dev.millrace.model;

import dev.millrace.Tensor;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A model that TensorFlow 1 or 2 exported, ready to be called. Any number of threads may call it at
 * once. There is nothing to close: it is collected like any other object.
 *
 * {@snippet :
 * SavedModel model = SavedModel.load(Path.of("churn"));
 * Tensor scores = model.call(Tf.tensor(new float[][] {{1, 2, 3, 4}}));
 * }
 *
 * <p>The model's ops can read only inside its folder and write nothing, unless it was loaded by a
 * {@link #loader()} that allows more.
 */
public final class SavedModel {
  private static final String DEFAULT_SIGNATURE = "serving_default";

  private final Path folder;
  private final List<String> tags;
  private final ModelGraph graph;
  private final List<StoredVariable> variables;
  private final Map<String, ModelFunction> signatures = new LinkedHashMap<>();
  private final @Nullable ModelFunction defaultSignature;

  SavedModel(MetaGraph stored, ModelGraph graph) {
    this.folder = stored.folder();
    this.tags = stored.tags();
    this.graph = graph;
    try (var state = new ModelState(stored, graph)) {
      state.restore();
      this.variables = state.variables();
      state
          .signatures()
          .forEach((name, wiring) ->
              signatures.put(name, new ModelFunction("signature '" + name + "'", wiring, graph)));
    }
    this.defaultSignature =
        signatures.size() == 1
            ? signatures.values().iterator().next()
            : signatures.get(DEFAULT_SIGNATURE);
  }

  /**
   * Loads a model with the default settings.
   *
   * @param path its folder or its {@code saved_model.pb}, on any file system
   * @throws MillraceException if the files are missing, damaged or something else
   */
  public static SavedModel load(Path path) {
    return loader().load(path);
  }

  /** Returns the default loader, from which others are derived. */
  public static ModelLoader loader() {
    return ModelLoader.DEFAULT;
  }

  /** Returns the tags of the meta graph that was loaded. */
  public List<String> tags() {
    return tags;
  }

  /** Returns the names of the signatures, sorted. */
  public List<String> signatureNames() {
    return List.copyOf(signatures.keySet());
  }

  /**
   * Returns the signature with this name.
   *
   * @throws MillraceException with NOT_FOUND, listing the signatures that there are
   */
  public ModelFunction signature(String name) {
    ModelFunction signature = signatures.get(name);
    if (signature != null) {
      return signature;
    }
    if (signatures.isEmpty()) {
      throw StatusCode.NOT_FOUND.error(
          "%s has no signatures under the tags %s. Export it with `model.export`, or pass `signatures` to `tf.saved_model.save`.",
          folder, tags);
    }
    throw StatusCode.NOT_FOUND.error(
        "%s has no signature '%s'. Choose one of %s.",
        folder, name, Names.quoted(signatures.keySet()));
  }

  /** Returns the default signature: the only one, or else {@code serving_default}. */
  public ModelFunction signature() {
    return defaultSignature != null ? defaultSignature : signature(DEFAULT_SIGNATURE);
  }

  /** Calls the default signature, which must have one input and one output. */
  public Tensor call(Tensor input) {
    return signature().call(input);
  }

  /** Calls the default signature. */
  public Map<String, Tensor> call(Map<String, Tensor> inputs) {
    return signature().call(inputs);
  }

  ModelGraph graph() {
    return graph;
  }

  /** Returns every variable. Those that no signature uses stay in the checkpoint. */
  List<StoredVariable> storedVariables() {
    return variables;
  }

  @Override
  public String toString() {
    return "SavedModel " + folder + " " + signatures.keySet();
  }
}
