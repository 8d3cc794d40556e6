package dev.millrace.graph;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.proto.FunctionDef;
import dev.millrace.proto.FunctionDefLibrary;
import dev.millrace.proto.GraphDef;
import dev.millrace.proto.NodeDef;
import dev.millrace.proto.OpDef;
import dev.millrace.proto.VersionDef;
import dev.millrace.types.MillraceException;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/** Writes nodes as {@code GraphDef} and {@code FunctionDef} messages. */
public final class GraphExport {
  private GraphExport() {}

  /** Returns a graph of these nodes and functions. */
  public static GraphDef graph(Collection<Node> nodes, FunctionDefLibrary functions) {
    var proto =
        GraphDef.newBuilder().setVersions(VersionDef.newBuilder().setProducer(GraphImport.VERSION));
    for (Node node : nodes) {
      proto.addNode(
          node(node, input -> input.index() == 0 ? input.node().name() : input.toString()));
    }
    if (!functions.equals(FunctionDefLibrary.getDefaultInstance())) {
      proto.setLibrary(functions);
    }
    return proto.build();
  }

  /** Returns a function whose signature has one plain argument for each of the body's tensors. */
  static FunctionDef function(OpSignature signature, Computation body) {
    Map<Output, String> arguments = new HashMap<>();
    var op = OpDef.newBuilder().setName(signature.name()).setIsStateful(signature.isStateful());
    for (int i = 0; i < body.arguments().size(); i++) {
      Output argument = body.arguments().get(i);
      arguments.put(argument, argument.node().name());
      op.addInputArg(argument(argument.node().name(), argument));
    }
    Function<Output, String> naming =
        tensor -> arguments.containsKey(tensor) ? arguments.get(tensor) : nameInFunction(tensor);
    var proto = FunctionDef.newBuilder();
    for (Node node : body.graph().nodes()) {
      if (!node.is("_Arg") && !node.equals(body.sink())) {
        proto.addNodeDef(node(node, naming));
      }
    }
    for (int i = 0; i < body.results().size(); i++) {
      String name = signature.outputs().get(i).name();
      op.addOutputArg(argument(name, body.results().get(i)));
      proto.putRet(name, naming.apply(body.results().get(i)));
    }
    for (Node effect : body.sink().controls()) {
      op.addControlOutput(effect.name());
      proto.putControlRet(effect.name(), effect.name());
    }
    return proto.setSignature(op).build();
  }

  private static OpDef.ArgDef.Builder argument(String name, Output tensor) {
    return OpDef.ArgDef.newBuilder().setName(name).setTypeValue(tensor.dtype().number());
  }

  private static String nameInFunction(Output tensor) {
    Node node = tensor.node();
    int index = tensor.index();
    for (ArgSignature arg : node.signature().outputs()) {
      if (index < arg.count(node.attrs())) {
        return node.name() + ":" + arg.name() + ":" + index;
      }
      index -= arg.count(node.attrs());
    }
    throw invalid("'%s' is not a declared output.", tensor);
  }

  private static NodeDef node(Node node, Function<Output, String> naming) {
    MillraceException problem = node.problem();
    if (problem != null) {
      throw problem;
    }
    var proto = NodeDef.newBuilder().setName(node.name()).setOp(node.op()).setDevice(node.device());
    node.inputs().forEach(input -> proto.addInput(naming.apply(input)));
    node.controls().forEach(control -> proto.addInput("^" + control.name()));
    return proto.putAllAttr(AttrProtos.encode(node.attrs())).build();
  }
}
