package dev.millrace.compiler.batching;

import dev.millrace.compiler.analysis.Inference;
import dev.millrace.graph.Computation;
import dev.millrace.graph.FlowOp;
import dev.millrace.graph.FunctionLibrary;
import dev.millrace.graph.FunctionRef;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.ops.OpProperty;
import dev.millrace.types.DType;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Follows the rows through a call, a conditional or a loop. */
record Calls(Analysis analysis, Node node, List<Fact> inputs) {
  private static final int MAX_UNROLLED = 128;

  /** Tells whether the node's functions are looked into. A loop on constants need not be. */
  static boolean follows(Node node, FunctionLibrary library, boolean hasSameInputs) {
    return library.callee(node) != null
        || OpProperty.BRANCH.holdsFor(node)
        || (OpProperty.LOOP.holdsFor(node) && !hasSameInputs);
  }

  static void requireSameChoice(Node node, Layout predicate) {
    if (!predicate.isSame()) {
      throw new Refusal(node, "takes one decision for all rows, which depends on the batch");
    }
  }

  /** Returns the tensor of which this one is a copy. */
  static Output source(Output tensor) {
    Output source = tensor;
    while (source.node().is("Identity") && source.node().problem() == null) {
      source = source.node().input(0);
    }
    return source;
  }

  List<Fact> results() {
    FunctionRef callee = analysis.library().callee(node);
    if (callee != null) {
      return analysis.call(node, callee, inputs);
    } else if (OpProperty.BRANCH.holdsFor(node)) {
      return branch();
    }
    if (inputs.stream().anyMatch(input -> RowLoops.isPerRow(input.layout()))) {
      return RowLoops.results(this);
    }
    try {
      return loop();
    } catch (Refusal refusal) {
      return unrolled().orElseThrow(() -> refusal);
    }
  }

  private List<Fact> branch() {
    List<FunctionRef> branches;
    if (node.attrs().has("branches")) {
      requireSameChoice(node, inputs.getFirst().layout());
      branches = node.attrs().getList("branches", FunctionRef.class);
    } else {
      branches = possibleBranches();
    }
    List<Fact> arguments = inputs.subList(1, inputs.size());
    List<Fact> results = analysis.call(node, branches.getFirst(), arguments);
    for (FunctionRef other : branches.subList(1, branches.size())) {
      results = join(results, analysis.call(node, other, arguments));
    }
    return results;
  }

  private List<FunctionRef> possibleBranches() {
    FunctionRef then = node.attrs().getFunction("then_branch");
    FunctionRef otherwise = node.attrs().getFunction("else_branch");
    Layout predicate = inputs.getFirst().layout();
    if (CheckRules.holdsForAll(predicate) && assertsPredicate(analysis.body(otherwise))) {
      analysis.requireNoEffect(node);
      return List.of(then);
    }
    requireSameChoice(node, predicate);
    HostTensor known = Inference.knownValue(node.input(0));
    return known != null && known.dtype() == DType.BOOL && known.rank() == 0
        ? List.of(known.asBoolean() ? then : otherwise)
        : List.of(then, otherwise);
  }

  /** {@code tf.Assert} puts its op in a branch that is taken only when it is going to fail. */
  private boolean assertsPredicate(Computation branch) {
    if (node.input(0).shape().rank() != 0 || FlowOp.isAmong(branch.graph().nodes())) {
      return false;
    }
    for (Node check : branch.graph().nodes()) {
      int argument = check.is("Assert") ? branch.arguments().indexOf(source(check.input(0))) : -1;
      if (argument >= 0
          && argument + 1 < inputs.size()
          && source(node.input(argument + 1)).equals(source(node.input(0)))) {
        return true;
      }
    }
    return false;
  }

  /** Forgets what an iteration changes, until one changes nothing that is known. */
  private List<Fact> loop() {
    List<Fact> state = inputs;
    while (true) {
      List<Fact> before = state;
      List<Fact> after = join(before, call("body", before));
      if (IntStream.range(0, after.size())
          .allMatch(i -> after.get(i).saysAsMuchAs(before.get(i)))) {
        call("cond", after).forEach(goesOn -> requireSameChoice(node, goesOn.layout()));
        return after;
      }
      state = after;
    }
  }

  /** Follows a short loop of known length turn by turn, as its shapes may grow in each. */
  private Optional<List<Fact>> unrolled() {
    List<Fact> state = inputs;
    for (int turn = 0; turn <= MAX_UNROLLED; turn++) {
      List<Fact> condition = call("cond", state);
      HostTensor goesOn =
          condition.size() == 1 && condition.getFirst().layout().isSame()
              ? condition.getFirst().value()
              : null;
      if (goesOn == null || goesOn.dtype() != DType.BOOL || goesOn.rank() != 0) {
        break;
      } else if (!goesOn.asBoolean()) {
        return Optional.of(state);
      }
      state = call("body", state);
    }
    return Optional.empty();
  }

  List<Fact> call(String function, List<Fact> arguments) {
    return analysis.call(node, node.attrs().getFunction(function), arguments);
  }

  private List<Fact> join(List<Fact> a, List<Fact> b) {
    if (a.size() != b.size()) {
      throw new Refusal(node, "has functions with different numbers of results");
    }
    return IntStream.range(0, a.size()).mapToObj(i -> a.get(i).join(node, b.get(i))).toList();
  }
}
