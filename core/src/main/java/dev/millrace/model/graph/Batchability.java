package dev.millrace.model.graph;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.compiler.batching.RowProof;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Decides whether calls of one function can be merged along their first dimension. */
public final class Batchability {
  private static final int MAX_PROOFS = 256;

  /** Flags, axes and sizes decide what a graph does, and they have at most this many elements. */
  private static final int MAX_KNOWN_ELEMENTS = 64;

  private final Wiring wiring;
  private final ModelGraph graph;
  private final @Nullable String ruledOut;
  private final Set<String> allOutputs;

  /** The proofs for the shapes that the signature declares. */
  private final Map<Question, RowProof> general = new ConcurrentHashMap<>();

  /** The proofs for the shapes of a sample. */
  private final Map<Question, RowProof> specific = new ConcurrentHashMap<>();

  private record Question(List<Input> inputs, Set<String> outputs) {}

  /** What a proof assumes of an input, compared by its contents. */
  private record Input(Shape shape, boolean hasRows, @Nullable HostTensor value) {
    @Override
    public boolean equals(@Nullable Object object) {
      return object instanceof Input other
          && shape.equals(other.shape)
          && hasRows == other.hasRows
          && (Objects.equals(value, other.value)
              || (value != null && other.value != null && value.contentEquals(other.value)));
    }

    @Override
    public int hashCode() {
      return shape.hashCode();
    }
  }

  public Batchability(Wiring wiring, ModelGraph graph) {
    this.wiring = wiring;
    this.graph = graph;
    this.ruledOut = findComposite(wiring);
    this.allOutputs = Set.copyOf(outputNames());
  }

  private List<String> outputNames() {
    return wiring.outputs().stream().map(Wiring.Port::name).toList();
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

  /**
   * Returns the reason, if any, why calls like this one cannot be merged.
   *
   * @param shared the inputs that have no rows, and the same value in all those calls
   */
  public Optional<String> whyNot(Map<String, Tensor> given, Set<String> shared) {
    return whyNot(given, shared, allOutputs, false);
  }

  /**
   * Returns the reason, if any, why a row of these outputs may depend on other rows of this call.
   * The number of rows may be fixed by the signature.
   */
  public Optional<String> whyRowsMayMix(
      Map<String, Tensor> given, Set<String> shared, Set<String> outputs) {
    return whyNot(given, shared, outputs, true);
  }

  private Optional<String> whyNot(
      Map<String, Tensor> given, Set<String> shared, Set<String> outputs, boolean mayBeFixed) {
    if (ruledOut != null) {
      return Optional.of(ruledOut);
    }
    List<Input> declared = new ArrayList<>();
    List<Input> actual = new ArrayList<>();
    long rows = Shape.UNKNOWN;
    for (Wiring.Port input : wiring.inputs()) {
      Tensor value = given.get(input.name());
      if (value == null) {
        HostTensor fallback = input.fallback();
        declared.add(
            new Input(fallback == null ? input.shape() : fallback.shape(), false, fallback));
        actual.add(declared.getLast());
        continue;
      }
      Shape shape = value.shape();
      Shape stated = statedShape(input, shape);
      if (shared.contains(input.name())) {
        declared.add(new Input(stated, false, null));
        actual.add(new Input(shape, false, decisiveValue(value)));
        continue;
      }
      String problem = problem(mayBeFixed ? Shape.unknown() : input.shape(), shape, rows);
      if (problem != null) {
        return Optional.of("Input '" + input.name() + "' " + problem + ".");
      }
      rows = shape.size(0);
      declared.add(new Input(stated.with(0, 1), true, null));
      actual.add(new Input(shape.with(0, 1), true, null));
    }
    if (declared.stream().noneMatch(Input::hasRows)) {
      return Optional.of("The call has no inputs with rows.");
    }
    Optional<String> whyNot = proof(general, new Question(declared, outputs)).whyNot();
    return whyNot.isEmpty() || actual.equals(declared)
        ? whyNot
        : proof(specific, new Question(actual, outputs)).whyNot();
  }

  /** Returns what the signature says of a shape, with the given rank if it states none. */
  private static Shape statedShape(Wiring.Port input, Shape given) {
    if (!input.shape().isCompatibleWith(given) || !given.hasRank()) {
      return given;
    }
    return input.shape().hasRank() ? input.shape() : Shape.ofRank(given.rank());
  }

  private static @Nullable HostTensor decisiveValue(Tensor value) {
    return !value.isSymbolic()
            && (value.dtype().isInteger() || value.dtype() == DType.BOOL)
            && value.shape().elementCount() <= MAX_KNOWN_ELEMENTS
        ? Bridge.host(value)
        : null;
  }

  private static @Nullable String problem(Shape declared, Shape given, long rows) {
    if (!given.hasRank()) {
      return "has an unknown rank";
    } else if (given.rank() == 0) {
      return "is a scalar, and so has no rows";
    } else if (declared.size(0) >= 0) {
      return "has a first dimension that is fixed at " + declared.size(0);
    } else if (rows >= 0 && given.size(0) != rows) {
      return "has a first dimension of " + given.size(0) + ", but another input has " + rows;
    }
    return null;
  }

  private RowProof proof(Map<Question, RowProof> cache, Question question) {
    RowProof known = cache.get(question);
    return known != null && known.isCurrent() ? known : prove(cache, question);
  }

  private synchronized RowProof prove(Map<Question, RowProof> cache, Question question) {
    RowProof proof = cache.get(question);
    if (proof == null || !proof.isCurrent()) {
      if (cache.size() >= MAX_PROOFS) {
        cache.remove(cache.keySet().iterator().next());
      }
      proof = attempt(question);
      cache.put(question, proof);
    }
    return proof;
  }

  private RowProof attempt(Question question) {
    Map<Output, RowProof.Argument> arguments = new LinkedHashMap<>();
    for (int i = 0; i < question.inputs.size(); i++) {
      Wiring.Port port = wiring.inputs().get(i);
      Input input = question.inputs.get(i);
      var argument = new RowProof.Argument(input.shape, input.hasRows, input.value);
      RowProof.Argument alias = arguments.putIfAbsent(port.tensor(), argument);
      if (alias != null && alias.hasRows() != input.hasRows) {
        return new RowProof(
            Optional.of("Input '" + port.name() + "' must equal another, but only one has rows."),
            List.of());
      }
    }
    return RowProof.attempt(
        wiring.computation(),
        List.copyOf(arguments.values()),
        outputNames(),
        question.outputs,
        graph.library(),
        graph.target());
  }
}
