package dev.millrace.conformance;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.Graph;
import dev.millrace.GraphNode;
import dev.millrace.Tensor;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What one recorded case asks for. Tensors that are keys or in lists belong to the graph.
 *
 * @param setup the nodes to run first, one run each
 * @param upstream in a gradient case, the weight of each target; otherwise empty
 * @param sources in a gradient case, the tensors whose gradients take the place of the fetches
 */
record Case(
    Graph graph,
    Map<Tensor, Tensor> feeds,
    List<GraphNode> setup,
    List<Tensor> fetches,
    Map<Tensor, Tensor> upstream,
    List<Tensor> sources) {
  static Case parse(JsonNode json) {
    Graph graph = Graph.fromGraphDef(TensorJson.bytes(json.required("graph")));
    JsonNode gradient = json.path("gradient");
    return new Case(
        graph,
        values(graph, json.required("feeds")),
        json.path("setup")
            .valueStream()
            .map(name -> graph.node(name.asText().replaceFirst(":\\d+$", "")))
            .toList(),
        tensors(graph, json.required("fetches")),
        values(graph, gradient.path("upstream")),
        tensors(graph, gradient.path("wrt")));
  }

  private static List<Tensor> tensors(Graph graph, JsonNode names) {
    return names.valueStream().map(name -> graph.tensor(name.asText())).toList();
  }

  private static Map<Tensor, Tensor> values(Graph graph, JsonNode byName) {
    Map<Tensor, Tensor> values = new LinkedHashMap<>();
    byName.forEachEntry((name, value) -> values.put(graph.tensor(name), TensorJson.decode(value)));
    return values;
  }

  boolean asksForGradients() {
    return !sources.isEmpty();
  }
}
