package dev.millrace.model;

import dev.millrace.ConcreteFunction;
import dev.millrace.Tensor;
import dev.millrace.Variable;
import dev.millrace.bridge.Bridge;
import dev.millrace.eager.Facades;
import dev.millrace.eager.OpScope;
import dev.millrace.graph.Node;
import dev.millrace.model.files.ModelFiles;
import dev.millrace.model.graph.MetaGraph;
import dev.millrace.model.graph.ModelGraph;
import dev.millrace.model.objects.Names;
import dev.millrace.model.objects.ObjectIndex;
import dev.millrace.proto.SignatureDef;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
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
public final class SavedModel implements Trackable {
  static final String DEFAULT_SIGNATURE = "serving_default";

  static {
    // A server describes a model to its clients with these messages.
    Facades.register(
        SavedModel.class,
        new Facades.Opener<SavedModel, Map<String, SignatureDef>>() {
          @Override
          public Map<String, SignatureDef> unwrap(SavedModel model) {
            return model.storedSignatures;
          }
        });
  }

  private final Path folder;
  private final ModelFiles files;
  private final List<String> tags;
  private final Map<String, SignatureDef> storedSignatures;
  private final ModelGraph graph;
  private final List<Node> trainable;
  private final LoadedObjects objects;
  private final Map<String, ModelFunction> signatures = new LinkedHashMap<>();
  private final @Nullable ModelFunction defaultSignature;
  private volatile @Nullable SavedFunction defaultFunction;

  SavedModel(MetaGraph stored, ModelFiles files, ModelGraph graph, boolean checksShapes) {
    var origin = new ModelOrigin(stored, files);
    this.folder = stored.folder();
    this.files = files;
    this.tags = stored.tags();
    this.storedSignatures = stored.proto().getSignatureDefMap();
    this.graph = graph;
    try (var state =
        new ModelState(
            stored,
            graph,
            files,
            e -> {
              throw e;
            })) {
      state.restore();
      this.objects = new LoadedObjects(stored, graph, origin, state);
      this.trainable = state.trainable();
      state
          .signatures()
          .forEach((name, wiring) ->
              signatures.put(
                  name,
                  new ModelFunction("signature '" + name + "'", wiring, graph, checksShapes)));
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
   * Returns the signature with this name, or else the first of the {@link SavedFunction#signatures}
   * of the {@linkplain #function function} at this path.
   *
   * @throws MillraceException with NOT_FOUND, listing the signatures and functions that there are
   */
  public ModelFunction signature(String name) {
    ModelFunction signature = signatures.get(name);
    return signature != null ? signature : inPlaceOfSignature(name).signature();
  }

  private SavedFunction inPlaceOfSignature(String name) {
    try {
      if (!name.isEmpty()) {
        return function(name);
      }
    } catch (MillraceException e) {
      if (e.code() != StatusCode.NOT_FOUND || name.contains("#")) {
        throw e;
      }
    }
    List<String> functions = root().functionNames();
    if (signatures.isEmpty() && functions.isEmpty()) {
      throw StatusCode.NOT_FOUND.error(
          "%s has no signatures under the tags %s. Export it with `model.export`, or pass `signatures` to `tf.saved_model.save`.",
          folder, tags);
    } else if (signatures.isEmpty()) {
      throw StatusCode.NOT_FOUND.error(
          "%s has no signatures, and no function '%s'. Name one of its functions as the signature: %s.",
          folder, name, Names.quoted(functions));
    }
    throw StatusCode.NOT_FOUND.error(
        "%s has no signature '%s'. Choose one of %s.%s",
        folder,
        name,
        Names.quoted(signatures.keySet()),
        functions.isEmpty() ? "" : " Or name a function: " + Names.quoted(functions) + ".");
  }

  /**
   * Returns the default signature: the only one, or else {@code serving_default}. For a model
   * without signatures it is the function {@code __call__}.
   */
  public ModelFunction signature() {
    if (signatures.isEmpty()) {
      return defaultFunction().signature();
    }
    return defaultSignature != null ? defaultSignature : signature(DEFAULT_SIGNATURE);
  }

  private SavedFunction defaultFunction() {
    SavedFunction known = defaultFunction;
    if (known == null) {
      known = inPlaceOfSignature(ObjectIndex.CALL);
      defaultFunction = known;
    }
    return known;
  }

  /**
   * Calls the default signature, which must have one input and one output. Without signatures, the
   * input chooses among the traces of {@code __call__}.
   */
  public Tensor call(Tensor input) {
    return signatures.isEmpty()
        ? defaultFunction()
            .signature(trace -> trace.takes(input), Map.of("input", input))
            .call(input)
        : signature().call(input);
  }

  /** Calls the default signature, or without signatures a trace of {@code __call__} that fits. */
  public Map<String, Tensor> call(Map<String, Tensor> inputs) {
    return signatures.isEmpty()
        ? defaultFunction().signature(trace -> trace.takes(inputs), inputs).call(inputs)
        : signature().call(inputs);
  }

  /** Does now what {@link ModelLoader#warmUp} does while a model is loaded. */
  public void warmUp() {
    ModelWarmUp.run(this, folder, files);
  }

  /** Returns the object that Python saved. That of a TensorFlow 1 model is empty. */
  public SavedModule root() {
    return new SavedModule(objects, ObjectIndex.ROOT);
  }

  /** Returns a saved function by its path, as the {@link #root}'s {@link SavedModule#function}. */
  public SavedFunction function(String path) {
    return root().function(path);
  }

  /**
   * Returns the variables by name, in the model's order. Changing one changes what the signatures
   * compute. A name that repeats gets the suffix {@code _1}, {@code _2} and so on. Of a TensorFlow
   * 2 model, variables that no signature uses are left out until a {@link SavedModule} or a {@link
   * SavedFunction} needs them. Without signatures, all that saved functions use are here.
   */
  public Map<String, Variable> variables() {
    return graph.variables().byName();
  }

  /**
   * Returns those of the {@link #variables} that are meant to be trained: the model's {@code
   * trainable_variables} in Python, which leave out frozen Keras layers. Where a model has no such
   * list, each variable's own mark decides.
   */
  public List<Variable> trainableVariables() {
    return Stream.concat(
            trainable.stream().map(graph.variables()::of), objects.trainableOfFunctions().stream())
        .distinct()
        .toList();
  }

  /**
   * Returns the {@link #variables}. A {@link Checkpoint} of a model holds its mutable tables too.
   */
  @Override
  public Map<String, Variable> children() {
    return variables();
  }

  LoadedObjects objects() {
    return objects;
  }

  ModelParts parts() {
    return objects.parts();
  }

  /**
   * Saves this model with the current state of its variables and mutable tables. Everything else,
   * such as its graph and assets, is copied from the files that it was loaded from, which must
   * still be there.
   *
   * @param path a folder that does not exist yet; it appears complete and synced, or not at all
   * @throws MillraceException with ALREADY_EXISTS if the path does
   */
  public void save(Path path) {
    objects.saveAs(path);
  }

  /** Saves a model whose only signature, {@code serving_default}, is this function. */
  public static void save(Path path, ConcreteFunction<?> function) {
    save(path, Map.of(DEFAULT_SIGNATURE, function));
  }

  /**
   * Saves functions as the signatures of a model, with the variables, tensors, lookup tables and
   * {@linkplain #asset assets} that they use. Inputs and outputs keep the names that {@link
   * ConcreteFunction#inputs} and {@link ConcreteFunction#outputs} give.
   *
   * @param path a folder that does not exist yet; it appears complete and synced, or not at all
   * @throws MillraceException with ALREADY_EXISTS if the path does
   */
  public static void save(Path path, Map<String, ? extends ConcreteFunction<?>> signatures) {
    OpScope.current().withGraph(null).run(() -> ModelExport.save(path, signatures));
  }

  /**
   * Returns the path of a file or a folder as a string scalar. Saving a function that uses it
   * copies the file into the model's {@code assets}, and the loaded function gets the path of that
   * copy.
   */
  public static Tensor asset(Path file) {
    return Bridge.tensor(new AssetState(file));
  }

  @Override
  public String toString() {
    return "SavedModel " + folder + " " + signatures.keySet();
  }
}
