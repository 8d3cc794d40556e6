package dev.millrace.model;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.TensorSpec;
import dev.millrace.Variable;
import dev.millrace.format.ShapeProtos;
import dev.millrace.proto.DictValue;
import dev.millrace.proto.FunctionSpec;
import dev.millrace.proto.ListValue;
import dev.millrace.proto.NamedTupleValue;
import dev.millrace.proto.NoneValue;
import dev.millrace.proto.SavedAsset;
import dev.millrace.proto.SavedBareConcreteFunction;
import dev.millrace.proto.SavedConcreteFunction;
import dev.millrace.proto.SavedObject;
import dev.millrace.proto.SavedObjectGraph;
import dev.millrace.proto.SavedResource;
import dev.millrace.proto.SavedUserObject;
import dev.millrace.proto.SavedVariable;
import dev.millrace.proto.StructuredValue;
import dev.millrace.proto.TensorSpecProto;
import dev.millrace.proto.TupleValue;
import dev.millrace.proto.VersionDef;
import java.util.List;
import java.util.stream.Stream;

/**
 * The Python objects of a model that is being saved, as {@code tf.saved_model.load} revives them.
 */
final class SavedObjects {
  static final String VARIABLES = "variables";
  private static final String LIST = "trackable_list_wrapper";
  private static final int ROOT = 0;
  private static final StructuredValue NONE =
      StructuredValue.newBuilder().setNoneValue(NoneValue.getDefaultInstance()).build();

  private final SavedObjectGraph.Builder graph = SavedObjectGraph.newBuilder();
  private final int variables;
  private final int trainable;
  private final int frozen;
  private final int resources;
  private final int signatures;

  SavedObjects() {
    graph.addNodes(userObject("_generic_user_object"));
    this.variables = addChild(ROOT, VARIABLES, userObject(LIST));
    this.trainable = addChild(ROOT, "trainable_variables", userObject(LIST));
    this.frozen = addChild(ROOT, "non_trainable_variables", userObject(LIST));
    this.resources = addChild(ROOT, "resources", userObject(LIST));
    this.signatures = addChild(ROOT, "signatures", userObject("signature_map"));
  }

  private static SavedObject.Builder userObject(String identifier) {
    var version = VersionDef.newBuilder().setProducer(1).setMinConsumer(1);
    return SavedObject.newBuilder()
        .setUserObject(SavedUserObject.newBuilder().setIdentifier(identifier).setVersion(version));
  }

  int addVariable(Variable variable) {
    var saved =
        SavedVariable.newBuilder()
            .setName(SessionGraph.validName(variable.name()))
            .setDtypeValue(variable.dtype().number())
            .setShape(ShapeProtos.encode(variable.shape()))
            .setTrainable(variable.isTrainable());
    int id = addChild(variables, nextIndex(variables), SavedObject.newBuilder().setVariable(saved));
    int list = variable.isTrainable() ? trainable : frozen;
    link(list, nextIndex(list), id);
    return id;
  }

  /** Adds the asset at this index among the meta graph's. */
  int addAsset(int index) {
    return addChild(
        resources,
        nextIndex(resources),
        SavedObject.newBuilder().setAsset(SavedAsset.newBuilder().setAssetFileDefIndex(index)));
  }

  int addTable(ExportedFunction create, ExportedFunction fill) {
    int id =
        addChild(
            resources,
            nextIndex(resources),
            SavedObject.newBuilder().setResource(SavedResource.getDefaultInstance()));
    addFunction(id, "_create_resource", create, List.of(), spec(create.outputs().getFirst()));
    addFunction(id, "_initialize", fill, List.of(id), spec(fill.outputs().getFirst()));
    return id;
  }

  void addSignature(String name, ExportedFunction function, List<Integer> captures) {
    addFunction(signatures, name, function, captures, dictionary(function.outputs()));
  }

  private void addFunction(
      int parent,
      String name,
      ExportedFunction function,
      List<Integer> captures,
      StructuredValue result) {
    List<String> keywords = function.inputs().stream().map(TensorSpec::name).toList();
    graph.putConcreteFunctions(
        function.name(),
        SavedConcreteFunction.newBuilder()
            .addAllBoundInputs(captures)
            .setCanonicalizedInputSignature(tuple(tuple(), dictionary(function.inputs())))
            .setOutputSignature(result)
            .build());
    var bare =
        SavedBareConcreteFunction.newBuilder()
            .setConcreteFunctionName(function.name())
            .addAllArgumentKeywords(keywords)
            .setAllowedPositionalArguments(keywords.size() == 1 ? 1 : 0)
            .setFunctionSpec(
                FunctionSpec.newBuilder()
                    .setFullargspec(keywordsOnly(keywords))
                    .setInputSignature(NONE));
    addChild(parent, name, SavedObject.newBuilder().setBareConcreteFunction(bare));
  }

  /**
   * Returns what Python's {@code inspect.getfullargspec} says of a function with these keywords.
   */
  private static StructuredValue keywordsOnly(List<String> keywords) {
    var spec = NamedTupleValue.newBuilder().setName("FullArgSpec");
    spec.addValuesBuilder().setKey("args").setValue(strings(List.of()));
    Stream.of("varargs", "varkw", "defaults")
        .forEach(key -> spec.addValuesBuilder().setKey(key).setValue(NONE));
    spec.addValuesBuilder().setKey("kwonlyargs").setValue(strings(keywords));
    spec.addValuesBuilder().setKey("kwonlydefaults").setValue(NONE);
    spec.addValuesBuilder().setKey("annotations").setValue(dictionary(List.of()));
    return StructuredValue.newBuilder().setNamedTupleValue(spec).build();
  }

  private static StructuredValue strings(List<String> texts) {
    var list = ListValue.newBuilder();
    texts.forEach(text -> list.addValuesBuilder().setStringValue(text));
    return StructuredValue.newBuilder().setListValue(list).build();
  }

  private static StructuredValue tuple(StructuredValue... items) {
    return StructuredValue.newBuilder()
        .setTupleValue(TupleValue.newBuilder().addAllValues(List.of(items)))
        .build();
  }

  private static StructuredValue dictionary(List<TensorSpec> specs) {
    var fields = DictValue.newBuilder();
    specs.forEach(spec -> fields.putFields(spec.name(), spec(spec)));
    return StructuredValue.newBuilder().setDictValue(fields).build();
  }

  private static StructuredValue spec(TensorSpec spec) {
    var proto =
        TensorSpecProto.newBuilder()
            .setName(spec.name())
            .setDtypeValue(spec.dtype().number())
            .setShape(ShapeProtos.encode(spec.shape()));
    return StructuredValue.newBuilder().setTensorSpecValue(proto).build();
  }

  private String nextIndex(int list) {
    return Integer.toString(graph.getNodesOrBuilder(list).getChildrenCount());
  }

  @CanIgnoreReturnValue
  private int addChild(int parent, String name, SavedObject.Builder object) {
    graph.addNodes(object);
    link(parent, name, graph.getNodesCount() - 1);
    return graph.getNodesCount() - 1;
  }

  private void link(int parent, String name, int child) {
    graph.getNodesBuilder(parent).addChildrenBuilder().setLocalName(name).setNodeId(child);
  }

  SavedObjectGraph finish() {
    return graph.build();
  }
}
