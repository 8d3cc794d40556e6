package dev.millrace.accelerator.plugin;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ArgSignature;
import dev.millrace.graph.AttrSignature;
import dev.millrace.graph.OpSignature;
import dev.millrace.graph.SignatureSyntax;
import dev.millrace.proto.OpDef;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A {@code TF_OpDefinitionBuilder}. Nothing in it is checked until it is built. */
final class OpBuilder {
  final List<String> inputs = new ArrayList<>();
  final List<String> outputs = new ArrayList<>();
  final List<String> attrs = new ArrayList<>();

  /** The name, the flags and the deprecation. */
  final OpDef.Builder properties;

  long shapeFunction;

  OpBuilder(String name) {
    properties = OpDef.newBuilder().setName(name);
  }

  /** Returns the op, or throws INVALID_ARGUMENT if its declarations are malformed or disagree. */
  OpDefinition build() {
    try {
      require(
          properties.getName().matches("[A-Z_][\\w>]*"),
          "It is not an op name such as 'AcmeShift'.");
      // Which attributes are lengths shows only once the arguments have been read.
      OpSignature draft = define(Set.of(), false).signature();
      Set<String> lengths = new HashSet<>();
      arguments(draft)
          .forEach(arg -> lengths.add(arg.isTypeList() ? arg.typeAttr() : arg.countAttr()));
      boolean usesResource = arguments(draft).anyMatch(arg -> arg.type() == DType.RESOURCE);
      OpDefinition op = define(lengths, properties.getIsStateful() || usesResource);
      check(op.signature());
      return op;
    } catch (MillraceException e) {
      throw e.at("Cannot define the op '" + properties.getName() + "'");
    }
  }

  private OpDefinition define(Set<String> lengths, boolean isStateful) {
    List<String> ins = inputs.stream().map(OpSpecs::argument).toList();
    List<String> outs = outputs.stream().map(OpSpecs::argument).toList();
    List<String> all = attrs.stream().map(spec -> OpSpecs.attribute(spec, lengths)).toList();
    OpSignature signature =
        SignatureSyntax.parse(
            String.join(
                "|",
                properties.getName(),
                String.join(";", ins),
                String.join(";", outs),
                String.join(";", all),
                isStateful ? "stateful" : ""));
    OpDef proto = properties.clone().mergeFrom(OpProtos.encode(signature)).build();
    return new OpDefinition(signature, proto, ins, outs, all, shapeFunction);
  }

  private static void check(OpSignature op) {
    Set<String> names = new HashSet<>();
    Stream.concat(
            arguments(op).map(ArgSignature::name), op.attrs().stream().map(AttrSignature::name))
        .forEach(name -> require(names.add(name), "The name '%s' is declared twice.", name));
    for (AttrSignature attr : op.attrs()) {
      Object initial = attr.defaultValue();
      if (initial != null) {
        attr.check(initial);
      }
    }
    arguments(op)
        .filter(arg -> !arg.countAttr().isEmpty())
        .forEach(arg ->
            require(
                !arg.isTypeList()
                    && op.attr(arg.countAttr())
                        .filter(attr -> attr.typeName().equals("int"))
                        .isPresent(),
                "'%s' needs one dtype, and the attribute '%s: int'.",
                arg.name(),
                arg.countAttr()));
  }

  private static Stream<ArgSignature> arguments(OpSignature op) {
    return Stream.concat(op.inputs().stream(), op.outputs().stream());
  }
}
