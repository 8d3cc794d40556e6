package dev.millrace.accelerator.plugin;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.millrace.spi.Accelerator;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.spi.DeviceMemory;
import dev.millrace.spi.DeviceOp;
import dev.millrace.spi.DeviceStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One device of a plugin's {@link Platform}. */
final class PluginDevice implements Accelerator {
  // SP_Device
  private static final int HARDWARE_NAME = 32;
  private static final int VENDOR = 40;

  private final Platform platform;
  private final int ordinal;
  private final Executor executor;
  private final String description;
  private final long memoryBytes;

  PluginDevice(Platform platform, int ordinal, Struct device, Executor executor) {
    this.platform = platform;
    this.ordinal = ordinal;
    this.executor = executor;
    String hardware = device.text(HARDWARE_NAME);
    String vendor = device.text(VENDOR);
    description =
        (hardware.isEmpty() ? platform.name() : hardware)
            + (vendor.isEmpty() ? "" : " (" + vendor + ")");
    try (var arena = Arena.ofConfined()) {
      MemorySegment total = arena.allocate(JAVA_LONG);
      long free = arena.allocate(JAVA_LONG).address();
      byte known = (byte) executor.call(ExecutorEntry.DEVICE_MEMORY_USAGE, free, total.address());
      memoryBytes = known == 0 ? 0 : Math.max(0, total.get(JAVA_LONG, 0));
    }
  }

  @Override
  public String description() {
    return description;
  }

  @Override
  public long memoryBytes() {
    return memoryBytes;
  }

  @Override
  public boolean wantsPooling() {
    return platform.wantsPooling();
  }

  @Override
  public @Nullable DeviceMemory allocate(long bytes) {
    var block = new Block();
    executor.call(ExecutorEntry.ALLOCATE, bytes, 0, block.address());
    return block.deviceAddress() == 0 ? null : block;
  }

  @Override
  public void free(DeviceMemory memory) {
    try {
      executor.call(ExecutorEntry.DEALLOCATE, ((Block) memory).address());
    } finally {
      Reference.reachabilityFence(memory);
    }
  }

  @Override
  public DeviceStream newStream() {
    return new PluginStream(executor);
  }

  @Override
  public Set<String> ops() {
    return KernelRegistry.ops(platform.type());
  }

  @Override
  public @Nullable DeviceKernel kernel(DeviceOp op) {
    var node = PluginNode.of(op.node(), OpRegistry.get(op.op()), op.attrs());
    return PluginKernel.choose(platform.type(), ordinal, node);
  }
}
