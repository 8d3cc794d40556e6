package dev.millrace.cluster.worker;

import dev.millrace.cluster.partition.Partitioner;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.Computation;
import dev.millrace.graph.Dataflow;
import dev.millrace.graph.FunctionLibrary;
import dev.millrace.graph.FunctionRef;
import dev.millrace.graph.Node;
import dev.millrace.graph.OpSignature;
import dev.millrace.graph.Output;
import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A function whose calls this task leads. It is split once for each placement of its arguments. */
public final class DistributedFunction {
  /** Where results end up. */
  public enum Results {
    /** On the device of the call, except for resource handles. */
    GATHERED,
    /** On the devices that compute them. */
    IN_PLACE
  }

  private final TaskContext context;
  private final String name;
  private final Computation body;
  private final FunctionLibrary library;
  private final String home;
  private final Results results;
  private final Map<List<List<String>>, Deployment> deployments = new HashMap<>();

  /**
   * Creates a function, without calling any task yet.
   *
   * @param library its own, to which the parts of nested functions are added
   * @param home the device of the nodes that ask for none, on any task
   */
  public DistributedFunction(
      TaskContext context,
      String name,
      Computation body,
      FunctionLibrary library,
      String home,
      Results results) {
    this.context = context;
    this.name = name;
    this.body = body;
    this.library = library;
    this.home = home;
    this.results = results;
  }

  /** Returns a function's body, or one around an op that calls functions and so may span tasks. */
  public static Computation bodyOf(
      OpSignature signature, Attributes attrs, FunctionLibrary library) {
    if (library.find(signature.name()) != null) {
      return library.body(new FunctionRef(signature.name(), attrs));
    }
    var graph = new Dataflow();
    List<Output> arguments = new ArrayList<>();
    signature
        .inputTypes(attrs)
        .forEach(dtype ->
            arguments.add(Computation.addArgument(graph, "input", dtype, arguments.size())));
    Node node = graph.addOp(graph.uniqueName(signature.name()), signature, attrs, arguments, "");
    return Computation.of(graph, arguments, node.outputs(), List.of(node));
  }

  /**
   * Runs all parts at once, and waits for them. The first failure cancels the rest, and is thrown.
   *
   * @param opId under which other tasks store their results, which the caller has to release
   */
  public List<Stored> call(long opId, List<Stored> inputs, Cancellation cancellation) {
    List<List<String>> placement =
        inputs.stream()
            .map(input -> input.components().stream().map(Stored::location).toList())
            .toList();
    return deployment(placement)
        .call(
            opId,
            inputs.stream().flatMap(input -> input.components().stream()).toList(),
            cancellation);
  }

  private synchronized Deployment deployment(List<List<String>> placement) {
    ClusterView view = context.view();
    Deployment known = deployments.get(placement);
    if (known != null && known.isFor(view)) {
      return known;
    }
    if (known != null) {
      discard();
    }
    var parts =
        new Partitioner(view.devices(), library)
            .split(
                body,
                placement,
                home,
                (_, dtype, producer) ->
                    results == Results.IN_PLACE || dtype == DType.RESOURCE ? producer : home);
    var made =
        new Deployment(
            context,
            view,
            name,
            library,
            parts.values().stream().filter(part -> !part.isIdle()).toList());
    deployments.put(placement, made);
    return made;
  }

  /** Removes its parts from the other tasks. A later call registers them again. */
  public synchronized void discard() {
    deployments.values().forEach(Deployment::discard);
    deployments.clear();
  }
}
