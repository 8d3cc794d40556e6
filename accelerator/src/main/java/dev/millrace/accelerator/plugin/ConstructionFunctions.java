package dev.millrace.accelerator.plugin;

import dev.millrace.graph.AttrProtos;
import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.proto.NodeDef;
import dev.millrace.shaded.protobuf.ByteString;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.Arrays;
import java.util.List;
import java.util.function.ObjLongConsumer;

/** The host functions that a kernel calls while it is made, most of which read an attribute. */
final class ConstructionFunctions {
  private static final String PREFIX = "TF_OpKernelConstruction_";

  private ConstructionFunctions() {}

  static void define(HostFunctions host) {
    getters(host, "Type", DType.class, 4, (dtype, to) -> Native.putInt(to, dtype.number()));
    getters(host, "Int32", Long.class, 4, (number, to) -> Native.putInt(to, narrow(number)));
    getters(host, "Int64", Long.class, 8, (number, to) -> Native.putLong(to, number));
    getters(
        host, "Float", Float.class, 4, (x, to) -> Native.putInt(to, Float.floatToRawIntBits(x)));
    getters(host, "Bool", Boolean.class, 1, (on, to) -> Native.putBytes(to, (byte) (on ? 1 : 0)));
    getters(
        host,
        "Tensor",
        HostTensor.class,
        8,
        (tensor, to) -> Native.putLong(to, TensorFunctions.give(PluginTensor.copyOf(tensor))));
    host.action(PREFIX + "GetAttrSize", ConstructionFunctions::size);
    host.action(PREFIX + "GetAttrString", ConstructionFunctions::string);
    host.action(PREFIX + "GetAttrStringList", ConstructionFunctions::strings);
    host.action(PREFIX + "GetAttrTensorShape", ConstructionFunctions::shape);
    host.function(
        PREFIX + "GetAttrFunction",
        a ->
            HostLibrary.newBuffer(
                OpProtos.value(attrs(a).getFunction(a.string(1))).getFunc().toByteArray()));
    host.predicate(PREFIX + "HasAttr", a -> attrs(a).has(a.string(1)));
    host.function(PREFIX + "GetName", a -> kernel(a).name.address());
    host.function(PREFIX + "GetNodeDef", a -> HostLibrary.newBuffer(nodeDef(kernel(a))));
    host.action(PREFIX + "Failure", a -> kernel(a).refuse(Status.failure(a.get(1))));
  }

  /** Defines the functions for one value and for a list of them, each {@code width} bytes in C. */
  private static <T> void getters(
      HostFunctions host, String kind, Class<T> type, int width, ObjLongConsumer<T> write) {
    host.action(
        PREFIX + "GetAttr" + kind,
        a -> {
          Object value = attrs(a).get(a.string(1));
          if (!type.isInstance(value)) {
            throw StatusCode.INVALID_ARGUMENT.error(
                "Attribute '%s' is of another kind.", a.string(1));
          }
          write.accept(type.cast(value), a.get(2));
        });
    host.action(
        PREFIX + "GetAttr" + kind + "List",
        a -> {
          List<T> values = attrs(a).getList(a.string(1), type);
          for (int i = 0; i < Math.min(values.size(), a.integer(3)); i++) {
            write.accept(values.get(i), a.get(2) + (long) i * width);
          }
        });
  }

  private static PluginKernel kernel(Arguments a) {
    return PluginKernel.UNDER_CONSTRUCTION.get(a.get(0));
  }

  private static Attributes attrs(Arguments a) {
    return kernel(a).node.attrs();
  }

  private static int narrow(long number) {
    if (number != (int) number) {
      throw StatusCode.INVALID_ARGUMENT.error("%d does not fit in 32 bits.", number);
    }
    return (int) number;
  }

  /** Gives the length of a list, and the bytes of strings or the ranks of shapes; or else -1. */
  private static void size(Arguments a) {
    Object value = attrs(a).asMap().get(a.string(1));
    if (value == null) {
      throw StatusCode.INVALID_ARGUMENT.error("There is no attribute '%s'.", a.string(1));
    }
    Native.putInt(a.get(2), value instanceof List<?> items ? items.size() : -1);
    Native.putInt(a.get(3), extent(value));
  }

  private static int extent(Object value) {
    return switch (value) {
      case ByteString text -> text.size();
      case Shape shape -> shape.hasRank() ? shape.rank() : -1;
      case List<?> items
          when !items.isEmpty()
              && (items.getFirst() instanceof ByteString || items.getFirst() instanceof Shape) ->
          items.stream().mapToInt(item -> Math.max(0, extent(item))).sum();
      default -> -1;
    };
  }

  /** Copies as much as fits, with no terminator. */
  private static void string(Arguments a) {
    byte[] text = attrs(a).getBytes(a.string(1));
    boolean fits = Long.compareUnsigned(text.length, a.get(3)) <= 0;
    Native.putBytes(a.get(2), fits ? text : Arrays.copyOf(text, a.integer(3)));
  }

  private static void strings(Arguments a) {
    List<ByteString> texts = attrs(a).getList(a.string(1), ByteString.class);
    long used = 0;
    for (int i = 0; i < Math.min(texts.size(), a.integer(4)); i++) {
      ByteString text = texts.get(i);
      if (Long.compareUnsigned(used + text.size(), a.get(6)) > 0) {
        throw StatusCode.INVALID_ARGUMENT.error("The strings do not fit in %d bytes.", a.get(6));
      }
      Native.putLong(a.get(2) + (long) i * Long.BYTES, a.get(5) + used);
      Native.putLong(a.get(3) + (long) i * Long.BYTES, text.size());
      Native.putBytes(a.get(5) + used, text.toByteArray());
      used += text.size();
    }
  }

  private static void shape(Arguments a) {
    Shape shape = attrs(a).getShape(a.string(1));
    if (!shape.hasRank() || shape.rank() != a.get(3)) {
      throw StatusCode.INVALID_ARGUMENT.error("The shape %s is not of rank %d.", shape, a.get(3));
    }
    for (int axis = 0; axis < shape.rank(); axis++) {
      Native.putLong(a.get(2) + (long) axis * Long.BYTES, shape.size(axis));
    }
  }

  private static byte[] nodeDef(PluginKernel kernel) {
    return NodeDef.newBuilder()
        .setName(kernel.node.name())
        .setOp(kernel.node.op())
        .setDevice(kernel.device.toString())
        .putAllAttr(AttrProtos.encode(kernel.node.attrs()))
        .build()
        .toByteArray();
  }
}
