package dev.millrace.graph;

import dev.millrace.proto.FunctionDef;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An immutable function, which came from a message or was built here. */
public final class FunctionDefinition {
  private final OpSignature signature;
  private final Map<Attributes, Computation> bodies = new ConcurrentHashMap<>();
  private volatile @Nullable FunctionDef proto;

  private FunctionDefinition(OpSignature signature, @Nullable FunctionDef proto) {
    this.signature = signature;
    this.proto = proto;
  }

  /** Returns a function whose body is read, and checked, when it is first needed. */
  public static FunctionDefinition of(FunctionDef proto) {
    return new FunctionDefinition(SignatureProtos.decode(proto.getSignature()), proto);
  }

  /** Takes over a body, whose argument nodes give their names to the function's arguments. */
  public static FunctionDefinition of(String name, Computation body, List<String> resultNames) {
    List<ArgSignature> inputs =
        body.arguments().stream().map(argument -> plain(argument.node().name(), argument)).toList();
    List<ArgSignature> outputs =
        IntStream.range(0, resultNames.size())
            .mapToObj(i -> plain(resultNames.get(i), body.results().get(i)))
            .toList();
    boolean isStateful =
        body.graph().nodes().stream()
            .anyMatch(node ->
                node.signature().isStateful() && !node.is("_Arg") && !node.equals(body.sink()));
    var function =
        new FunctionDefinition(new OpSignature(name, inputs, outputs, List.of(), isStateful), null);
    function.bodies.put(Attributes.NONE, body);
    return function;
  }

  private static ArgSignature plain(String name, Output tensor) {
    return new ArgSignature(name, tensor.dtype(), "", "", false, false);
  }

  public String name() {
    return signature.name();
  }

  public OpSignature signature() {
    return signature;
  }

  public FunctionDef proto() {
    FunctionDef known = proto;
    if (known == null) {
      known = GraphExport.function(signature, Objects.requireNonNull(bodies.get(Attributes.NONE)));
      proto = known;
    }
    return known;
  }

  /** Returns those of a call's attributes that can make a difference to the body. */
  Attributes declared(Attributes given) {
    Map<String, Object> declared = new HashMap<>();
    for (AttrSignature attr : signature.attrs()) {
      if (given.has(attr.name())) {
        declared.put(attr.name(), given.get(attr.name()));
      }
    }
    return declared.isEmpty() ? Attributes.NONE : Attributes.of(declared);
  }

  /** Returns the body for a call with these attributes. It is shared, so copy it to change it. */
  public Computation body(Attributes given, OpCatalog ops) {
    try {
      Attributes declared = declared(signature.complete(given, StatusCode.INVALID_ARGUMENT));
      Computation body = bodies.get(declared);
      if (body == null) {
        body = GraphImport.function(proto(), signature, declared, ops);
        // An op that is unknown now may be registered before the next call.
        if (body.graph().nodes().stream().allMatch(node -> node.problem() == null)) {
          bodies.put(declared, body);
        }
      }
      return body;
    } catch (MillraceException e) {
      throw e.at("Function '" + name() + "'");
    }
  }
}
