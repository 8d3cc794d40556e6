package dev.millrace.spi;

import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Objects;

/**
 * A tensor in an {@link Accelerator}'s memory, for the length of one {@link DeviceCall}. Its
 * elements start the block, in row-major order and little-endian; a boolean is a byte, 0 or 1.
 */
public final class DeviceTensor {
  private final HostTensor value;

  DeviceTensor(HostTensor value) {
    this.value = value;
  }

  HostTensor value() {
    return value;
  }

  /** Returns the type of the elements. */
  public DType dtype() {
    return value.dtype();
  }

  /** Returns the shape, which is fully known. */
  public Shape shape() {
    return value.shape();
  }

  /** Returns the number of elements. */
  public int size() {
    return value.size();
  }

  /** Returns the block, which may be longer than the tensor. An empty tensor has one too. */
  public DeviceMemory memory() {
    return ((DeviceValue) Objects.requireNonNull(value.resident())).memory();
  }

  /** Returns the same elements in another shape of the same size. */
  public DeviceTensor reshape(Shape shape) {
    return new DeviceTensor(value.reshape(shape));
  }

  /** Returns this tensor for use in later calls too. Its memory lasts while it is reachable. */
  public DeviceTensor kept() {
    return new DeviceTensor(value.kept());
  }

  /** Returns the dtype and the shape. */
  @Override
  public String toString() {
    return value.toString();
  }
}
