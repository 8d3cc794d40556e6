package dev.millrace.accelerator.plugin;

import dev.millrace.accelerator.plugin.KernelDefinition.Constraint;
import dev.millrace.proto.AttrValue;
import dev.millrace.shaded.protobuf.ByteString;
import dev.millrace.shaded.protobuf.InvalidProtocolBufferException;
import dev.millrace.shaded.protobuf.UnknownFieldSet;
import dev.millrace.shaded.protobuf.UnknownFieldSet.Field;
import dev.millrace.types.StatusCode;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Kernels as {@code KernelDef} messages, which nothing but plugins reads or writes. */
final class KernelProtos {
  // KernelList
  private static final int KERNEL = 1;

  // KernelDef
  private static final int OP = 1;
  private static final int DEVICE_TYPE = 2;
  private static final int CONSTRAINT = 3;
  private static final int HOST_MEMORY_ARG = 4;
  private static final int LABEL = 5;
  private static final int PRIORITY = 6;

  // KernelDef.AttrConstraint
  private static final int ATTR_NAME = 1;
  private static final int ALLOWED_VALUES = 2;

  private KernelProtos() {}

  /** Returns a serialized {@code KernelList}. */
  static byte[] list(List<KernelDefinition> kernels) {
    var list = UnknownFieldSet.newBuilder();
    kernels.forEach(kernel -> add(list, KERNEL, encode(kernel)));
    return list.build().toByteArray();
  }

  private static ByteString encode(KernelDefinition kernel) {
    var fields = UnknownFieldSet.newBuilder();
    addText(fields, OP, kernel.op);
    addText(fields, DEVICE_TYPE, kernel.deviceType);
    kernel.constraints.forEach(constraint -> add(fields, CONSTRAINT, encode(constraint)));
    new TreeSet<>(kernel.hostArguments).forEach(name -> addText(fields, HOST_MEMORY_ARG, name));
    addText(fields, LABEL, kernel.label);
    fields.addField(PRIORITY, Field.newBuilder().addVarint(kernel.priority).build());
    return fields.build().toByteString();
  }

  private static ByteString encode(Constraint constraint) {
    var types =
        AttrValue.ListValue.newBuilder().addAllTypeValue(new TreeSet<>(constraint.allowed()));
    var fields = UnknownFieldSet.newBuilder();
    addText(fields, ATTR_NAME, constraint.attr());
    add(fields, ALLOWED_VALUES, AttrValue.newBuilder().setList(types).build().toByteString());
    return fields.build().toByteString();
  }

  private static void addText(UnknownFieldSet.Builder fields, int number, String text) {
    add(fields, number, ByteString.copyFromUtf8(text));
  }

  private static void add(UnknownFieldSet.Builder fields, int number, ByteString value) {
    fields.mergeLengthDelimitedField(number, value);
  }

  /** Returns the same functions, described by a serialized {@code KernelDef}. */
  static KernelDefinition redefine(KernelDefinition old, byte[] message) {
    var kernel = new KernelDefinition(old.create, old.compute, old.destroy, old.isAsync);
    try {
      var fields = UnknownFieldSet.parseFrom(message);
      kernel.op = text(fields, OP);
      kernel.deviceType = text(fields, DEVICE_TYPE);
      for (ByteString bytes : values(fields, CONSTRAINT)) {
        var constraint = UnknownFieldSet.parseFrom(bytes);
        Set<Integer> allowed = new HashSet<>();
        for (ByteString value : values(constraint, ALLOWED_VALUES)) {
          allowed.addAll(AttrValue.parseFrom(value).getList().getTypeValueList());
        }
        kernel.constraints.add(new Constraint(text(constraint, ATTR_NAME), allowed));
      }
      values(fields, HOST_MEMORY_ARG)
          .forEach(name -> kernel.hostArguments.add(name.toStringUtf8()));
      kernel.label = text(fields, LABEL);
      fields
          .getField(PRIORITY)
          .getVarintList()
          .forEach(value -> kernel.priority = value.intValue());
      return kernel;
    } catch (InvalidProtocolBufferException e) {
      throw StatusCode.INVALID_ARGUMENT.error(e, "The KernelDef cannot be parsed.");
    }
  }

  private static List<ByteString> values(UnknownFieldSet fields, int number) {
    return fields.getField(number).getLengthDelimitedList();
  }

  private static String text(UnknownFieldSet fields, int number) {
    List<ByteString> values = values(fields, number);
    return values.isEmpty() ? "" : values.getLast().toStringUtf8();
  }
}
