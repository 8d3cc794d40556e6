package dev.millrace.model.graph;

import static dev.millrace.graph.GradientAttributes.FUNCTION;
import static dev.millrace.graph.GradientAttributes.OP_TYPE;
import static dev.millrace.graph.GradientAttributes.RESULTS;

import dev.millrace.model.graph.CaptureRoutes.Capture;
import dev.millrace.proto.AttrValue;
import dev.millrace.proto.FunctionDef;
import dev.millrace.proto.MetaGraphDef;
import dev.millrace.proto.NameAttrList;
import dev.millrace.proto.NodeDef;
import dev.millrace.proto.NodeDefOrBuilder;
import dev.millrace.proto.OpDef;
import dev.millrace.proto.SavedConcreteFunction;
import dev.millrace.proto.StructuredValue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Makes the custom gradients of a SavedModel part of its graph. The file lists them beside it, and
 * each captures tensors from the functions around its node. Here the node gets the gradient as an
 * attribute and those tensors as inputs, so the gradient goes wherever the node is copied to.
 */
final class GradientImport {
  /**
   * One saved gradient.
   *
   * @param results the value of the attribute {@code RESULTS}
   */
  private record Saved(String function, List<Long> results, List<Capture> captures) {}

  private record Use(FunctionDef.Builder function, NodeDef.Builder node, Saved gradient) {}

  private GradientImport() {}

  /**
   * Returns the graph with its gradients attached. One that cannot be attached fails only when it
   * is used.
   */
  static MetaGraphDef attach(MetaGraphDef stored) {
    if (stored.getGraphDef().getLibrary().getRegisteredGradientsCount() == 0) {
      return stored;
    }
    Map<String, Saved> gradients = gradients(stored);
    MetaGraphDef.Builder graph = stored.toBuilder();
    var routes = new CaptureRoutes(graph);
    List<Use> uses = new ArrayList<>();
    Map<Saved, Set<String>> users = new LinkedHashMap<>();
    for (var function : graph.getGraphDefBuilder().getLibraryBuilder().getFunctionBuilderList()) {
      // Most nodes stay as they are, and a builder for each would cost as much as parsing them.
      for (int i = 0; i < function.getNodeDefCount(); i++) {
        NodeDefOrBuilder node = function.getNodeDefOrBuilder(i);
        Saved gradient =
            node.containsAttr(OP_TYPE)
                ? gradients.get(node.getAttrOrThrow(OP_TYPE).getS().toStringUtf8())
                : null;
        if (gradient != null
            && routes.callees(node).isEmpty()
            && (gradient.captures.isEmpty() || node.getOp().equals("IdentityN"))) {
          uses.add(new Use(function, function.getNodeDefBuilder(i), gradient));
          users
              .computeIfAbsent(gradient, _ -> new HashSet<>())
              .add(function.getSignature().getName());
        }
      }
    }
    users.forEach((gradient, functions) -> routes.request(functions, gradient.captures));
    routes.build(gradients.values().stream().map(Saved::function).toList());
    for (Use use : uses) {
      if (routes.addInputs(use.function, use.node, use.gradient.captures)) {
        var function = NameAttrList.newBuilder().setName(use.gradient.function);
        var results = AttrValue.ListValue.newBuilder().addAllI(use.gradient.results);
        use.node
            .putAttr(FUNCTION, AttrValue.newBuilder().setFunc(function).build())
            .putAttr(RESULTS, AttrValue.newBuilder().setList(results).build());
      }
    }
    return graph.build();
  }

  /** Returns the gradients by the name that their nodes give as {@code OP_TYPE}. */
  private static Map<String, Saved> gradients(MetaGraphDef stored) {
    var library = stored.getGraphDef().getLibrary();
    Map<String, OpDef> signatures = new HashMap<>();
    library
        .getFunctionList()
        .forEach(
            function -> signatures.put(function.getSignature().getName(), function.getSignature()));
    Map<String, Saved> gradients = new HashMap<>();
    for (var registered : library.getRegisteredGradientsList()) {
      String name = registered.getGradientFunc();
      SavedConcreteFunction described =
          stored.getObjectGraphDef().getConcreteFunctionsMap().get(name);
      if (described == null || !signatures.containsKey(name)) {
        continue;
      }
      List<OpDef.ArgDef> arguments = Objects.requireNonNull(signatures.get(name)).getInputArgList();
      List<Long> results = resultCounts(described.getOutputSignature());
      if (results.size() + described.getBoundInputsCount() == arguments.size()) {
        List<Capture> captures = new ArrayList<>();
        for (int object : described.getBoundInputsList()) {
          captures.add(
              new Capture(object, arguments.get(results.size() + captures.size()).getTypeValue()));
        }
        gradients.put(registered.getRegisteredOpType(), new Saved(name, results, captures));
      }
    }
    return gradients;
  }

  private static List<Long> resultCounts(StructuredValue returned) {
    List<StructuredValue> items =
        switch (returned.getKindCase()) {
          case LIST_VALUE -> returned.getListValue().getValuesList();
          case TUPLE_VALUE -> returned.getTupleValue().getValuesList();
          default -> List.of(returned);
        };
    return items.stream()
        .map(item ->
            item.hasTypeSpecValue()
                ? item.getTypeSpecValue().getNumFlatComponents()
                : item.hasNoneValue() ? 0L : 1L)
        .toList();
  }
}
