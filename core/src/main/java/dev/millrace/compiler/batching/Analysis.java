package dev.millrace.compiler.batching;

import dev.millrace.compiler.analysis.Inference;
import dev.millrace.compiler.analysis.Target;
import dev.millrace.compiler.passes.FoldVariables;
import dev.millrace.compiler.passes.InlineCalls;
import dev.millrace.compiler.passes.SelfAssignments;
import dev.millrace.graph.Computation;
import dev.millrace.graph.FunctionLibrary;
import dev.millrace.graph.FunctionRef;
import dev.millrace.graph.Node;
import dev.millrace.host.HostTensor;
import dev.millrace.host.HostVariable;
import dev.millrace.host.ResourceStore;
import dev.millrace.ops.Effects;
import dev.millrace.ops.OpProperty;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the walks of one proof share. */
final class Analysis {
  private static final int MAX_DEPTH = 32;

  /** Nested loops are walked again and again, so a small file could otherwise take for ever. */
  private static final int MAX_VISITS = 500_000;

  private static final Set<String> HARMLESS_EFFECTS =
      Set.of("Assert", "CheckNumerics", "CheckNumericsV2", "_Sink");

  private final Target target;
  private final FunctionLibrary library;
  private final Inference inference;
  private final SelfAssignments selfAssignments;
  private final Map<FunctionRef, Computation> bodies = new HashMap<>();
  private final Set<FunctionRef> entered = new HashSet<>();
  private final Set<HostVariable> assumed = new LinkedHashSet<>();
  private final ArrayRules arrays = new ArrayRules();
  private int visits;

  Analysis(Target target, FunctionLibrary library) {
    this.target = target;
    this.library = library;
    this.selfAssignments = new SelfAssignments(target);
    this.inference = Inference.forCompiling(target, library);
  }

  Target target() {
    return target;
  }

  FunctionLibrary library() {
    return library;
  }

  Inference inference() {
    return inference;
  }

  ArrayRules arrays() {
    return arrays;
  }

  /** Returns the variables whose shapes were relied on. */
  List<HostVariable> assumed() {
    return List.copyOf(assumed);
  }

  void count(Node node) {
    if (++visits > MAX_VISITS) {
      throw new Refusal(node, "is part of a graph that is too large to analyze");
    }
  }

  Computation body(FunctionRef function) {
    return bodies.computeIfAbsent(
        function, _ -> InlineCalls.copyOf(library.body(function), library));
  }

  List<Fact> call(Node caller, FunctionRef function, List<Fact> arguments) {
    if (entered.size() == MAX_DEPTH || !entered.add(function)) {
      throw new Refusal(caller, "calls functions that are recursive or too deeply nested");
    }
    try {
      Computation body = body(function);
      if (body.arguments().size() != arguments.size()) {
        throw new Refusal(caller, "has other inputs than its function");
      }
      return new Walk(this, body).run(arguments);
    } finally {
      entered.remove(function);
    }
  }

  /** Refuses a node unless running it twice, or once for two calls, makes no difference. */
  void requireNoEffect(Node node) {
    if (selfAssignments.includes(node)) {
      return;
    }
    List<Node> nodes = new ArrayList<>(List.of(node));
    if (!node.functions().isEmpty() || library.callee(node) != null) {
      nodes.addAll(library.nodesCalledBy(List.of(node)));
    }
    for (Node inner : nodes) {
      count(inner);
      if (inner.is("Timestamp")) {
        throw new Refusal(inner, "reads the clock");
      } else if (inner.problem() != null) {
        throw new Refusal(inner, "cannot run");
      } else if (!onlyRunsFunctions(inner) && Effects.hasLastingEffect(inner)) {
        throw new Refusal(inner, "changes state or draws random numbers");
      } else if (keepsHiddenState(inner)) {
        throw new Refusal(inner, "keeps state within a call, which could pass between rows");
      }
    }
  }

  /** Other ops with functions have effects of their own, such as reading a shuffled dataset. */
  private boolean onlyRunsFunctions(Node node) {
    return library.callee(node) != null
        || OpProperty.BRANCH.holdsFor(node)
        || OpProperty.LOOP.holdsFor(node);
  }

  /**
   * What such an op stores does not show in any tensor. {@link ArrayRules} follows only the arrays
   * of version 3, whose elements are written once, unlike those of their gradients.
   */
  private static boolean keepsHiddenState(Node node) {
    String op = node.op();
    boolean isFollowed = op.endsWith("V3") && !op.startsWith("TensorArrayGrad");
    return OpProperty.EFFECT_ENDS_WITH_RUN.holdsFor(node)
        && !isFollowed
        && !HARMLESS_EFFECTS.contains(op);
  }

  /** Tells inference the shape of the variable that a node names, if it names one. */
  void describeVariable(Node node) {
    boolean isReference = node.is("VariableV2") || node.is("Variable");
    boolean isHandle =
        node.is("VarHandleOp")
            && !node.attrs().getString("shared_name").equals(ResourceStore.ANONYMOUS);
    HostTensor handle = null;
    if (isReference || isHandle) {
      handle = target.evaluate(node, new HostTensor[0])[0];
    } else if (node.is("Const") && node.output(0).dtype() == DType.RESOURCE) {
      handle = node.output(0).constant();
    }
    HostVariable variable = FoldVariables.variableOf(handle);
    if (variable != null && variable.hasFirstShape()) {
      assumed.add(variable);
      node.output(0).setShape(isReference ? variable.shape() : Shape.scalar());
      node.output(0).setContentShape(isReference ? Shape.unknown() : variable.shape());
    }
  }
}
