package dev.millrace.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.format.BundleReader;
import dev.millrace.format.BundleWriter;
import dev.millrace.format.TensorSlice;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.graph.Traversal;
import dev.millrace.host.HostTensor;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A loaded model's checkpoint, with the current values of its variables in place of the old. */
final class UpdatedWeights {
  /** Where a Keras 3 export keeps a second copy of each weight, which a session loader reads. */
  private static final String KERAS_COPIES = "_all_variables/";

  /** A variable that holds a stored tensor, or the slice of it that SaveV2's notation gives. */
  private record Piece(Node variable, String slice) {}

  private final ModelGraph graph;
  private final BundleReader old;
  private final Map<String, List<Piece>> pieces = new HashMap<>();

  UpdatedWeights(
      ModelGraph graph, List<StoredVariable> variables, String restoreOp, BundleReader old) {
    this.graph = graph;
    this.old = old;
    if (!restoreOp.isEmpty()) {
      Traversal.sorted(Traversal.ancestors(graph.named(List.of(restoreOp)), Set.of()))
          .forEach(this::addIfRestored);
    }
    Set<Node> restored = new HashSet<>();
    pieces.values().forEach(parts -> parts.forEach(piece -> restored.add(piece.variable)));
    var spare =
        variables.stream()
            .filter(variable -> variable.node() == null)
            .collect(Collectors.groupingBy(StoredVariable::spec));
    for (StoredVariable variable : variables) {
      Node node = variable.node();
      if (node != null && !restored.contains(node)) {
        add(variable, node, spare.getOrDefault(variable.spec(), List.of()));
      }
    }
  }

  /** A TensorFlow 1 saver may store a variable under any name, which only its restore op tells. */
  private void addIfRestored(Node assign) {
    if (assign.problem() != null || !(assign.is("Assign") || assign.is("AssignVariableOp"))) {
      return;
    }
    Output value = assign.input(1);
    while (value.node().is("Identity") && value.node().problem() == null) {
      value = value.node().input(0);
    }
    Node variable = assign.input(0).node();
    if (value.node().is("RestoreV2")
        && value.node().problem() == null
        && ModelGraph.isVariable(variable)
        && graph.variable(variable).isInitialized()) {
      HostTensor names = value.node().input(1).constant();
      HostTensor slices = value.node().input(2).constant();
      if (names != null
          && slices != null
          && value.index() < Math.min(names.size(), slices.size())) {
        pieces
            .computeIfAbsent(
                new String(names.strings()[value.index()], UTF_8), _ -> new ArrayList<>())
            .add(new Piece(variable, new String(slices.strings()[value.index()], UTF_8)));
      }
    }
  }

  private void add(StoredVariable variable, Node node, List<StoredVariable> lookalikes) {
    String key = variable.key();
    if (key == null || !old.contains(key)) {
      if (graph.variable(node).isInitialized() && !graph.variable(node).isUnchanged()) {
        throw StatusCode.UNIMPLEMENTED.error(
            "Variable '%s' has changed, but has no entry of its own in the model's checkpoint. Trace the signature, and save that function.",
            variable.name());
      }
      return;
    }
    List<Piece> whole = List.of(new Piece(node, ""));
    pieces.put(key, whole);
    lookalikes.stream()
        .flatMap(other -> Stream.ofNullable(other.key()))
        .filter(other ->
            !pieces.containsKey(other)
                && other.startsWith(KERAS_COPIES) != key.startsWith(KERAS_COPIES))
        .filter(other -> old.read(other).contentEquals(old.read(key)))
        .findFirst()
        .ifPresent(copy -> pieces.put(copy, whole));
  }

  void addTo(BundleWriter writer) {
    for (String key : old.names()) {
      List<Piece> parts = pieces.get(key);
      if (parts == null) {
        writer.add(key, old.read(key));
        continue;
      }
      for (Piece part : parts) {
        graph
            .variable(part.variable)
            .inspect(value -> {
              if (part.slice.isEmpty()) {
                writer.add(key, value);
              } else {
                writer.add(key, TensorSlice.parse(part.slice), value);
              }
            });
      }
    }
  }
}
