package dev.millrace.model.graph;

import dev.millrace.compiler.passes.InlineCalls;
import dev.millrace.graph.Computation;
import dev.millrace.graph.FunctionLibrary;
import dev.millrace.graph.FunctionRef;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.parsing.ParsedFeature;
import dev.millrace.ops.OpProperty;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the features that a function parses from an input, through calls, branches and loops. */
public final class ExampleFeatures {
  /** What these give is no longer the serialized examples that they were given. */
  private static final Set<String> ENDS =
      Set.of("DecodeBase64", "DecodeCompressed", "ReadFile", "Rank", "Shape", "ShapeN", "Size");

  /** These pass on the elements of their first input. */
  private static final Set<String> COPIES = Set.of("Identity", "Enter", "Reshape", "Switch");

  /**
   * A function's body as one caller runs it.
   *
   * @param fed the arguments that come from the input, by their index
   * @param constants the arguments whose values are known, likewise
   */
  private record Visit(Computation body, Set<Integer> fed, Map<Integer, HostTensor> constants) {}

  private record Entered(FunctionRef function, Set<Integer> fed) {}

  private final Wiring wiring;
  private final FunctionLibrary library;

  public ExampleFeatures(Wiring wiring, FunctionLibrary library) {
    this.wiring = wiring;
    this.library = library;
  }

  /** Returns the features, each name once. There are none unless the input is parsed. */
  public List<ParsedFeature> of(String input) {
    Set<Node> nodes = wiring.ancestors();
    if (Stream.concat(nodes.stream(), library.nodesCalledBy(nodes).stream())
        .noneMatch(OpProperty.PARSES_MESSAGES::holdsFor)) {
      return List.of();
    }
    Set<Integer> fed = new HashSet<>();
    wiring.inputs().stream()
        .filter(port -> port.name().equals(input))
        .forEach(port -> fed.add(wiring.feeds().indexOf(port.tensor())));
    Map<String, ParsedFeature> features = new LinkedHashMap<>();
    Set<Entered> entered = new HashSet<>();
    Queue<Visit> visits = new ArrayDeque<>(List.of(new Visit(wiring.computation(), fed, Map.of())));
    for (Visit visit; (visit = visits.poll()) != null; ) {
      var body = new Body(visit);
      for (Node node : body.reached) {
        if (body.carriers.contains(node.input(0))) {
          ParsedFeature.of(node, body::constant)
              .forEach(feature -> features.merge(feature.name(), feature, ExampleFeatures::both));
        }
        for (FunctionRef function :
            node.problem() == null ? library.calledBy(node) : List.<FunctionRef>of()) {
          Visit inner = body.enter(node, function);
          if (!inner.fed.isEmpty() && entered.add(new Entered(function, inner.fed))) {
            visits.add(inner);
          }
        }
      }
    }
    return List.copyOf(features.values());
  }

  /** Of two nodes that parse one feature, the stricter says what an example must hold. */
  private static ParsedFeature both(ParsedFeature one, ParsedFeature other) {
    return one.required() || (one.shape().isKnown() && !other.required()) ? one : other;
  }

  /** A body with its calls inlined, and the tensors in it that may hold the input's strings. */
  private final class Body {
    final Set<Output> carriers = new HashSet<>();
    final Set<Node> reached = new LinkedHashSet<>();
    private final Map<Output, HostTensor> known = new HashMap<>();

    Body(Visit visit) {
      Computation inlined = InlineCalls.copyOf(visit.body, library);
      visit.constants.forEach((index, value) -> known.put(inlined.arguments().get(index), value));
      Queue<Output> open = new ArrayDeque<>();
      visit.fed.forEach(index -> open.add(inlined.arguments().get(index)));
      for (Output tensor; (tensor = open.poll()) != null; ) {
        carriers.add(tensor);
        for (Node node : tensor.consumers()) {
          if (reached.add(node)
              && !ENDS.contains(node.op())
              && !OpProperty.PARSES_MESSAGES.holdsFor(node)) {
            open.addAll(node.outputs());
          }
        }
      }
    }

    @Nullable HostTensor constant(Output tensor) {
      Set<Output> seen = new HashSet<>();
      Output source = tensor;
      while (COPIES.contains(source.node().op())
          && source.node().problem() == null
          && seen.add(source)) {
        source = source.node().input(0);
      }
      return known.containsKey(source) ? known.get(source) : source.constant();
    }

    /** A function's arguments are its caller's last inputs: a branch has its predicate first. */
    Visit enter(Node caller, FunctionRef function) {
      Computation body = library.body(function);
      List<Output> inputs = caller.inputs().reversed();
      int count = body.arguments().size();
      Set<Integer> fed = new HashSet<>();
      Map<Integer, HostTensor> constants = new HashMap<>();
      for (int i = 0; i < Math.min(count, inputs.size()); i++) {
        HostTensor value = constant(inputs.get(i));
        if (carriers.contains(inputs.get(i))) {
          fed.add(count - 1 - i);
        } else if (value != null) {
          constants.put(count - 1 - i, value);
        }
      }
      return new Visit(body, fed, constants);
    }
  }
}
