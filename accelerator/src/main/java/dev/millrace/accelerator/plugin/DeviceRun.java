package dev.millrace.accelerator.plugin;

import dev.millrace.accelerator.plugin.TensorMemory.Origin;
import dev.millrace.bridge.Bridge;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/** A run of a kernel on one of a plugin's devices. */
final class DeviceRun extends KernelRun {
  private final DeviceCall call;
  private final PluginStream stream;

  DeviceRun(PluginKernel kernel, DeviceCall call) {
    super(kernel);
    this.call = call;
    this.stream = (PluginStream) call.stream();
  }

  @Override
  void addInputs() {
    stream.limitHeldMemory();
    for (int i = 0; i < call.inputCount(); i++) {
      addInput(
          kernel.hostInputs.get(i)
              ? PluginTensor.copyOf(Bridge.host(call.hostInput(i)))
              : PluginTensor.of(call.input(i)));
    }
    stream.finishUploads();
  }

  @Override
  long streamHandle() {
    return stream.handle();
  }

  @Override
  boolean hasOwnMemory() {
    return true;
  }

  @Override
  PluginTensor allocateOnDevice(DType dtype, Shape shape) {
    return PluginTensor.of(call.allocate(dtype, shape));
  }

  @Override
  boolean isNeeded(int output) {
    return call.isNeeded(output);
  }

  @Override
  void deliver(int index, PluginTensor output) {
    DeviceTensor whole = output.memory().deviceTensor();
    if (whole != null
        && whole.dtype() == output.dtype()
        && whole.size() == output.shape().elementCount()) {
      call.setOutput(index, whole.reshape(output.shape()));
    } else {
      call.setOutput(index, output.decode(fetch(output, isHostOutput(index))));
    }
  }

  /** Returns the bytes of an output that the runtime cannot take where it lies. */
  private MemorySegment fetch(PluginTensor output, boolean isHostOutput) {
    TensorMemory memory = output.memory();
    if (output.byteSize() == 0) {
      return MemorySegment.ofArray(new byte[0]);
    }
    if (memory.origin == Origin.HOST || (memory.origin == Origin.PLUGIN && isHostOutput)) {
      stream.finish(); // Work on the stream may be writing it.
      return output.hostBytes();
    }
    DeviceTensor whole = memory.deviceTensor();
    var source = whole != null ? whole.memory() : Block.over(memory.address, memory.bytes);
    var bytes = MemorySegment.ofArray(new byte[Math.toIntExact(output.byteSize())]);
    try {
      stream.await(stream.download(source, bytes));
    } finally {
      Reference.reachabilityFence(source);
    }
    return bytes;
  }

  @Override
  void release(TensorMemory memory) {
    if (memory.origin == Origin.DEVICE) {
      memory.outliveRun();
    } else {
      stream.holdUntilDone(memory.bytes, memory::release);
    }
  }
}
