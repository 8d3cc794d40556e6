package dev.millrace.accelerator.plugin;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.host.HostTensor;
import dev.millrace.host.RawBytes;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.lang.foreign.MemorySegment;

/** What a {@code TF_Tensor} stands for: a dtype and a shape that fit in some memory. */
record PluginTensor(DType dtype, Shape shape, TensorMemory memory) {
  PluginTensor {
    if (byteSize(dtype, shape) > memory.bytes) {
      throw StatusCode.INVALID_ARGUMENT.error(
          "A %s%s does not fit in %d bytes.", dtype, shape, memory.bytes);
    }
  }

  static PluginTensor onHost(DType dtype, Shape shape) {
    return new PluginTensor(dtype, shape, TensorMemory.onHost(byteSize(dtype, shape)));
  }

  static PluginTensor copyOf(HostTensor value) {
    PluginTensor copy = onHost(value.dtype(), value.shape());
    RawBytes.write(value, 0, value.size(), copy.hostBytes().asByteBuffer());
    return copy;
  }

  static PluginTensor of(DeviceTensor value) {
    return new PluginTensor(value.dtype(), value.shape(), TensorMemory.onDevice(value));
  }

  static long byteSize(DType dtype, Shape shape) {
    if (dtype.byteSize() == 0) {
      throw StatusCode.UNIMPLEMENTED.error("A plugin cannot use tensors of type %s.", dtype);
    }
    return Math.multiplyExact(shape.elementCount(), dtype.byteSize());
  }

  long byteSize() {
    return byteSize(dtype, shape);
  }

  /** Returns a tensor of this dtype and shape, with a copy of the given elements. */
  Tensor decode(MemorySegment elements) {
    return Bridge.tensor(RawBytes.decode(dtype, shape, elements.asByteBuffer()));
  }

  /** Returns the elements, which must be in host memory. */
  MemorySegment hostBytes() {
    return Native.memory(memory.address, byteSize());
  }
}
