package dev.millrace.device;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Operands;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceStream;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One run of a device's kernel, which holds its temporary blocks until its work is queued. */
final class ManagedCall extends DeviceCall {
  private final ManagedDevice device;
  private final ManagedKernel kernel;
  private final Operands call;
  private final List<DType> outputTypes;
  private final @Nullable DeviceTensor[] inputs;
  private final List<DeviceValue> temporaries = new ArrayList<>();
  private long bytesAllocated;

  ManagedCall(ManagedKernel kernel, Operands call) {
    this.device = kernel.device;
    this.kernel = kernel;
    this.call = call;
    this.outputTypes = kernel.outputTypes;
    this.inputs = new DeviceTensor[call.inputCount()];
  }

  @Override
  public DeviceStream stream() {
    return device.stream();
  }

  @Override
  public int inputCount() {
    return inputs.length;
  }

  @Override
  public int outputCount() {
    return outputTypes.size();
  }

  @Override
  public Shape inputShape(int index) {
    return call.input(index).shape();
  }

  @Override
  public DeviceTensor input(int index) {
    DeviceTensor known = inputs[index];
    if (known == null) {
      HostTensor lasting = device.lasting(call.input(index), kernel.recurs(index));
      known = lasting != null ? new ManagedTensor(lasting) : upload(index);
      inputs[index] = known;
    }
    return known;
  }

  private DeviceTensor upload(int index) {
    HostTensor earlier = call.uploadOf(index);
    if (earlier != null && device.holds(earlier)) {
      return new ManagedTensor(earlier);
    }
    HostTensor copy = device.upload(call.input(index));
    call.offerUpload(index, copy);
    return temporary(copy);
  }

  @Override
  public Tensor hostInput(int index) {
    if (!kernel.recurs(index)) {
      kernel.noteUseOfHost();
    }
    return fetch(index);
  }

  @Override
  public void check(int index, Consumer<Tensor> check) {
    kernel.noteCheck(index);
    Capture capture = device.recordings.current();
    if (capture == null || kernel.recurs(index)) {
      check.accept(fetch(index));
    } else {
      capture.addCheck(call.input(index), check);
    }
  }

  private Tensor fetch(int index) {
    return Bridge.tensor(call.input(index).fetched());
  }

  @Override
  public Shape outputShape(int index) {
    return call.outputShape(index);
  }

  @Override
  public boolean isNeeded(int index) {
    return call.isNeeded(index);
  }

  @Override
  public DeviceTensor output(int index) {
    DeviceTensor output = allocate(outputTypes.get(index), outputShape(index));
    setOutput(index, output);
    return output;
  }

  @Override
  public DeviceTensor allocate(DType dtype, Shape shape) {
    HostTensor value = device.allocate(dtype, shape);
    bytesAllocated += ManagedDevice.bytes(value);
    return temporary(value);
  }

  private DeviceTensor temporary(HostTensor value) {
    if (value.buffer() instanceof DeviceValue buffer) {
      buffer.hold();
      temporaries.add(buffer);
    }
    return new ManagedTensor(value);
  }

  @Override
  public void setOutput(int index, DeviceTensor value) {
    set(index, ((ManagedTensor) value).value());
  }

  @Override
  public void setOutput(int index, Tensor value) {
    kernel.noteUseOfHost();
    set(index, Bridge.host(value));
  }

  private void set(int index, HostTensor value) {
    if (value.dtype() != outputTypes.get(index)
        || !outputShape(index).isCompatibleWith(value.shape())) {
      throw StatusCode.INTERNAL.error(
          "The kernel gave a %s as output %d, which must be %s%s.",
          value, index, outputTypes.get(index), outputShape(index));
    }
    call.setOutput(index, value);
  }

  long bytesAllocated() {
    return bytesAllocated;
  }

  void end() {
    for (DeviceValue value : temporaries) {
      value.block.origin = device.queue.continuing(value.block.origin);
      value.drop();
    }
  }
}
