package dev.millrace.accelerator.plugin;

import dev.millrace.graph.AttrProtos;
import dev.millrace.graph.Attributes;
import dev.millrace.proto.AttrValue;
import dev.millrace.proto.TensorProto;
import dev.millrace.shaded.protobuf.InvalidProtocolBufferException;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;

/** The host functions of {@code TF_Tensor}. */
final class TensorFunctions {
  private static final Handles<AtomicReference<PluginTensor>> TENSORS = new Handles<>("TF_Tensor");

  private TensorFunctions() {}

  /** Returns a new {@code TF_Tensor}, which holds the memory until the plugin deletes it. */
  static long give(PluginTensor tensor) {
    tensor.memory().hold();
    return TENSORS.add(new AtomicReference<>(tensor));
  }

  static PluginTensor get(long handle) {
    return Objects.requireNonNull(TENSORS.get(handle).get());
  }

  static void define(HostFunctions host) {
    host.function(
        "TF_DataTypeSize",
        a ->
            Arrays.stream(DType.values())
                .filter(dtype -> dtype.number() == a.integer(0))
                .mapToInt(DType::byteSize)
                .sum());
    host.function("TF_TensorDefaultAlignment", _ -> TensorMemory.ALIGNMENT);
    host.function("TF_NewTensor", TensorFunctions::wrap);
    host.function(
        "TF_AllocateTensor",
        a -> {
          long bytes = Math.max(a.get(3), PluginTensor.byteSize(a.dtype(0), a.shape(1)));
          return give(new PluginTensor(a.dtype(0), a.shape(1), TensorMemory.onHost(bytes)));
        });
    host.action("TF_DeleteTensor", a -> delete(a.get(0)));
    host.function("TF_TensorType", a -> get(a.get(0)).dtype().number());
    host.function("TF_NumDims", a -> get(a.get(0)).shape().rank());
    host.function("TF_Dim", a -> size(get(a.get(0)).shape(), a.integer(1)));
    host.function("TF_TensorElementCount", a -> get(a.get(0)).shape().elementCount());
    host.function("TF_TensorByteSize", a -> get(a.get(0)).byteSize());
    host.function("TF_TensorData", a -> get(a.get(0)).memory().address);
    host.predicate(
        "TF_TensorIsAligned", a -> get(a.get(0)).memory().address % TensorMemory.ALIGNMENT == 0);
    host.action(
        "TF_SetShape",
        a -> {
          PluginTensor old = get(a.get(0));
          replace(a.get(0), new PluginTensor(old.dtype(), a.shape(1), old.memory()));
        });
    host.action(
        "TF_TensorBitcastFrom",
        a -> replace(a.get(2), bitcast(get(a.get(0)), a.dtype(1), a.shape(3))));
    host.action("TF_TensorFromProto", a -> replace(a.get(1), parse(a.get(0))));
  }

  /** Reads the {@code TensorProto} in a {@code TF_Buffer}. */
  private static PluginTensor parse(long buffer) {
    long[] dataAndLength = Native.longs(buffer, 2);
    try {
      var bytes = Native.memory(dataAndLength[0], dataAndLength[1]).asByteBuffer();
      var value = AttrValue.newBuilder().setTensor(TensorProto.parseFrom(bytes)).build();
      return PluginTensor.copyOf(
          AttrProtos.decode(Map.of("value", value), Attributes.NONE).getTensor("value"));
    } catch (InvalidProtocolBufferException e) {
      throw StatusCode.INVALID_ARGUMENT.error(e, "The TensorProto cannot be parsed.");
    }
  }

  private static long wrap(Arguments a) {
    long data = a.get(3);
    long length = a.get(4);
    long deallocator = a.get(5);
    long state = a.get(6);
    Runnable free = () -> Native.callIfPresent(deallocator, data, length, state);
    if (length < PluginTensor.byteSize(a.dtype(0), a.shape(1))) {
      free.run();
      return 0;
    }
    return give(
        new PluginTensor(a.dtype(0), a.shape(1), TensorMemory.ofPlugin(data, length, free)));
  }

  private static void delete(long handle) {
    if (handle != 0) {
      PluginTensor tensor = get(handle);
      TENSORS.remove(handle);
      tensor.memory().release();
    }
  }

  private static long size(Shape shape, int axis) {
    if (axis < 0 || axis >= shape.rank()) {
      throw StatusCode.OUT_OF_RANGE.error("The shape %s has no axis %d.", shape, axis);
    }
    return shape.size(axis);
  }

  private static PluginTensor bitcast(PluginTensor from, DType dtype, Shape shape) {
    if (PluginTensor.byteSize(dtype, shape) != from.byteSize()) {
      throw StatusCode.INVALID_ARGUMENT.error(
          "A %s%s and a %s%s differ in size.", from.dtype(), from.shape(), dtype, shape);
    }
    return new PluginTensor(dtype, shape, from.memory());
  }

  private static void replace(long handle, PluginTensor tensor) {
    PluginTensor old = get(handle);
    tensor.memory().hold();
    TENSORS.get(handle).set(tensor);
    old.memory().release();
  }
}
