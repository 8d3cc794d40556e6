package dev.millrace.accelerator.opencl;

import static dev.millrace.accelerator.opencl.Driver.Entry.CREATE_BUFFER;
import static dev.millrace.accelerator.opencl.Driver.Entry.CREATE_CONTEXT;
import static dev.millrace.accelerator.opencl.Driver.Entry.CREATE_QUEUE;
import static dev.millrace.accelerator.opencl.Driver.Entry.FINISH;
import static dev.millrace.accelerator.opencl.Driver.Entry.MIGRATE_BUFFERS;
import static dev.millrace.accelerator.opencl.Driver.Entry.RELEASE_BUFFER;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;

import dev.millrace.accelerator.lowering.KernelTable;
import dev.millrace.spi.Accelerator;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.spi.DeviceMemory;
import dev.millrace.spi.DeviceOp;
import dev.millrace.spi.DeviceStream;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One OpenCL device. Its context is made at its first use, and lasts as long as the process. */
final class OpenClDevice implements Accelerator {
  private static final long READ_WRITE = 1;
  private static final long CONTENT_UNDEFINED = 2;

  /** A {@code cl_mem}. */
  record Buffer(MemorySegment handle) implements DeviceMemory {}

  /** {@code placing} is a queue that does nothing but claim the memory of new buffers. */
  private record Opened(MemorySegment context, MemorySegment placing, Programs programs) {}

  private final Hardware hardware;
  private final Driver driver;
  private final KernelTable kernels;
  private @Nullable Opened opened;

  OpenClDevice(Hardware hardware) {
    this.hardware = hardware;
    this.driver = hardware.driver();
    this.kernels = new KernelTable(hardware.hasDoubles());
  }

  static MemorySegment handle(DeviceMemory memory) {
    return ((Buffer) memory).handle;
  }

  private Opened open() {
    if (opened == null) {
      try (Arena arena = Arena.ofConfined()) {
        MemorySegment devices = arena.allocateFrom(ADDRESS, hardware.id());
        MemorySegment context =
            SignalHandlers.keptDuring(
                () -> driver.create(CREATE_CONTEXT, NULL, 1, devices, NULL, NULL));
        opened = new Opened(context, newQueue(context), new Programs(hardware, context));
      }
    }
    return opened;
  }

  private MemorySegment newQueue(MemorySegment context) {
    return driver.create(CREATE_QUEUE, context, hardware.id(), 0L);
  }

  @Override
  public String description() {
    return hardware.description();
  }

  @Override
  public long memoryBytes() {
    return hardware.memoryBytes();
  }

  @Override
  public @Nullable DeviceMemory allocate(long bytes) {
    if (bytes > hardware.largestBuffer()) {
      return null;
    }
    Opened device = open();
    MemorySegment buffer = null;
    try (Arena arena = Arena.ofConfined()) {
      buffer = driver.create(CREATE_BUFFER, device.context, READ_WRITE, bytes, NULL);
      // Drivers put off allocating until the first use, when it would be too late to make room.
      MemorySegment buffers = arena.allocateFrom(ADDRESS, buffer);
      driver.call(MIGRATE_BUFFERS, device.placing, 1, buffers, CONTENT_UNDEFINED, 0, NULL, NULL);
      driver.call(FINISH, device.placing);
      return new Buffer(buffer);
    } catch (MillraceException e) {
      if (buffer != null) {
        driver.call(RELEASE_BUFFER, buffer);
      }
      if (e.code() != StatusCode.RESOURCE_EXHAUSTED) {
        throw e;
      }
      return null;
    }
  }

  @Override
  public void free(DeviceMemory memory) {
    driver.call(RELEASE_BUFFER, handle(memory));
  }

  @Override
  public DeviceStream newStream() {
    return new CommandQueue(hardware, open().context, newQueue(open().context), open().programs);
  }

  @Override
  public Set<String> ops() {
    return kernels.ops();
  }

  @Override
  public @Nullable DeviceKernel kernel(DeviceOp op) {
    return kernels.find(op);
  }
}
