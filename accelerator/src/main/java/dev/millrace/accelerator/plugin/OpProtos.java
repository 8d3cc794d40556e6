package dev.millrace.accelerator.plugin;

import dev.millrace.graph.ArgSignature;
import dev.millrace.graph.AttrProtos;
import dev.millrace.graph.AttrSignature;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.OpSignature;
import dev.millrace.proto.AttrValue;
import dev.millrace.proto.OpDef;
import dev.millrace.types.DType;

/** Writes op signatures as {@code OpDef} messages, for plugins that ask which ops exist. */
final class OpProtos {
  private OpProtos() {}

  static OpDef encode(OpSignature op) {
    return OpDef.newBuilder()
        .setName(op.name())
        .addAllInputArg(op.inputs().stream().map(OpProtos::argument).toList())
        .addAllOutputArg(op.outputs().stream().map(OpProtos::argument).toList())
        .addAllAttr(op.attrs().stream().map(OpProtos::attribute).toList())
        .setIsStateful(op.isStateful())
        .build();
  }

  static AttrValue value(Object value) {
    return AttrProtos.encode(Attributes.of("value", value)).values().iterator().next();
  }

  private static OpDef.ArgDef argument(ArgSignature arg) {
    var proto =
        OpDef.ArgDef.newBuilder()
            .setName(arg.name())
            .setNumberAttr(arg.countAttr())
            .setIsRef(arg.isRef());
    DType type = arg.type();
    if (type != null) {
      proto.setTypeValue(type.number());
    } else if (arg.isTypeList()) {
      proto.setTypeListAttr(arg.typeAttr());
    } else {
      proto.setTypeAttr(arg.typeAttr());
    }
    return proto.build();
  }

  private static OpDef.AttrDef attribute(AttrSignature attr) {
    var proto = OpDef.AttrDef.newBuilder().setName(attr.name()).setType(attr.typeName());
    if (!attr.allowed().isEmpty()) {
      proto.setAllowedValues(value(attr.allowed()));
    }
    if (attr.minimum() != Long.MIN_VALUE) {
      proto.setHasMinimum(true).setMinimum(attr.minimum());
    }
    Object initial = attr.defaultValue();
    if (initial != null) {
      proto.setDefaultValue(value(initial));
    }
    return proto.build();
  }
}
