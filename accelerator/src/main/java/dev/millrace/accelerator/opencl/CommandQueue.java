package dev.millrace.accelerator.opencl;

import static dev.millrace.accelerator.opencl.Driver.Entry.COPY_BUFFER;
import static dev.millrace.accelerator.opencl.Driver.Entry.FLUSH;
import static dev.millrace.accelerator.opencl.Driver.Entry.MARK;
import static dev.millrace.accelerator.opencl.Driver.Entry.READ_BUFFER;
import static dev.millrace.accelerator.opencl.Driver.Entry.RELEASE_EVENT;
import static dev.millrace.accelerator.opencl.Driver.Entry.RELEASE_QUEUE;
import static dev.millrace.accelerator.opencl.Driver.Entry.RUN_KERNEL;
import static dev.millrace.accelerator.opencl.Driver.Entry.SET_ARGUMENT;
import static dev.millrace.accelerator.opencl.Driver.Entry.WAIT;
import static dev.millrace.accelerator.opencl.Driver.Entry.WRITE_BUFFER;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.millrace.accelerator.lowering.KernelStream;
import dev.millrace.accelerator.lowering.Source;
import dev.millrace.spi.DeviceEvent;
import dev.millrace.spi.DeviceGraph;
import dev.millrace.spi.DeviceMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An in-order command queue. The heap may move, so copies pass through native memory. */
final class CommandQueue implements KernelStream {
  private static final long STAGING_BYTES = 8 << 20;
  private static final int BLOCKING = 1;
  private static final int NOT_BLOCKING = 0;

  private final Driver driver;
  private final int computeUnits;
  private final MemorySegment queue;
  private final Programs programs;

  /** Room for one argument of a command, which the driver copies at once. */
  private final MemorySegment scratch = Arena.ofAuto().allocate(1024, 64);

  /** Collects the launches, in place of queueing them, while work is being captured. */
  private @Nullable List<Runnable> captured;

  CommandQueue(Hardware hardware, MemorySegment queue, Programs programs) {
    this.driver = hardware.driver();
    this.computeUnits = hardware.computeUnits();
    this.queue = queue;
    this.programs = programs;
  }

  private static MemorySegment handle(DeviceMemory memory) {
    return ((OpenClDevice.Buffer) memory).handle();
  }

  @Override
  public void upload(MemorySegment source, DeviceMemory target) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment staging = arena.allocate(Math.min(STAGING_BYTES, source.byteSize()));
      for (long at = 0; at < source.byteSize(); at += STAGING_BYTES) {
        long bytes = Math.min(STAGING_BYTES, source.byteSize() - at);
        MemorySegment.copy(source, at, staging, 0, bytes);
        driver.call(
            WRITE_BUFFER, queue, handle(target), BLOCKING, at, bytes, staging, 0, NULL, NULL);
      }
    }
  }

  @Override
  @SuppressWarnings("MustBeClosedChecker") // The event closes the arena.
  public DeviceEvent download(DeviceMemory source, MemorySegment target) {
    Arena arena = Arena.ofConfined();
    long bytes = target.byteSize();
    MemorySegment staging = arena.allocate(bytes);
    try {
      driver.call(
          READ_BUFFER, queue, handle(source), NOT_BLOCKING, 0L, bytes, staging, 0, NULL, scratch);
    } catch (RuntimeException e) {
      arena.close();
      throw e;
    }
    DeviceEvent read = lastEvent();
    return () -> {
      try (arena) {
        read.await();
        target.copyFrom(staging);
      }
    };
  }

  @Override
  public DeviceEvent record() {
    driver.call(MARK, queue, 0, NULL, scratch);
    return lastEvent();
  }

  /** Takes over the event that a command has just left in the scratch. */
  private DeviceEvent lastEvent() {
    MemorySegment event = scratch.get(ADDRESS, 0);
    driver.call(FLUSH, queue);
    return () -> {
      try (Arena arena = Arena.ofConfined()) {
        driver.call(WAIT, 1, arena.allocateFrom(ADDRESS, event));
      } finally {
        driver.call(RELEASE_EVENT, event);
      }
    };
  }

  @Override
  public void close() {
    driver.call(RELEASE_QUEUE, queue);
  }

  @Override
  public void copy(List<Copy> copies) {
    for (Copy copy : copies) {
      MemorySegment from = handle(copy.source());
      MemorySegment to = handle(copy.target());
      driver.call(COPY_BUFFER, queue, from, to, 0L, 0L, copy.bytes(), 0, NULL, NULL);
    }
  }

  /** OpenCL 1.2 has no graphs, but a list of launches still saves working out their arguments. */
  @Override
  public DeviceGraph capture(Runnable work) {
    List<Runnable> launches = new ArrayList<>();
    captured = launches;
    try {
      work.run();
    } finally {
      captured = null;
    }
    return new DeviceGraph() {
      @Override
      public void launch() {
        launches.forEach(Runnable::run);
      }

      @Override
      public void close() {}
    };
  }

  @Override
  public int computeUnits() {
    return computeUnits;
  }

  @Override
  public Compiled kernel(Source source, String name) {
    Programs.Compiled kernel = programs.kernel(source, name);
    return new Compiled() {
      @Override
      public int side() {
        return kernel.side();
      }

      @Override
      public void run(long groups, List<Object> arguments) {
        if (captured != null) {
          captured.add(() -> enqueue(kernel, groups, arguments));
        } else {
          enqueue(kernel, groups, arguments);
        }
      }
    };
  }

  private void enqueue(Programs.Compiled kernel, long groups, List<Object> arguments) {
    SegmentAllocator room = SegmentAllocator.prefixAllocator(scratch);
    for (int i = 0; i < arguments.size(); i++) {
      MemorySegment value =
          arguments.get(i) instanceof DeviceMemory memory
              ? room.allocateFrom(ADDRESS, handle(memory))
              : room.allocateFrom(JAVA_INT, (int[]) arguments.get(i));
      driver.call(SET_ARGUMENT, kernel.handle(), i, value.byteSize(), value);
    }
    long groupSize = (long) kernel.side() * kernel.side();
    scratch.setAtIndex(JAVA_LONG, 0, groups * groupSize);
    scratch.setAtIndex(JAVA_LONG, 1, groupSize);
    MemorySegment local = scratch.asSlice(Long.BYTES);
    driver.call(RUN_KERNEL, queue, kernel.handle(), 1, NULL, scratch, local, 0, NULL, NULL);
  }
}
