package dev.millrace.compiler;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.FlowOp;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.graph.Traversal;
import dev.millrace.host.Limits;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Recovers the nesting of dataflow loops. Frames are found by what is connected rather than by
 * name, since importing a graph twice gives two loops one name.
 */
final class LoopFrames {

  /** A set of nodes known to be in one frame, in a union-find forest. */
  private static final class Frame {
    Frame representative = this;
    @Nullable Frame parent;
    final List<Node> nodes = new ArrayList<>();
    final Set<Frame> children = new LinkedHashSet<>();

    private @Nullable String name;

    void enterBy(Node enter) {
      String given = enter.attrs().getString("frame_name");
      require(
          name == null || name.equals(given),
          "%s enters frame '%s', but its consumers are in '%s'.",
          enter,
          given,
          name);
      name = given;
    }

    Frame find() {
      Frame frame = this;
      while (!frame.representative.equals(frame)) {
        frame.representative = frame.representative.representative;
        frame = frame.representative;
      }
      return frame;
    }
  }

  private final Frame root = new Frame();

  LoopFrames(List<Node> sorted, Node sink) {
    Map<Node, Frame> inputsIn = new HashMap<>();
    Map<Node, Frame> outputsIn = new HashMap<>();
    for (Node node : sorted) {
      Frame in = node.predecessors().isEmpty() || node.equals(sink) ? root : new Frame();
      Frame out = in;
      if (FlowOp.of(node) == FlowOp.ENTER) {
        out = new Frame();
        out.parent = in;
      } else if (FlowOp.of(node) == FlowOp.EXIT) {
        out = new Frame();
        in.parent = out;
      }
      inputsIn.put(node, in);
      outputsIn.put(node, out);
    }
    for (Node node : sorted) {
      // A node that must run, such as a send, may be inside a loop.
      List<Node> before =
          node.equals(sink)
              ? node.inputs().stream().map(Output::node).toList()
              : node.predecessors();
      for (Node predecessor : before) {
        unite(
            Objects.requireNonNull(outputsIn.get(predecessor)),
            Objects.requireNonNull(inputsIn.get(node)));
      }
    }
    require(
        root.find().parent == null,
        "A tensor crosses the border of a loop without an Enter or Exit node; one inside a loop cannot be fed or fetched.");
    for (Node node : sorted) {
      Frame frame = Objects.requireNonNull(inputsIn.get(node)).find();
      frame.nodes.add(node);
      link(frame, node);
      if (FlowOp.of(node) == FlowOp.ENTER) {
        Objects.requireNonNull(outputsIn.get(node)).find().enterBy(node);
      }
    }
  }

  /** Joins two frames, and so their parents too. */
  private static void unite(Frame first, Frame second) {
    Frame a = first;
    Frame b = second;
    while (a != null && b != null && !a.find().equals(b.find())) {
      Frame kept = a.find();
      Frame merged = b.find();
      merged.representative = kept;
      a = kept.parent;
      b = merged.parent;
      kept.parent = a == null ? b : a;
    }
  }

  private void link(Frame start, Node node) {
    Frame frame = start;
    for (int depth = 0; !frame.equals(root.find()); depth++) {
      Frame parent = frame.parent;
      if (parent == null || depth == Limits.LOOP_NESTING) {
        throw invalid(
            "%s is in a loop that is malformed, or nested more than %d deep.",
            node, Limits.LOOP_NESTING);
      }
      parent.find().children.add(frame);
      frame = parent.find();
    }
  }

  Schedule schedule() {
    return schedule(root.find());
  }

  private static Schedule schedule(Frame frame) {
    List<Schedule.Item> items = new ArrayList<>();
    frame.nodes.forEach(node -> items.add(new Schedule.Single(node)));
    frame.children.forEach(child -> items.add(new Schedule.Loop(schedule(child))));
    Map<Node, Integer> owners = new HashMap<>();
    for (int i = 0; i < items.size(); i++) {
      for (Node node : items.get(i).nodes()) {
        owners.put(node, i);
      }
    }
    int[] orders = items.stream().mapToInt(item -> item.nodes().getFirst().order()).toArray();
    List<Integer> sorted =
        Traversal.sorted(
            IntStream.range(0, items.size()).boxed().toList(),
            index ->
                items.get(index).nodes().stream()
                    .flatMap(node -> node.predecessors().stream())
                    .filter(before -> FlowOp.of(before) != FlowOp.NEXT_ITERATION)
                    .map(before -> owners.getOrDefault(before, index))
                    .filter(owner -> !owner.equals(index))
                    .toList(),
            Comparator.comparingInt(index -> orders[index]));
    return new Schedule(sorted.stream().map(items::get).toList());
  }
}
