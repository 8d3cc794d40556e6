package dev.millrace.accelerator.opencl;

import static dev.millrace.accelerator.opencl.Driver.Entry.CREATE_BUFFER;
import static dev.millrace.accelerator.opencl.Driver.Entry.FLUSH;
import static dev.millrace.accelerator.opencl.Driver.Entry.MAP_BUFFER;
import static dev.millrace.accelerator.opencl.Driver.Entry.MARK;
import static dev.millrace.accelerator.opencl.Driver.Entry.READ_BUFFER;
import static dev.millrace.accelerator.opencl.Driver.Entry.RELEASE_BUFFER;
import static dev.millrace.accelerator.opencl.Driver.Entry.RELEASE_EVENT;
import static dev.millrace.accelerator.opencl.Driver.Entry.UNMAP_BUFFER;
import static dev.millrace.accelerator.opencl.Driver.Entry.WAIT;
import static dev.millrace.accelerator.opencl.Driver.Entry.WRITE_BUFFER;
import static dev.millrace.accelerator.opencl.OpenClDevice.handle;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;

import dev.millrace.accelerator.lowering.Transfers;
import dev.millrace.spi.DeviceEvent;
import dev.millrace.spi.DeviceMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** A queue's copies and events. OpenCL gives page-locked memory as a buffer that stays mapped. */
final class MappedBus implements Transfers.Bus {
  private static final long IN_HOST_MEMORY = 1 << 4;
  private static final long TO_READ_AND_WRITE = 3;
  private static final int BLOCKING = 1;
  private static final int NOT_BLOCKING = 0;

  private final Driver driver;
  private final MemorySegment context;
  private final MemorySegment queue;

  /** By the address at which each is mapped. */
  private final Map<Long, MemorySegment> buffers = new HashMap<>();

  MappedBus(Driver driver, MemorySegment context, MemorySegment queue) {
    this.driver = driver;
    this.context = context;
    this.queue = queue;
  }

  @Override
  public MemorySegment allocateLocked(long bytes) {
    MemorySegment buffer = driver.create(CREATE_BUFFER, context, IN_HOST_MEMORY, bytes, NULL);
    MemorySegment piece =
        driver.create(
            MAP_BUFFER, queue, buffer, BLOCKING, TO_READ_AND_WRITE, 0L, bytes, 0, NULL, NULL);
    buffers.put(piece.address(), buffer);
    return piece.reinterpret(bytes);
  }

  @Override
  public void freeLocked(MemorySegment piece) {
    MemorySegment buffer = Objects.requireNonNull(buffers.remove(piece.address()));
    driver.call(UNMAP_BUFFER, queue, buffer, piece, 0, NULL, NULL);
    record().await();
    driver.call(RELEASE_BUFFER, buffer);
  }

  @Override
  public void write(MemorySegment piece, DeviceMemory target, long offset) {
    long bytes = piece.byteSize();
    driver.call(
        WRITE_BUFFER, queue, handle(target), NOT_BLOCKING, offset, bytes, piece, 0, NULL, NULL);
  }

  @Override
  public void read(DeviceMemory source, long offset, MemorySegment piece) {
    long bytes = piece.byteSize();
    driver.call(
        READ_BUFFER, queue, handle(source), NOT_BLOCKING, offset, bytes, piece, 0, NULL, NULL);
  }

  @Override
  public DeviceEvent record() {
    MemorySegment event;
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment created = arena.allocate(ADDRESS);
      driver.call(MARK, queue, 0, NULL, created);
      event = created.get(ADDRESS, 0);
    }
    driver.call(FLUSH, queue);
    return () -> {
      try (Arena arena = Arena.ofConfined()) {
        driver.call(WAIT, 1, arena.allocateFrom(ADDRESS, event));
      } finally {
        driver.call(RELEASE_EVENT, event);
      }
    };
  }
}
