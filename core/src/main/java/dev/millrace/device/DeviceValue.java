package dev.millrace.device;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Resident;
import dev.millrace.host.Storage;
import dev.millrace.spi.DeviceMemory;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.lang.ref.Reference;
import java.util.Objects;

/** One reference to the block that holds the elements of a tensor. */
final class DeviceValue extends Resident {
  final DeviceBlock block;

  private final DType dtype;
  private final int size;

  private DeviceValue(DeviceBlock block, DType dtype, int size) {
    this.block = block;
    this.dtype = dtype;
    this.size = size;
    block.retain();
  }

  /** Returns a tensor with a new reference to a block, which nothing holds yet. */
  static HostTensor in(DeviceBlock block, DType dtype, Shape shape) {
    return HostTensor.onDevice(dtype, shape, new DeviceValue(block, dtype, Storage.sizeOf(shape)));
  }

  /** Returns the elements of a tensor that is on a device. */
  static DeviceValue of(HostTensor tensor) {
    return (DeviceValue) Objects.requireNonNull(tensor.resident());
  }

  /** Returns the block for work that is about to be queued, or captured. */
  DeviceMemory memory() {
    Capture capture = block.owner.recordings.current();
    if (capture != null) {
      capture.hold(block);
    }
    return block.lease.memory();
  }

  @Override
  public String device() {
    return block.owner.name().toString();
  }

  @Override
  protected Object array() {
    Object known = block.array;
    if (known == null) {
      try {
        // Threads that race here get equal arrays.
        known = block.owner.download(block, dtype, size);
      } finally {
        Reference.reachabilityFence(this);
      }
      block.array = known;
    }
    return known;
  }

  @Override
  protected Resident share() {
    block.ofVariable = this;
    return new DeviceValue(block, dtype, size);
  }

  @Override
  protected void giveBack() {
    block.release();
  }
}
