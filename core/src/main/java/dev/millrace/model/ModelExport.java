package dev.millrace.model;

import static dev.millrace.host.Arguments.require;

import com.google.protobuf.CodedOutputStream;
import dev.millrace.ConcreteFunction;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.format.AtomicFile;
import dev.millrace.format.AtomicFolder;
import dev.millrace.format.BundleWriter;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.FunctionLibrary;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.host.ResourceHandle;
import dev.millrace.internal.Bridge;
import dev.millrace.internal.Closure;
import dev.millrace.internal.Dispatch;
import dev.millrace.internal.OpScope;
import dev.millrace.internal.Trace;
import dev.millrace.kernel.lookup.TableRecipe;
import dev.millrace.proto.FunctionDef;
import dev.millrace.proto.FunctionDefLibrary;
import dev.millrace.proto.MetaGraphDef;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * Writes traced functions as a SavedModel. That describes a model twice: as a graph, for sessions
 * and TensorFlow Serving, and as objects, for {@code tf.saved_model.load}.
 */
final class ModelExport {
  /** The release whose format is written. */
  private static final String TENSORFLOW_VERSION = "2.19.1";

  private final FunctionLibrary library = OpScope.current().context().engine().newLibrary();
  private final SessionGraph graph = new SessionGraph();
  private final SavedObjects objects = new SavedObjects();
  private final Map<Object, Captured> captured = new HashMap<>();
  private final List<Variable> variables = new ArrayList<>();
  private final Map<String, Path> assets = new LinkedHashMap<>();

  /** What stands for a variable, a table or an asset in the graph and among the objects. */
  private record Captured(Output tensor, int object) {}

  private ModelExport() {}

  static void save(Path target, Map<String, ? extends ConcreteFunction<?>> signatures) {
    require(!signatures.isEmpty(), "A SavedModel needs at least one signature.");
    var export = new ModelExport();
    new TreeMap<>(signatures)
        .forEach((name, function) -> {
          require(
              !name.isEmpty() && !name.startsWith("__saved_model_"),
              "A signature cannot be named '%s'.",
              name);
          try {
            export.addSignature(name, function);
          } catch (MillraceException e) {
            throw e.at("Signature '" + name + "'");
          }
        });
    AtomicFolder.write(target, "saved_model.pb", export::writeTo);
  }

  private void addSignature(String name, ConcreteFunction<?> traced) {
    require(!traced.outputs().isEmpty(), "It returns no tensor.");
    var function =
        ExportedFunction.of(Bridge.closure(traced), traced.inputs(), traced.outputs(), library);
    List<Captured> captures = function.captures().stream().map(this::capture).toList();
    graph.addSignature(name, function, captures.stream().map(Captured::tensor).toList());
    objects.addSignature(name, function, captures.stream().map(Captured::object).toList());
  }

  private Captured capture(Tensor tensor) {
    if (Bridge.state(tensor) instanceof AssetState asset) {
      return captured.computeIfAbsent(asset.file(), _ -> addAsset(asset.file()));
    }
    Variable variable = Bridge.variableOf(tensor);
    if (variable != null) {
      return captured.computeIfAbsent(
          variable,
          _ -> {
            variables.add(variable);
            return new Captured(graph.addVariable(variable), objects.addVariable(variable));
          });
    }
    ResourceHandle handle = Bridge.host(tensor).asHandle();
    return captured.computeIfAbsent(handle, _ -> addTable(handle));
  }

  private Captured addAsset(Path file) {
    String base = Objects.toString(file.getFileName(), "asset");
    String name = base;
    // Some file systems do not tell cases apart.
    for (int i = 1; assets.keySet().stream().anyMatch(name::equalsIgnoreCase); i++) {
      name = i + "_" + base;
    }
    assets.put(name, file);
    return new Captured(graph.addAsset(name), objects.addAsset(assets.size() - 1));
  }

  /** A table's contents become constants of the function that fills it. */
  private Captured addTable(ResourceHandle handle) {
    TableRecipe recipe = TableRecipe.of(handle);
    if (recipe == null) {
      throw StatusCode.UNIMPLEMENTED.error(
          "It uses the %s, but only a Variable or a lookup table can be saved.", handle);
    }
    Attributes named = recipe.attrs().with("shared_name", "table_" + captured.size());
    Tensor[] inputs = recipe.inputs().stream().map(Bridge::tensor).toArray(Tensor[]::new);
    ExportedFunction create =
        export("create_table", () -> Dispatch.one(recipe.op(), named, inputs));
    Tensor table = Bridge.tensor(HostTensor.scalar(handle));
    ExportedFunction fill =
        export(
            "fill_table",
            () -> {
              Dispatch.run(
                  "LookupTableImportV2",
                  Attributes.NONE,
                  table,
                  keys(recipe),
                  Bridge.tensor(recipe.values()));
              return Tf.tensor(0);
            });
    return new Captured(graph.addTable(recipe, named, fill), objects.addTable(create, fill));
  }

  /** TensorFlow's shape inference wants a vector, but a dense table's own keys are a matrix. */
  private static Tensor keys(TableRecipe recipe) {
    Tensor keys = Bridge.tensor(recipe.keys());
    return keys.shape().rank() == 1
        ? keys
        : Dispatch.one("PlaceholderWithDefault", Attributes.of("shape", Shape.unknown()), keys);
  }

  private ExportedFunction export(String label, Supplier<Tensor> body) {
    Closure closure = Trace.of(label, List.of(), _ -> List.of(body.get()));
    var result = new TensorSpec("result", closure.results().getFirst().dtype(), Shape.scalar());
    return ExportedFunction.of(closure, List.of(), List.of(result), library);
  }

  private void writeTo(Path folder) {
    var tree = new ObjectTree(Map.of(SavedObjects.VARIABLES, variables));
    MetaGraphDef.Builder meta =
        graph.finish(tree, portable(library.toProto())).setObjectGraphDef(objects.finish());
    meta.getMetaInfoDefBuilder()
        .addTags("serve")
        .setTensorflowVersion(TENSORFLOW_VERSION)
        .setTensorflowGitVersion("millrace");
    var model =
        dev.millrace.proto.SavedModel.newBuilder()
            .setSavedModelSchemaVersion(1)
            .addMetaGraphs(meta)
            .build();
    if (model.getSerializedSize() < 0) {
      throw StatusCode.RESOURCE_EXHAUSTED.error(
          "The model's graph is above the limit of 2 GiB. Keep large tensors in variables.");
    }
    try (var writer = new BundleWriter(MetaGraph.checkpointIn(folder))) {
      tree.addTo(writer);
      writer.finish();
    }
    assets.forEach((name, file) -> AtomicFolder.copy(file, folder.resolve("assets").resolve(name)));
    AtomicFile.write(
        folder.resolve("saved_model.pb"),
        out -> {
          CodedOutputStream coded = CodedOutputStream.newInstance(out);
          coded.useDeterministicSerialization();
          model.writeTo(coded);
          coded.flush();
        });
  }

  /** Drops devices, and colocation with nodes that have become arguments. */
  private static FunctionDefLibrary portable(FunctionDefLibrary library) {
    FunctionDefLibrary.Builder functions = library.toBuilder();
    for (FunctionDef.Builder function : functions.getFunctionBuilderList()) {
      function.getNodeDefBuilderList().forEach(node -> node.clearDevice().removeAttr("_class"));
    }
    return functions.build();
  }
}
