package dev.millrace.runtime;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.compiler.Phases;
import dev.millrace.compiler.Schedule;
import dev.millrace.graph.Computation;
import dev.millrace.graph.FlowOp;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives each tensor of a schedule a slot, prepares the steps, and finds the last use of each value.
 */
final class PlanBuilder {
  private final Scope scope;
  private final Computation computation;
  private final boolean hasDeadValues;
  private final Set<Output> results;

  /** The slot of each output, and of the control edges out of each node. */
  private final Map<Object, Integer> slots = new HashMap<>();

  private final List<@Nullable HostTensor> initial = new ArrayList<>();

  /** For each slot, where it is released: after the last reader seen so far. */
  private final Map<Integer, Slots> lastUse = new HashMap<>();

  private PlanBuilder(Scope scope, Computation computation) {
    this.scope = scope;
    this.computation = computation;
    this.hasDeadValues = FlowOp.isAmong(computation.graph().nodes());
    this.results = new HashSet<>(computation.results());
  }

  static Plan build(Scope scope, Computation computation) {
    return new PlanBuilder(scope, computation).build();
  }

  private Plan build() {
    Instruction body = block(Schedule.of(computation), new Slots(), null);
    int[] resultSlots = computation.results().stream().mapToInt(this::slot).toArray();
    int[] argumentSlots =
        computation.arguments().stream()
            .mapToInt(argument -> argument.isUsed() ? slot(argument) : -1)
            .toArray();
    Arrays.stream(resultSlots).forEach(lastUse::remove);
    lastUse.forEach((slot, point) -> {
      if (initial.get(slot) == null) {
        point.add(slot);
      }
    });
    List<String> names = computation.results().stream().map(Output::toString).toList();
    return new Plan(body, initial.toArray(HostTensor[]::new), argumentSlots, resultSlots, names);
  }

  /**
   * Builds one level of a schedule.
   *
   * @param afterLoop where the enclosing loop releases its invariants
   * @param carried collects that loop's slots for the next iteration; null outside any loop
   */
  private Instruction block(
      Schedule schedule, Slots afterLoop, @Nullable Map<Integer, Integer> carried) {
    List<Schedule.Item> items =
        schedule.items().stream()
            .filter(item -> !(item instanceof Schedule.Single(Node node) && isGiven(node)))
            .toList();
    List<Schedule.Item> waiting = items.stream().filter(this::mayWait).limit(2).toList();
    if (waiting.size() == 1) {
      items = postpone(waiting.getFirst(), items);
    }
    if (waiting.size() <= 1 && !hasDeadValues && scope.engine().hasAccelerators()) {
      int delayed = waiting.isEmpty() ? items.size() : items.indexOf(waiting.getFirst());
      return new Instruction.Sequence(
          List.of(
              inPhases(items.subList(0, delayed)), inPhases(items.subList(delayed, items.size()))));
    }
    Slots afterBlock = waiting.size() > 1 ? new Slots() : null;
    List<Instruction> instructions = new ArrayList<>();
    for (Schedule.Item item : items) {
      switch (item) {
        case Schedule.Loop(Schedule body) -> instructions.add(loop(body));
        case Schedule.Single(Node node) -> {
          if (!node.is("NoOp") || hasDeadValues || afterBlock != null) {
            instructions.add(wire(prepare(node), node, afterBlock, afterLoop, carried));
          }
        }
      }
    }
    return afterBlock == null
        ? new Instruction.Sequence(instructions)
        : concurrent(items, instructions, afterBlock);
  }

  /** Builds single nodes, of which an accelerator may take some, in an order that suits it. */
  private Instruction inPhases(List<Schedule.Item> items) {
    List<Node> nodes = items.stream().map(item -> item.nodes().getFirst()).toList();
    Map<Node, Step> steps = new LinkedHashMap<>();
    nodes.forEach(node -> steps.put(node, prepare(node)));
    AttachedDevice device =
        steps.values().stream()
            .map(Step::placement)
            .filter(Objects::nonNull)
            .map(placement -> placement.device)
            .findFirst()
            .orElse(null);
    if (device == null) {
      return new Instruction.Sequence(wire(nodes, steps));
    }
    boolean captures = device.captures() && !scope.engine().options().audits();
    List<Instruction> instructions = new ArrayList<>();
    for (Phases.Phase phase :
        Phases.of(nodes, node -> side(Objects.requireNonNull(steps.get(node)), device))) {
      List<Step> wired = wire(phase.nodes(), steps);
      if (phase.isOnDevice() && captures) {
        instructions.add(DeviceRun.of(device, wired));
      } else {
        instructions.addAll(wired);
      }
    }
    return new Instruction.Sequence(instructions);
  }

  /** The steps of any other accelerator go with those of the host. */
  private static Phases.Side side(Step step, AttachedDevice device) {
    Placement placement = step.placement();
    if (placement == null || !placement.device.equals(device)) {
      return Phases.Side.HOST;
    }
    return placement.kernel.followsInputs() ? Phases.Side.FOLLOWS_INPUTS : Phases.Side.DEVICE;
  }

  /**
   * Moves an item behind all that does not need it, so that its wait delays no effect or failure.
   */
  private static List<Schedule.Item> postpone(Schedule.Item waiting, List<Schedule.Item> items) {
    Set<Node> delayed = new HashSet<>();
    List<Schedule.Item> before = new ArrayList<>();
    List<Schedule.Item> after = new ArrayList<>();
    for (Schedule.Item item : items) {
      List<Node> nodes = item.nodes();
      if (item.equals(waiting)
          || nodes.stream()
              .flatMap(node -> node.predecessors().stream())
              .anyMatch(delayed::contains)) {
        delayed.addAll(nodes);
        after.add(item);
      } else {
        before.add(item);
      }
    }
    before.addAll(after);
    return before;
  }

  /** Tells whether a node needs no step: its value, if it has one, is there from the start. */
  private boolean isGiven(Node node) {
    return node.is("_Arg")
        || node.equals(computation.sink())
        || (node.is("Const") && node.controls().isEmpty());
  }

  private boolean mayWait(Schedule.Item item) {
    List<Node> nodes = item.nodes();
    return Stream.concat(nodes.stream(), scope.library().nodesCalledBy(nodes).stream())
        .anyMatch(node -> scope.engine().kernels().mayWait(node.op()));
  }

  private Instruction loop(Schedule body) {
    var invariants = new Slots();
    Map<Integer, Integer> carried = new LinkedHashMap<>();
    Instruction block = block(body, invariants, carried);
    return new Instruction.Loop(
        frameName(body), block, toArray(carried.keySet()), toArray(carried.values()), invariants);
  }

  private static String frameName(Schedule body) {
    return body.items().stream()
        .filter(Schedule.Single.class::isInstance)
        .flatMap(item -> item.nodes().getFirst().predecessors().stream())
        .filter(node -> FlowOp.of(node) == FlowOp.ENTER)
        .map(enter -> enter.attrs().getString("frame_name"))
        .findFirst()
        .orElse("");
  }

  private Instruction concurrent(
      List<Schedule.Item> items, List<Instruction> instructions, Slots afterBlock) {
    Map<Node, Integer> positions = new HashMap<>();
    List<ConcurrentBlock.Task> tasks = new ArrayList<>();
    for (Schedule.Item item : items) {
      Set<Integer> after = new HashSet<>();
      for (Node node : item.nodes()) {
        node.predecessors().stream()
            .filter(positions::containsKey)
            .forEach(before -> after.add(positions.get(before)));
      }
      item.nodes().forEach(node -> positions.put(node, tasks.size()));
      tasks.add(new ConcurrentBlock.Task(instructions.get(tasks.size()), mayWait(item), after));
    }
    return new ConcurrentBlock(tasks, afterBlock);
  }

  private Step prepare(Node node) {
    return new Step(
        scope,
        node,
        new Step.Wiring(new int[node.inputs().size()], new int[node.outputs().size()]));
  }

  /** Wires the steps of nodes that are outside any loop, and run in this order. */
  private List<Step> wire(List<Node> nodes, Map<Node, Step> steps) {
    List<Step> wired = new ArrayList<>();
    for (Node node : nodes) {
      if (!node.is("NoOp")) {
        wired.add(wire(Objects.requireNonNull(steps.get(node)), node, null, new Slots(), null));
      }
    }
    return wired;
  }

  /** Gives a step its slots. Steps must be wired in the order in which they run. */
  private Step wire(
      Step step,
      Node node,
      @Nullable Slots afterBlock,
      Slots afterLoop,
      @Nullable Map<Integer, Integer> carried) {
    Step.Wiring wiring = step.wiring;
    Slots here = afterBlock != null ? afterBlock : wiring.releases;
    Arrays.setAll(wiring.inputs, i -> read(node.input(i), node.input(i).node(), here, afterLoop));
    for (Output output : node.outputs()) {
      wiring.outputs[output.index()] = write(output, node, here, carried);
      wiring.isNeeded[output.index()] = output.isUsed();
      wiring.isResult[output.index()] = results.contains(output);
    }
    if (hasDeadValues) {
      wiring.mayBeDead = true;
      wiring.controls =
          node.controls().stream()
              .filter(control -> !isGiven(control))
              .mapToInt(control -> read(control, control, here, afterLoop))
              .toArray();
      wiring.token = node.hasControlled() ? write(node, node, here, carried) : -1;
    }
    return step;
  }

  private int read(Object edge, Node producer, Slots here, Slots afterLoop) {
    boolean isInvariant =
        FlowOp.of(producer) == FlowOp.ENTER && producer.attrs().getBoolean("is_constant");
    int slot = slot(edge);
    lastUse.put(slot, isInvariant ? afterLoop : here);
    return slot;
  }

  private int write(
      Object edge, Node producer, Slots here, @Nullable Map<Integer, Integer> carried) {
    if (FlowOp.of(producer) != FlowOp.NEXT_ITERATION) {
      lastUse.put(slot(edge), here);
      return slot(edge);
    }
    if (carried == null) {
      throw invalid("%s is not inside a loop.", producer);
    }
    int next = newSlot(null);
    carried.put(next, slot(edge));
    return next;
  }

  private int slot(Object edge) {
    return slots.computeIfAbsent(
        edge,
        _ ->
            newSlot(
                edge instanceof Output output && isGiven(output.node())
                    ? output.constant()
                    : null));
  }

  private int newSlot(@Nullable HostTensor value) {
    initial.add(value);
    return initial.size() - 1;
  }

  private static int[] toArray(Collection<Integer> values) {
    return values.stream().mapToInt(Integer::intValue).toArray();
  }
}
