package dev.millrace.model.graph;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.compiler.Unsupported;
import dev.millrace.compiler.analysis.Target;
import dev.millrace.eager.Closure;
import dev.millrace.graph.Computation;
import dev.millrace.graph.Dataflow;
import dev.millrace.graph.FunctionDefinition;
import dev.millrace.graph.FunctionLibrary;
import dev.millrace.graph.GraphImport;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostVariable;
import dev.millrace.host.ResourceHandle;
import dev.millrace.ops.Effects;
import dev.millrace.proto.GraphDef;
import dev.millrace.runtime.Engine;
import dev.millrace.runtime.NodeStates;
import dev.millrace.runtime.Program;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.SortedSet;

/** A model's nodes and functions, and the engine that holds its state and runs them. */
public final class ModelGraph {
  private final Engine engine;
  private final FunctionLibrary library;
  private final Dataflow nodes;
  private final NodeStates states = new NodeStates();
  private final int producer;
  private final ModelVariables variables = new ModelVariables(this);

  public ModelGraph(GraphDef proto, Engine engine) {
    this.engine = engine;
    this.library = engine.newLibrary();
    this.nodes = GraphImport.lenient(proto, library);
    this.producer = proto.getVersions().getProducer();
  }

  /** Returns {@code y} for {@code y}, {@code y:0} or {@code ^y}. */
  public static String nodeName(String tensor) {
    int colon = tensor.lastIndexOf(':');
    return tensor.substring(tensor.startsWith("^") ? 1 : 0, colon < 0 ? tensor.length() : colon);
  }

  public Dataflow nodes() {
    return nodes;
  }

  public FunctionLibrary library() {
    return library;
  }

  Target target() {
    return engine;
  }

  public List<Node> named(List<String> names) {
    return names.stream().map(name -> nodes.node(nodeName(name))).toList();
  }

  public static boolean isPlaceholder(Node node) {
    return node.problem() == null && (node.is("Placeholder") || node.is("PlaceholderV2"));
  }

  public static boolean isVariable(Node node) {
    return node.problem() == null
        && (node.is("VarHandleOp") || node.is("VariableV2") || node.is("Variable"));
  }

  /** Returns the shape that a placeholder declares; for any other tensor, the unknown shape. */
  public Shape declaredShape(Output tensor) {
    Node node = tensor.node();
    if (node.problem() != null || !node.isPlaceholder()) {
      return Shape.unknown();
    }
    Shape shape = node.attrs().getShape("shape");
    // Until graph version 22, a placeholder of unknown shape was written as a scalar.
    return producer < 22 && node.is("Placeholder") && shape.rank() == 0 ? Shape.unknown() : shape;
  }

  /** Returns the state behind a node for which {@link #isVariable} holds. */
  public HostVariable variable(Node node) {
    return handle(node).variable();
  }

  ResourceHandle handle(Node node) {
    String name = node.attrs().getString("shared_name");
    boolean byNode = name.isEmpty() && !node.is("VarHandleOp");
    return engine
        .place(node.device())
        .cpu()
        .resources()
        .named(node.attrs().getString("container"), byNode ? node.name() : name);
  }

  public ModelVariables variables() {
    return variables;
  }

  /** Adds a function to the model, whose eager calls run in the model's engine. */
  public synchronized Closure closure(
      Computation body, List<String> resultNames, List<Tensor> captures) {
    var function = FunctionDefinition.of(library.unusedName("model_function"), body, resultNames);
    library.add(function);
    return new Closure(function, library, Bridge.states(captures), engine);
  }

  /** Returns the nodes that a computation may run, those inside functions included. */
  public List<Node> reachable(Computation computation) {
    return Unsupported.reachableNodes(computation, library);
  }

  /** Tells whether a run may change a variable, a table, a random stream or a file. */
  public boolean changesState(Computation computation) {
    return reachable(computation).stream()
        .anyMatch(node -> library.calledBy(node).isEmpty() && Effects.hasLastingEffect(node));
  }

  public SortedSet<String> unsupported(List<Node> reachable) {
    return Unsupported.among(reachable, library, engine.kernels());
  }

  public Program program(Computation computation) {
    return engine.program(computation, library, states);
  }
}
