package dev.millrace.compiler;

import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.Function;

/**
 * Reorders a schedule so that an accelerator's nodes form few long runs. The host and the
 * accelerator take turns, and in its turn each runs all that it can, in the schedule's order.
 */
public final class Phases {
  /** The ops whose output is their first input, in a shape that no element of it decides. */
  private static final Set<String> ALIASES =
      Set.of(
          "EnsureShape",
          "ExpandDims",
          "Identity",
          "PreventGradient",
          "Reshape",
          "Snapshot",
          "Squeeze",
          "StopGradient");

  /** Where a node runs. */
  public enum Side {
    HOST,
    DEVICE,
    /** On the accelerator if one of its inputs is computed there. */
    FOLLOWS_INPUTS
  }

  /** One turn, whose nodes may include some that do no work. */
  public record Phase(boolean isOnDevice, List<Node> nodes) {}

  private final List<Node> nodes;
  private final boolean[] isOnDevice;
  private final int[] waitingFor;
  private final List<List<Integer>> successors = new ArrayList<>();
  private final Queue<Integer> readyOnHost = new PriorityQueue<>();
  private final Queue<Integer> readyOnDevice = new PriorityQueue<>();

  private Phases(List<Node> nodes, Function<Node, Side> sides) {
    this.nodes = nodes;
    this.isOnDevice = new boolean[nodes.size()];
    this.waitingFor = new int[nodes.size()];
    Map<Node, Integer> positions = new HashMap<>();
    Set<Node> resident = new HashSet<>();
    var dependencies = new Dependencies();
    for (Node node : nodes) {
      int position = positions.size();
      Side side = sides.apply(node);
      boolean hasResidentInput = readsAny(node, resident);
      isOnDevice[position] = side == Side.DEVICE || (side != Side.HOST && hasResidentInput);
      if (isOnDevice[position] || (hasResidentInput && isAlias(node))) {
        resident.add(node);
      }
      for (Node before : dependencies.next(node)) {
        Integer earlier = positions.get(before);
        if (earlier != null) {
          successors.get(earlier).add(position);
          waitingFor[position]++;
        }
      }
      positions.put(node, position);
      successors.add(new ArrayList<>());
    }
  }

  /**
   * Returns the turns.
   *
   * @param nodes in the order in which they would run, without dataflow loops or branches. Any
   *     other node that they depend on has run.
   */
  public static List<Phase> of(List<Node> nodes, Function<Node, Side> sides) {
    return new Phases(nodes, sides).schedule();
  }

  private List<Phase> schedule() {
    for (int i = 0; i < waitingFor.length; i++) {
      if (waitingFor[i] == 0) {
        (isOnDevice[i] ? readyOnDevice : readyOnHost).add(i);
      }
    }
    List<Phase> phases = new ArrayList<>();
    while (!readyOnHost.isEmpty() || !readyOnDevice.isEmpty()) {
      phases.add(new Phase(false, drain(readyOnHost)));
      phases.add(new Phase(true, drain(readyOnDevice)));
    }
    return phases;
  }

  /** Returns the nodes of one side that are ready, and those that become so. */
  private List<Node> drain(Queue<Integer> ready) {
    List<Node> turn = new ArrayList<>();
    Set<Node> done = new HashSet<>();
    while (!ready.isEmpty()) {
      int position = ready.remove();
      turn.add(nodes.get(position));
      done.add(nodes.get(position));
      for (int next : successors.get(position)) {
        if (--waitingFor[next] == 0) {
          Node node = nodes.get(next);
          boolean joinsTurn = node.is("NoOp") || (isAlias(node) && readsAny(node, done));
          (isOnDevice[next] ? readyOnDevice : joinsTurn ? ready : readyOnHost).add(next);
        }
      }
    }
    return turn;
  }

  private static boolean readsAny(Node node, Set<Node> producers) {
    return node.inputs().stream().map(Output::node).anyMatch(producers::contains);
  }

  private static boolean isAlias(Node node) {
    return ALIASES.contains(node.op())
        && node.inputs().stream().skip(1).allMatch(input -> input.constant() != null);
  }
}
