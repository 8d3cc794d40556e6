package dev.millrace.cli;

import dev.millrace.format.npy.Npz;
import dev.millrace.model.ModelFunction;
import dev.millrace.model.ModelLoader;
import dev.millrace.model.SavedModel;
import dev.millrace.types.DType;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The options that say what to call, and with what. */
final class CallOptions {
  @Spec(Spec.Target.MIXEE)
  @Nullable CommandSpec command;

  @Mixin ModelOptions model = new ModelOptions();

  @Option(
      names = "--signature",
      paramLabel = "NAME",
      description =
          "A signature of a SavedModel, or the path of a saved function. Default: the only signature, or else 'serving_default'; without signatures, '__call__'.")
  @Nullable String signature;

  @Option(
      names = "--fetch",
      paramLabel = "NODE:0",
      description = "An output of a frozen graph. Repeatable.")
  List<String> fetches = new ArrayList<>();

  @Option(
      names = "--inputs",
      paramLabel = "FILE",
      description =
          "Inputs in an .npz file, each under its name; for `run`, also rows in a .csv, .tsv, .jsonl or .tfrecord file, or a folder or pattern of files.")
  @Nullable Path archive;

  @Option(
      names = "--input",
      paramLabel = "NAME=VALUE",
      description =
          "One input: JSON such as [[1,2]], an .npy file, or for a string any file. Repeatable.")
  List<String> assignments = new ArrayList<>();

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "The most threads to compute on. Default: one for each processor.")
  @Nullable Integer threads;

  @Option(
      names = "--weights",
      paramLabel = "DTYPE",
      description = "Rounds large weights to bfloat16 or int8, which changes the results.")
  String weights = "float32";

  @Option(
      names = "--allow-read",
      paramLabel = "PATH",
      description = "Lets the model read outside its own folder. Repeatable.")
  List<Path> readable = new ArrayList<>();

  @Option(
      names = "--allow-write",
      paramLabel = "FOLDER",
      description = "Lets the model write in a folder. Repeatable.")
  List<Path> writable = new ArrayList<>();

  /** Reads what can be read before the model is known. */
  Inputs readInputs() {
    Map<String, String> texts = readAssignments();
    return new Inputs(archive == null ? Map.of() : Npz.read(archive), texts);
  }

  /** Returns the values of {@code --input}. */
  Map<String, String> readAssignments() {
    requireUsage(
        signature == null || fetches.isEmpty(),
        "Give --signature for a SavedModel or --fetch for a frozen graph, not both.");
    requireUsage(threads == null || threads >= 1, "--threads must be at least 1.");
    requireUsage(
        List.of("float32", "bfloat16", "int8").contains(weights),
        "--weights must be float32, bfloat16 or int8.");
    var texts = new LinkedHashMap<String, String>();
    for (String assignment : assignments) {
      int equals = assignment.indexOf('=');
      requireUsage(equals > 0, "--input takes NAME=VALUE, and --inputs a file.");
      String name = assignment.substring(0, equals);
      requireUsage(
          texts.put(name, assignment.substring(equals + 1)) == null,
          "--input names an input twice.");
    }
    return texts;
  }

  /** Returns what to call with these inputs, which choose among the traces of a saved function. */
  ModelFunction load(Inputs inputs) {
    return load(inputs, !inputs.names().isEmpty());
  }

  /** Returns what to call with rows, for which a saved function stands for its first trace. */
  ModelFunction loadForRows(Inputs constants) {
    return load(constants, false);
  }

  private ModelFunction load(Inputs inputs, boolean choosesTrace) {
    ModelLoader loader = threads == null ? model.loader() : model.loader().threads(threads);
    loader = loader.weights(DType.valueOf(weights.toUpperCase(Locale.ROOT)));
    for (Path path : readable) {
      loader = loader.allowReading(path);
    }
    for (Path path : writable) {
      loader = loader.allowWriting(path);
    }
    if (!fetches.isEmpty()) {
      return loader.loadFrozen(model.path).function(inputs.names(), fetches);
    }
    SavedModel loaded = loader.load(model.path);
    ModelFunction first = signature == null ? loaded.signature() : loaded.signature(signature);
    List<String> names = loaded.signatureNames();
    if (signature == null ? !names.isEmpty() : names.contains(signature)) {
      return first;
    }
    List<ModelFunction> traces = loaded.function(signature == null ? "" : signature).signatures();
    return traces.size() == 1 || !choosesTrace ? first : inputs.choose(traces);
  }

  void requireUsage(boolean condition, String message) {
    if (!condition) {
      throw new ParameterException(Objects.requireNonNull(command).commandLine(), message);
    }
  }
}
