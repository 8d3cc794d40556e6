package dev.millrace.model.graph;

import dev.millrace.TensorSpec;
import dev.millrace.format.ShapeProtos;
import dev.millrace.format.TensorProtos;
import dev.millrace.graph.Computation;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.graph.Traversal;
import dev.millrace.host.HostTensor;
import dev.millrace.proto.SignatureDef;
import dev.millrace.proto.TensorInfo;
import dev.millrace.proto.TypeSpecProto;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Which tensors of a graph a function feeds and fetches, and under which names. */
public record Wiring(List<Port> inputs, List<Port> outputs, List<Node> targets) {
  private static final String INDICES = ".indices";
  private static final String VALUES = ".values";
  private static final String DENSE_SHAPE = ".dense_shape";

  /**
   * One input or output.
   *
   * @param fallback the value of an input that the caller leaves out
   */
  public record Port(
      String name, Output tensor, DType dtype, Shape shape, @Nullable HostTensor fallback) {
    TensorSpec spec() {
      return new TensorSpec(name, dtype, shape);
    }

    /** Tells whether it holds the structure of a sparse or ragged tensor. */
    boolean describesComposite() {
      return name.endsWith(DENSE_SHAPE) || name.endsWith(".row_splits_0");
    }
  }

  /** Reads a signature. A sparse or ragged tensor becomes one port for each of its components. */
  public static Wiring of(SignatureDef signature, ModelGraph graph) {
    List<Port> inputs = new ArrayList<>();
    new TreeMap<>(signature.getInputsMap())
        .forEach((name, info) -> addPorts(name, info, graph, inputs));
    inputs.replaceAll(port ->
        new Port(port.name, port.tensor, port.dtype, port.shape, fallback(port, signature)));
    List<Port> outputs = new ArrayList<>();
    List<Node> targets = new ArrayList<>();
    new TreeMap<>(signature.getOutputsMap())
        .forEach((name, info) -> {
          if (info.hasName() && isOperation(info.getName(), graph)) {
            targets.add(graph.nodes().node(info.getName()));
          } else {
            addPorts(name, info, graph, outputs);
          }
        });
    return new Wiring(inputs, outputs, targets);
  }

  /** Tells whether a name stands for a node that is run only for its effect. */
  public static boolean isOperation(String name, ModelGraph graph) {
    Node node = graph.nodes().find(name);
    return node != null && node.problem() == null && node.outputs().isEmpty();
  }

  private static @Nullable HostTensor fallback(Port input, SignatureDef signature) {
    if (signature.containsDefaults(input.name)) {
      return TensorProtos.decode(signature.getDefaultsOrThrow(input.name));
    }
    Node node = input.tensor.node();
    return node.is("PlaceholderWithDefault") && node.problem() == null
        ? node.input(0).constant()
        : null;
  }

  private static void addPorts(String name, TensorInfo info, ModelGraph graph, List<Port> ports) {
    switch (info.getEncodingCase()) {
      case COO_SPARSE -> {
        TensorInfo.CooSparse sparse = info.getCooSparse();
        long rank =
            info.hasTensorShape()
                ? ShapeProtos.decode(info.getTensorShape()).rank()
                : Shape.UNKNOWN;
        ports.add(
            port(name + INDICES, sparse.getIndicesTensorName(), Shape.of(-1, rank), info, graph));
        ports.add(port(name + VALUES, sparse.getValuesTensorName(), Shape.ofRank(1), info, graph));
        ports.add(
            port(
                name + DENSE_SHAPE, sparse.getDenseShapeTensorName(), Shape.of(rank), info, graph));
      }
      case COMPOSITE_TENSOR -> {
        TensorInfo.CompositeTensor composite = info.getCompositeTensor();
        for (int i = 0; i < composite.getComponentsCount(); i++) {
          addPorts(name + suffix(composite, i), composite.getComponents(i), graph, ports);
        }
      }
      default -> {
        Shape shape =
            info.hasTensorShape() ? ShapeProtos.decode(info.getTensorShape()) : Shape.unknown();
        ports.add(port(name, info.getName(), shape, info, graph));
      }
    }
  }

  private static String suffix(TensorInfo.CompositeTensor composite, int component) {
    TypeSpecProto.TypeSpecClass kind = composite.getTypeSpec().getTypeSpecClass();
    if (kind == TypeSpecProto.TypeSpecClass.RAGGED_TENSOR_SPEC) {
      return component == 0 ? ".flat_values" : ".row_splits_" + (component - 1);
    } else if (kind == TypeSpecProto.TypeSpecClass.SPARSE_TENSOR_SPEC && component < 3) {
      return List.of(INDICES, VALUES, DENSE_SHAPE).get(component);
    }
    return "." + component;
  }

  private static Port port(
      String name, String tensorName, Shape shape, TensorInfo info, ModelGraph graph) {
    Output tensor = graph.nodes().output(tensorName);
    // The graph does not know the outputs of an unsupported op, but the signature does.
    boolean declared = tensor.node().problem() != null && info.getDtypeValue() != 0;
    return new Port(
        name,
        tensor,
        declared ? ShapeProtos.dtype(info.getDtypeValue()) : tensor.dtype(),
        shape,
        null);
  }

  public static List<TensorSpec> specs(List<Port> ports) {
    return ports.stream().map(Port::spec).toList();
  }

  /** Returns the nodes of the model's graph that a call runs, not looking into functions. */
  public Set<Node> ancestors() {
    Set<Output> fed = new HashSet<>(tensors(inputs));
    List<Node> roots = new ArrayList<>(targets);
    for (Port output : outputs) {
      if (!fed.contains(output.tensor)) {
        roots.add(output.tensor.node());
      }
    }
    return Traversal.ancestors(roots, fed);
  }

  /** Returns the tensors that are fed, each once, though several inputs may name it. */
  public List<Output> feeds() {
    return tensors(inputs).stream().distinct().toList();
  }

  /** Returns the computation whose arguments are the {@link #feeds}. */
  public Computation computation() {
    return Computation.extract(feeds(), tensors(outputs), targets);
  }

  private static List<Output> tensors(List<Port> ports) {
    return ports.stream().map(Port::tensor).toList();
  }
}
