package dev.millrace.accelerator.plugin;

import dev.millrace.spi.DeviceTensor;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The bytes behind {@code TF_Tensor}s, with a count of the tensors and runs that hold them. */
final class TensorMemory {
  static final int ALIGNMENT = 64;

  enum Origin {
    HOST,
    DEVICE,
    /** The plugin's own, which may be in either place. */
    PLUGIN
  }

  final Origin origin;
  final long address;
  final long bytes;
  private final Runnable free;
  private final AtomicInteger holders = new AtomicInteger();
  private volatile @Nullable DeviceTensor onDevice;

  private TensorMemory(Origin origin, long address, long bytes, Runnable free) {
    this.origin = origin;
    this.address = address;
    this.bytes = bytes;
    this.free = free;
  }

  /** The collector frees it, so all that a holder does is keep it reachable. */
  @SuppressWarnings("ReachabilityFenceUsage")
  static TensorMemory onHost(long bytes) {
    MemorySegment segment = Arena.ofAuto().allocate(bytes, ALIGNMENT);
    return new TensorMemory(
        Origin.HOST, segment.address(), bytes, () -> Reference.reachabilityFence(segment));
  }

  static TensorMemory onDevice(DeviceTensor tensor) {
    long bytes = (long) tensor.size() * tensor.dtype().byteSize();
    var memory =
        new TensorMemory(Origin.DEVICE, ((Block) tensor.memory()).deviceAddress(), bytes, () -> {});
    memory.onDevice = tensor;
    return memory;
  }

  static TensorMemory ofPlugin(long address, long bytes, Runnable free) {
    return new TensorMemory(Origin.PLUGIN, address, bytes, free);
  }

  @Nullable DeviceTensor deviceTensor() {
    return onDevice;
  }

  void hold() {
    holders.incrementAndGet();
  }

  void release() {
    if (holders.decrementAndGet() == 0) {
      free.run();
    }
  }

  /** Ends a run's hold on device memory, which lives on if the plugin still has a tensor of it. */
  void outliveRun() {
    DeviceTensor tensor = onDevice;
    if (tensor != null && holders.decrementAndGet() > 0) {
      onDevice = tensor.kept();
    }
  }
}
