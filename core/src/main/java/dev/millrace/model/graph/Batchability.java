package dev.millrace.model.graph;

import dev.millrace.compiler.batching.RowProof;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Decides whether calls of one function can be merged along their first dimension. */
public final class Batchability {
  private static final int MAX_PROOFS = 256;

  private final Wiring wiring;
  private final ModelGraph graph;
  private final @Nullable String ruledOut;

  /** By each input's shape for one row. An input that takes its default has the unknown shape. */
  private final Map<List<Shape>, RowProof> general = new ConcurrentHashMap<>();

  private final Map<List<Shape>, RowProof> specific = new ConcurrentHashMap<>();

  public Batchability(Wiring wiring, ModelGraph graph) {
    this.wiring = wiring;
    this.graph = graph;
    this.ruledOut = findComposite(wiring);
  }

  private static @Nullable String findComposite(Wiring wiring) {
    for (List<Wiring.Port> ports : List.of(wiring.inputs(), wiring.outputs())) {
      for (Wiring.Port port : ports) {
        if (port.describesComposite()) {
          return "'" + port.name() + "' is part of a sparse or ragged tensor.";
        }
      }
    }
    return null;
  }

  /** Returns the reason, if any, for a call whose inputs fit the function and have these shapes. */
  public Optional<String> whyNot(Map<String, Shape> given) {
    if (ruledOut != null) {
      return Optional.of(ruledOut);
    } else if (given.isEmpty()) {
      return Optional.of("The call has no inputs, and so no rows.");
    }
    List<Shape> declared = new ArrayList<>();
    List<Shape> actual = new ArrayList<>();
    long rows = Shape.UNKNOWN;
    for (Wiring.Port input : wiring.inputs()) {
      Shape shape = given.getOrDefault(input.name(), Shape.unknown());
      if (shape.hasRank()) {
        String problem = problem(input.shape(), shape, rows);
        if (problem != null) {
          return Optional.of("Input '" + input.name() + "' " + problem + ".");
        }
        rows = shape.size(0);
        declared.add(
            (input.shape().hasRank() ? input.shape() : Shape.ofRank(shape.rank())).with(0, 1));
      } else {
        declared.add(shape);
      }
      actual.add(shape.with(0, 1));
    }
    Optional<String> whyNot = proof(general, declared).whyNot();
    return whyNot.isEmpty() || actual.equals(declared) ? whyNot : proof(specific, actual).whyNot();
  }

  private static @Nullable String problem(Shape declared, Shape given, long rows) {
    if (given.rank() == 0) {
      return "is a scalar, and so has no rows";
    } else if (declared.size(0) >= 0) {
      return "has a first dimension that is fixed at " + declared.size(0);
    } else if (rows >= 0 && given.size(0) != rows) {
      return "has a first dimension of " + given.size(0) + ", but another input has " + rows;
    }
    return null;
  }

  private RowProof proof(Map<List<Shape>, RowProof> cache, List<Shape> shapes) {
    RowProof known = cache.get(shapes);
    return known != null && known.isCurrent() ? known : prove(cache, shapes);
  }

  private synchronized RowProof prove(Map<List<Shape>, RowProof> cache, List<Shape> shapes) {
    RowProof proof = cache.get(shapes);
    if (proof == null || !proof.isCurrent()) {
      if (cache.size() >= MAX_PROOFS) {
        cache.remove(cache.keySet().iterator().next());
      }
      proof = attempt(shapes);
      cache.put(shapes, proof);
    }
    return proof;
  }

  private RowProof attempt(List<Shape> shapes) {
    Map<Output, RowProof.Argument> arguments = new LinkedHashMap<>();
    for (int i = 0; i < shapes.size(); i++) {
      Wiring.Port input = wiring.inputs().get(i);
      HostTensor constant = shapes.get(i).hasRank() ? null : input.fallback();
      var argument =
          new RowProof.Argument(constant == null ? shapes.get(i) : constant.shape(), constant);
      RowProof.Argument alias = arguments.putIfAbsent(input.tensor(), argument);
      if (alias != null && (alias.constant() == null) != (constant == null)) {
        return new RowProof(
            Optional.of("Input '" + input.name() + "' must equal the default of another input."),
            List.of());
      }
    }
    return RowProof.attempt(
        wiring.computation(),
        List.copyOf(arguments.values()),
        wiring.outputs().stream().map(Wiring.Port::name).toList(),
        graph.library(),
        graph.target());
  }
}
