package dev.millrace.graph;

import dev.millrace.format.ShapeProtos;
import dev.millrace.proto.OpDef;
import dev.millrace.types.DType;
import java.util.List;

/** Op and function signatures as {@code OpDef} messages. */
public final class SignatureProtos {
  private SignatureProtos() {}

  public static OpSignature decode(OpDef proto) {
    return new OpSignature(
        proto.getName(),
        proto.getInputArgList().stream().map(SignatureProtos::argument).toList(),
        proto.getOutputArgList().stream().map(SignatureProtos::argument).toList(),
        proto.getAttrList().stream().map(SignatureProtos::attribute).toList(),
        proto.getIsStateful());
  }

  private static ArgSignature argument(OpDef.ArgDef proto) {
    boolean isTypeList = !proto.getTypeListAttr().isEmpty();
    String typeAttr = isTypeList ? proto.getTypeListAttr() : proto.getTypeAttr();
    DType type = typeAttr.isEmpty() ? ShapeProtos.dtype(proto.getTypeValue()) : null;
    return new ArgSignature(
        proto.getName(), type, typeAttr, proto.getNumberAttr(), isTypeList, proto.getIsRef());
  }

  private static AttrSignature attribute(OpDef.AttrDef proto) {
    String type = proto.getType();
    boolean isList = type.startsWith("list(") && type.endsWith(")");
    return new AttrSignature(
        proto.getName(),
        SignatureSyntax.kind(isList ? type.substring("list(".length(), type.length() - 1) : type),
        isList,
        AttrProtos.decode(proto.getAllowedValues(), Attributes.NONE) instanceof List<?> allowed
            ? List.copyOf(allowed)
            : List.of(),
        proto.getHasMinimum() ? proto.getMinimum() : Long.MIN_VALUE,
        proto.hasDefaultValue()
            ? AttrProtos.decode(proto.getDefaultValue(), Attributes.NONE)
            : null);
  }
}
