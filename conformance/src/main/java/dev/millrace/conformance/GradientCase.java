package dev.millrace.conformance;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.Graph;
import dev.millrace.Tensor;
import dev.millrace.autodiff.GradientTape;
import dev.millrace.autodiff.Gradients;
import dev.millrace.autodiff.GraphGradients;
import dev.millrace.graph.Computation;
import dev.millrace.graph.Dataflow;
import dev.millrace.graph.GraphCopy;
import dev.millrace.graph.GraphImport;
import dev.millrace.graph.Output;
import dev.millrace.graph.Traversal;
import dev.millrace.host.HostTensor;
import dev.millrace.internal.Bridge;
import dev.millrace.internal.GraphBuilder;
import dev.millrace.internal.Replay;
import dev.millrace.proto.GraphDef;
import dev.millrace.runtime.NodeStates;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Answers a case that asks for gradients: by nodes added to its graph, or eagerly by a tape. */
final class GradientCase {
  private GradientCase() {}

  static HostTensor[] run(JsonNode request, boolean eager) throws IOException {
    var graph = new Graph();
    GraphBuilder builder = Bridge.builder(graph);
    Dataflow imported =
        GraphImport.strict(
            GraphDef.parseFrom(TensorJson.bytes(request.required("graph"))), builder.library());
    new GraphCopy(builder.graph()).addAll(List.copyOf(imported.nodes()), "");
    Traversal.sorted(builder.graph().nodes()).forEach(builder.inference()::infer);
    JsonNode upstream = request.required("gradient").required("upstream");
    List<String> targets = upstream.propertyStream().map(Map.Entry::getKey).toList();
    List<Tensor> weights =
        upstream.valueStream().map(json -> Bridge.tensor(TensorJson.decode(json))).toList();
    List<String> sources =
        request.required("gradient").required("wrt").valueStream().map(JsonNode::asText).toList();
    List<String> fed = request.required("feeds").propertyStream().map(Map.Entry::getKey).toList();
    List<Output> feeds = fed.stream().map(builder.graph()::output).toList();
    HostTensor[] values =
        request.required("feeds").valueStream().map(TensorJson::decode).toArray(HostTensor[]::new);
    if (eager) {
      List<Tensor> arguments = Arrays.stream(values).map(Bridge::tensor).toList();
      Computation forward =
          Computation.extract(
              feeds, targets.stream().map(builder.graph()::output).toList(), List.of());
      var tape = new GradientTape();
      List<Tensor> results =
          tape.record(() -> new Replay(builder.library()).run(forward, arguments));
      List<Tensor> wanted = sources.stream().map(name -> arguments.get(fed.indexOf(name))).toList();
      return wanted.stream()
          .map(tape.gradients(results, weights, wanted)::getOrZeros)
          .map(Bridge::host)
          .toArray(HostTensor[]::new);
    }
    Tensor[] wanted = sources.stream().map(graph::tensor).toArray(Tensor[]::new);
    Gradients gradients =
        GraphGradients.of(graph, targets.stream().map(graph::tensor).toArray(Tensor[]::new))
            .startingFrom(weights.toArray(Tensor[]::new))
            .add(wanted);
    List<Output> fetches =
        graph.build(
            () -> Arrays.stream(wanted).map(gradients::getOrZeros).map(builder::output).toList());
    return builder
        .context()
        .engine()
        .program(
            Computation.extract(feeds, fetches, List.of()), builder.library(), new NodeStates())
        .run(values);
  }
}
