package dev.millrace.compiler.batching;

import dev.millrace.compiler.analysis.Inference;
import dev.millrace.compiler.batching.Layout.Mark;
import dev.millrace.graph.Computation;
import dev.millrace.graph.FlowOp;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the layout of each tensor of one graph, from those of its arguments. */
final class Walk {
  private static final Set<String> COPIES =
      Set.of(
          "Enter",
          "Exit",
          "Identity",
          "IdentityN",
          "NextIteration",
          "PreventGradient",
          "RefEnter",
          "RefIdentity",
          "Snapshot",
          "StopGradient");

  private static final Set<String> SCALAR_TABLES =
      Set.of("HashTable", "HashTableV2", "MutableHashTable", "MutableHashTableV2");

  private final Analysis analysis;
  private final Computation body;

  /** A tensor that is missing here is never computed, as in a branch that is not taken. */
  private final Map<Output, Layout> layouts = new HashMap<>();

  private final Set<Node> dead = new HashSet<>();
  private final Map<Node, Fact> merged = new HashMap<>();
  private @Nullable Set<Output> asserted;
  private Object visit = new Object();

  Walk(Analysis analysis, Computation body) {
    this.analysis = analysis;
    this.body = body;
  }

  /** Returns what is known of the results. */
  List<Fact> run(List<Fact> arguments) {
    List<Node> nodes = body.sorted();
    int arrayChanges;
    do {
      arrayChanges = analysis.arrays().changes();
      layouts.clear();
      dead.clear();
      visit = new Object();
      for (int i = 0; i < arguments.size(); i++) {
        set(body.arguments().get(i), arguments.get(i));
      }
      for (Node node : nodes) {
        if (!node.is("_Arg") && !node.equals(body.sink())) {
          visit(node);
        }
      }
    } while (widenLoops() || analysis.arrays().changes() != arrayChanges);
    return facts(body.sink());
  }

  private void visit(Node node) {
    analysis.count(node);
    try {
      if (FlowOp.of(node) == FlowOp.MERGE) {
        merge(node);
      } else if (isDead(node)) {
        dead.add(node);
      } else if (node.problem() != null) {
        throw new Refusal(node, "cannot run");
      } else if (COPIES.contains(node.op())
          || (node.is("PlaceholderWithDefault") && layout(node.input(0)).isSame())) {
        setAll(node, facts(node));
      } else if (FlowOp.of(node) == FlowOp.SWITCH) {
        choose(node);
      } else {
        compute(node);
      }
    } catch (MillraceException e) {
      throw new Refusal(node, "fails for a single row (" + e.getMessage() + ")");
    }
  }

  /** A trigger runs even after nodes that do not. */
  private boolean isDead(Node node) {
    return FlowOp.of(node) != FlowOp.TRIGGER
        && (!layouts.keySet().containsAll(node.inputs())
            || node.controls().stream().anyMatch(dead::contains));
  }

  private void compute(Node node) {
    List<Layout> inputs = node.inputs().stream().map(this::layout).toList();
    boolean isSame = inputs.stream().allMatch(Layout::isSame);
    boolean isOwn = !isSame && inputs.stream().allMatch(in -> in.isSame() || in == Mark.OWN);
    if (!isOwn && Calls.follows(node, analysis.library(), isSame)) {
      setAll(node, new Calls(analysis, node, facts(node)).results());
      return;
    }
    analysis.requireNoEffect(node);
    var step = new Step(node, inputs, analysis.target(), visit);
    if ((isSame || isOwn) && !node.is("TensorArrayV3")) {
      analysis.inference().inferQuietly(node);
      analysis.describeVariable(node);
      step.set(
          isOwn ? Mark.OWN : SCALAR_TABLES.contains(node.op()) ? Mark.SCALAR_TABLE : Mark.SAME);
      if (isSame && (node.is("TensorListReserve") || node.is("EmptyTensorList"))) {
        ListRules.reserve(step);
      } else if (isOwn) {
        RowLoops.refineCut(step);
      }
    } else {
      analysis.inference().infer(node);
      if (!analysis.arrays().apply(step)) {
        Rules.apply(step);
      }
    }
    node.outputs().forEach(output -> layouts.put(output, step.output(output.index())));
  }

  private void choose(Node node) {
    if (CheckRules.holdsForAll(layout(node.input(1))) && isAsserted(node.input(1))) {
      set(node.output(1), fact(node.input(0)));
      return;
    }
    Calls.requireSameChoice(node, layout(node.input(1)));
    HostTensor known = Inference.knownValue(node.input(1));
    boolean isCertain = known != null && known.dtype() == DType.BOOL && known.size() == 1;
    for (Output output : node.outputs()) {
      if (known == null || !isCertain || known.asBoolean() == (output.index() == 1)) {
        set(output, fact(node.input(0)));
      }
    }
  }

  /**
   * Tells whether the call fails unless a predicate holds, as under TensorFlow 1's {@code Assert}.
   */
  private boolean isAsserted(Output predicate) {
    if (asserted == null) {
      asserted = CheckRules.assertedPredicates(body.graph().nodes());
    }
    return asserted.contains(Calls.source(predicate));
  }

  private void merge(Node node) {
    Fact joined = joinInputs(node);
    if (joined == null) {
      dead.add(node);
      return;
    }
    merged.put(node, joined);
    set(node.output(0), joined);
    set(node.output(1), new Fact(Mark.SAME, Shape.scalar(), Shape.unknown(), null));
  }

  private @Nullable Fact joinInputs(Node merge) {
    Fact joined = merged.get(merge);
    for (Output input : merge.inputs()) {
      if (layouts.containsKey(input)) {
        joined = joined == null ? fact(input) : joined.join(merge, fact(input));
      }
    }
    return joined;
  }

  /** Takes in what each loop's next iteration brings, and tells whether that was news. */
  private boolean widenLoops() {
    boolean changed = false;
    for (Map.Entry<Node, Fact> entry : merged.entrySet()) {
      Fact joined = joinInputs(entry.getKey());
      if (joined != null && !joined.saysAsMuchAs(entry.getValue())) {
        entry.setValue(joined);
        changed = true;
      }
    }
    return changed;
  }

  private Layout layout(Output tensor) {
    Layout layout = layouts.get(tensor);
    if (layout == null) {
      throw new Refusal(tensor.node(), "is in a branch that is never taken");
    }
    return layout;
  }

  private Fact fact(Output tensor) {
    return Fact.of(tensor, layout(tensor));
  }

  private List<Fact> facts(Node consumer) {
    return consumer.inputs().stream().map(this::fact).toList();
  }

  private void setAll(Node node, List<Fact> facts) {
    if (facts.size() != node.outputs().size()) {
      throw new Refusal(node, "has other outputs than its function");
    }
    node.outputs().forEach(output -> set(output, facts.get(output.index())));
  }

  private void set(Output tensor, Fact fact) {
    fact.describe(tensor);
    layouts.put(tensor, fact.layout());
  }
}
