package dev.millrace.cluster.partition;

import dev.millrace.compiler.Schedule;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.Computation;
import dev.millrace.graph.Dataflow;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.graph.StandardOps;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Copies placed nodes into a graph for each device, with a send and a receive for each edge
 * between.
 */
final class EdgeCutter {
  private static final HostTensor SIGNAL = HostTensor.zeros(DType.FLOAT32, Shape.of(0));

  private static final class Draft {
    final String device;
    final Dataflow graph = new Dataflow();
    final List<Output> arguments = new ArrayList<>();
    final List<Integer> argumentIndices = new ArrayList<>();
    final List<Output> results = new ArrayList<>();
    final List<Integer> resultIndices = new ArrayList<>();
    final List<Node> effects = new ArrayList<>();

    /** What stands here for an output, or for the control edges of a node, of another device. */
    final Map<Object, Output> received = new HashMap<>();

    Draft(String device) {
      this.device = device;
    }

    Node add(String op, Attributes attrs, Output... inputs) {
      return graph.addOp(
          graph.uniqueName(op.replace("_", "")),
          StandardOps.get(op),
          attrs,
          List.of(inputs),
          device);
    }

    Part finish() {
      var body = Computation.of(graph, arguments, results, effects);
      body.prune();
      return new Part(device, body, argumentIndices, resultIndices);
    }
  }

  private final DeviceSet devices;
  private final String edgePrefix;
  private final Computation whole;
  private final Map<Node, String> placed;
  private final Map<String, Draft> drafts = new HashMap<>();
  private final Map<Node, Node> copies = new HashMap<>();
  private int edges;

  EdgeCutter(DeviceSet devices, String edgePrefix, Computation whole, Map<Node, String> placed) {
    this.devices = devices;
    this.edgePrefix = edgePrefix;
    this.whole = whole;
    this.placed = placed;
  }

  SortedMap<String, Part> cut(Partitioner.ResultRule rule) {
    checkLoops();
    for (int i = 0; i < whole.arguments().size(); i++) {
      Output argument = whole.arguments().get(i);
      Draft draft = draftOf(argument.node());
      draft.arguments.add(
          Computation.addArgument(
              draft.graph, "argument_" + i, argument.dtype(), draft.arguments.size()));
      draft.argumentIndices.add(i);
      copies.put(argument.node(), draft.arguments.getLast().node());
    }
    List<Node> nodes =
        whole.sorted().stream()
            .filter(node -> !node.is("_Arg") && !node.equals(whole.sink()))
            .toList();
    for (Node node : nodes) {
      Draft draft = draftOf(node);
      copies.put(
          node, draft.graph.addCopy(node, draft.graph.uniqueName(node.name()), draft.device));
    }
    for (Node node : nodes) {
      node.inputs().forEach(input -> copyOf(node).addInput(valueOn(draftOf(node), input)));
      node.controls().forEach(control -> copyOf(node).addControl(signalOn(draftOf(node), control)));
    }
    whole.sink().controls().forEach(effect -> draftOf(effect).effects.add(copyOf(effect)));
    for (int i = 0; i < whole.results().size(); i++) {
      Output result = whole.results().get(i);
      Draft draft =
          drafts.computeIfAbsent(
              rule.deviceOf(i, result.dtype(), draftOf(result.node()).device), Draft::new);
      draft.results.add(valueOn(draft, result));
      draft.resultIndices.add(i);
    }
    SortedMap<String, Part> parts = new TreeMap<>();
    drafts.forEach((device, draft) -> parts.put(device, draft.finish()));
    return parts;
  }

  private void checkLoops() {
    for (Schedule.Item item : Schedule.of(whole).items()) {
      if (item instanceof Schedule.Loop
          && item.nodes().stream()
              .flatMap(node ->
                  node.predecessors().stream()
                      .filter(before -> !draftOf(before).equals(draftOf(node))))
              .findAny()
              .isPresent()) {
        throw StatusCode.UNIMPLEMENTED.error(
            "The loop of Enter and Exit nodes around %s spans devices. Only a While op can be split.",
            item.nodes().getFirst());
      }
    }
  }

  private Draft draftOf(Node node) {
    return drafts.computeIfAbsent(Objects.requireNonNull(placed.get(node)), Draft::new);
  }

  private Node copyOf(Node node) {
    return Objects.requireNonNull(copies.get(node));
  }

  private Output valueOn(Draft to, Output value) {
    Node producer = value.node();
    Output copy = copyOf(producer).output(value.index());
    if (draftOf(producer).equals(to)) {
      return copy;
    }
    return to.received.computeIfAbsent(
        value,
        _ ->
            value.constant() != null && producer.controls().isEmpty()
                ? to.add("Const", producer.attrs()).output(0)
                : transfer(draftOf(producer), to, copy));
  }

  /** A control edge crosses as an empty tensor, which is dead if the edge is. */
  private Node signalOn(Draft to, Node control) {
    Draft from = draftOf(control);
    if (from.equals(to)) {
      return copyOf(control);
    }
    return to.received
        .computeIfAbsent(
            control,
            _ -> {
              Node signal =
                  from.add("Const", Attributes.of("value", SIGNAL).with("dtype", SIGNAL.dtype()));
              signal.addControl(copyOf(control));
              return to.add("Identity", Attributes.NONE, transfer(from, to, signal.output(0)))
                  .output(0);
            })
        .node();
  }

  private Output transfer(Draft from, Draft to, Output value) {
    var key =
        Attributes.of("tensor_name", edgePrefix + edges++)
            .with("send_device", from.device)
            .with("send_device_incarnation", devices.incarnation(from.device))
            .with("recv_device", to.device);
    from.effects.add(from.add("_Send", key, value));
    Node receive = to.add("_Recv", key.with("tensor_type", value.dtype()));
    // Whatever is sent is taken, so that no value is left for the next iteration to find.
    to.effects.add(receive);
    return receive.output(0);
  }
}
