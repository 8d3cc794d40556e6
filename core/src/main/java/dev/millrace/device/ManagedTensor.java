package dev.millrace.device;

import dev.millrace.host.HostTensor;
import dev.millrace.spi.DeviceMemory;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;

/** A tensor whose elements are a {@link DeviceValue}. */
final class ManagedTensor extends DeviceTensor {
  private final HostTensor value;

  ManagedTensor(HostTensor value) {
    this.value = value;
  }

  HostTensor value() {
    return value;
  }

  @Override
  public DType dtype() {
    return value.dtype();
  }

  @Override
  public Shape shape() {
    return value.shape();
  }

  @Override
  public int size() {
    return value.size();
  }

  @Override
  public DeviceMemory memory() {
    return DeviceValue.of(value).memory();
  }

  @Override
  public DeviceTensor reshape(Shape shape) {
    return new ManagedTensor(value.reshape(shape));
  }

  @Override
  public DeviceTensor kept() {
    return new ManagedTensor(value.kept());
  }

  @Override
  public String toString() {
    return value.toString();
  }
}
