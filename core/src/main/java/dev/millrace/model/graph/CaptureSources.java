package dev.millrace.model.graph;

import dev.millrace.graph.ArgSignature;
import dev.millrace.graph.AttrProtos;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.Node;
import dev.millrace.graph.OpSignature;
import dev.millrace.graph.SignatureProtos;
import dev.millrace.graph.StandardOps;
import dev.millrace.proto.AttrValue;
import dev.millrace.proto.FunctionDef;
import dev.millrace.proto.MetaGraphDef;
import dev.millrace.proto.NodeDef;
import dev.millrace.proto.NodeDefOrBuilder;
import dev.millrace.proto.OpDef;
import dev.millrace.proto.SavedObject;
import dev.millrace.proto.SavedVariable;
import dev.millrace.shaded.protobuf.ByteString;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the tensor for an object of a SavedModel, in its graph or in a function. */
public final class CaptureSources {
  private static final String ADDED = "gradient_capture/";

  private static final Pattern INDEXED = Pattern.compile(".*:\\d{1,9}");

  private final MetaGraphDef.Builder graph;
  private final Map<String, FunctionDef.Builder> functions;

  /** The graph's tensor for each object that one of its calls captures. */
  private final Map<Integer, String> captured = new HashMap<>();

  /** By function, its nodes by name, or null for the name of an argument. */
  private final Map<String, Map<String, @Nullable NodeDefOrBuilder>> names = new HashMap<>();

  CaptureSources(MetaGraphDef.Builder graph, Map<String, FunctionDef.Builder> functions) {
    this.graph = graph;
    this.functions = functions;
    var described = graph.getObjectGraphDef().getConcreteFunctionsMap();
    for (NodeDef node : graph.getGraphDefBuilder().getNodeList()) {
      var callee =
          described.get(
              node.containsAttr("f") ? node.getAttrOrThrow("f").getFunc().getName() : node.getOp());
      if (callee == null) {
        continue;
      }
      List<String> inputs =
          node.getInputList().stream().filter(input -> !input.startsWith("^")).toList();
      if (callee.getBoundInputsCount() <= inputs.size()) {
        var bound = inputs.listIterator(inputs.size() - callee.getBoundInputsCount());
        callee.getBoundInputsList().forEach(object -> captured.put(object, bound.next()));
      }
    }
  }

  /** Tells whether a node was added for a variable that only gradients read. */
  public static boolean isAdded(Node node) {
    return node.name().startsWith(ADDED);
  }

  static int dataInputCount(List<String> inputs) {
    int count = 0;
    for (String input : inputs) {
      count += input.startsWith("^") ? 0 : 1;
    }
    return count;
  }

  private SavedObject object(int id) {
    var objects = graph.getObjectGraphDefOrBuilder();
    return id >= 0 && id < objects.getNodesCount()
        ? objects.getNodes(id)
        : SavedObject.getDefaultInstance();
  }

  /** Returns the name of the function that computes an object, or an empty string. */
  String functionOf(int object) {
    return object(object).getCapturedTensor().getConcreteFunction();
  }

  boolean isInGraph(int object) {
    return captured.containsKey(object)
        || object(object).hasVariable()
        || object(object).hasConstant();
  }

  /** Returns the graph's tensor for an object that {@link #isInGraph is in it}. */
  String inGraph(int object) {
    return captured.computeIfAbsent(
        object,
        _ ->
            object(object).hasConstant()
                ? object(object).getConstant().getOperation()
                : addHandle(ADDED + object, object(object).getVariable()));
  }

  private String addHandle(String name, SavedVariable variable) {
    graph
        .getGraphDefBuilder()
        .addNodeBuilder()
        .setName(name)
        .setOp("VarHandleOp")
        .putAttr("dtype", AttrValue.newBuilder().setType(variable.getDtype()).build())
        .putAttr("shape", AttrValue.newBuilder().setShape(variable.getShape()).build())
        .putAttr("shared_name", AttrValue.newBuilder().setS(ByteString.copyFromUtf8(name)).build());
    return name;
  }

  /**
   * Returns how a function's nodes name a captured tensor, or null if it has no such tensor. The
   * object calls it {@code node:index}, and a function {@code node:output:index}.
   */
  @Nullable String inFunction(FunctionDef.Builder function, int object) {
    String tensor = object(object).getCapturedTensor().getName();
    String name = ModelGraph.nodeName(tensor);
    Map<String, @Nullable NodeDefOrBuilder> known =
        names.computeIfAbsent(function.getSignatureOrBuilder().getName(), _ -> namesIn(function));
    NodeDefOrBuilder node = known.get(name);
    if (node == null && known.containsKey(name)) {
      return name;
    }
    OpSignature signature = node == null ? null : signature(node.getOp());
    if (node == null || signature == null || !INDEXED.matcher(tensor).matches()) {
      return null;
    }
    int index = Integer.parseInt(tensor.substring(name.length() + 1));
    for (ArgSignature output : signature.outputs()) {
      int count =
          output.isList() ? output.count(AttrProtos.decode(node.getAttrMap(), Attributes.NONE)) : 1;
      if (index < count) {
        return name + ":" + output.name() + ":" + index;
      }
      index -= count;
    }
    return null;
  }

  private static Map<String, @Nullable NodeDefOrBuilder> namesIn(FunctionDef.Builder function) {
    Map<String, @Nullable NodeDefOrBuilder> byName = new HashMap<>();
    for (NodeDefOrBuilder node : function.getNodeDefOrBuilderList()) {
      byName.putIfAbsent(node.getName(), node);
    }
    for (OpDef.ArgDef argument : function.getSignatureOrBuilder().getInputArgList()) {
      byName.put(argument.getName(), null);
    }
    return byName;
  }

  private @Nullable OpSignature signature(String op) {
    FunctionDef.Builder function = functions.get(op);
    return function != null
        ? SignatureProtos.decode(function.getSignature())
        : StandardOps.find(op);
  }
}
