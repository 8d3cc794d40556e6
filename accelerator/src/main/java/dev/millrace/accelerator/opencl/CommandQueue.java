package dev.millrace.accelerator.opencl;

import static dev.millrace.accelerator.opencl.Driver.Entry.FILL_BUFFER;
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
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceEvent;
import dev.millrace.spi.DeviceMemory;
import dev.millrace.spi.DeviceStream;
import dev.millrace.spi.DeviceTensor;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.ArrayList;
import java.util.List;

/** An in-order command queue. The heap may move, so copies pass through native memory. */
final class CommandQueue implements DeviceStream {
  private static final long STAGING_BYTES = 8 << 20;
  private static final int BLOCKING = 1;
  private static final int NOT_BLOCKING = 0;

  private final Driver driver;
  private final MemorySegment queue;
  private final Programs programs;

  /** Room for one argument of a command, which the driver copies at once. */
  private final MemorySegment scratch = Arena.ofAuto().allocate(256, 64);

  CommandQueue(Driver driver, MemorySegment queue, Programs programs) {
    this.driver = driver;
    this.queue = queue;
    this.programs = programs;
  }

  static CommandQueue of(DeviceCall call) {
    return (CommandQueue) call.stream();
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

  /** Sets every element of a float32 tensor. */
  void fill(DeviceTensor tensor, float value) {
    if (tensor.size() > 0) {
      scratch.set(JAVA_FLOAT, 0, value);
      long bytes = (long) tensor.size() * Float.BYTES;
      MemorySegment buffer = handle(tensor.memory());
      driver.call(
          FILL_BUFFER, queue, buffer, scratch, (long) Float.BYTES, 0L, bytes, 0, NULL, NULL);
    }
  }

  /** Starts to describe a run of a kernel, which is compiled the first time. */
  Launch launch(Programs.Source source, String kernel) {
    return new Launch(programs.kernel(source, kernel));
  }

  /** A kernel with its arguments. */
  final class Launch {
    private final Programs.Compiled kernel;
    private final List<Object> arguments = new ArrayList<>();

    private Launch(Programs.Compiled kernel) {
      this.kernel = kernel;
    }

    /** Returns the {@code SIDE} that the kernel was compiled with. */
    int side() {
      return kernel.side();
    }

    int groupSize() {
      return side() * side();
    }

    /**
     * Adds arguments: tensors, floats, ints, booleans as ints, and arrays as vectors or structs of
     * ints. A list stands for its elements.
     */
    Launch with(Object... values) {
      for (Object value : values) {
        arguments.addAll(value instanceof List<?> several ? several : List.of(value));
      }
      return this;
    }

    /** Queues the kernel with at least this many items. */
    void runItems(long items) {
      runGroups(Math.ceilDiv(items, groupSize()));
    }

    void runGroups(long groups) {
      if (groups == 0) {
        return;
      }
      for (int i = 0; i < arguments.size(); i++) {
        MemorySegment value = encode(arguments.get(i));
        driver.call(SET_ARGUMENT, kernel.handle(), i, value.byteSize(), value);
      }
      scratch.setAtIndex(JAVA_LONG, 0, groups * groupSize());
      scratch.setAtIndex(JAVA_LONG, 1, groupSize());
      MemorySegment local = scratch.asSlice(Long.BYTES);
      driver.call(RUN_KERNEL, queue, kernel.handle(), 1, NULL, scratch, local, 0, NULL, NULL);
    }

    private MemorySegment encode(Object argument) {
      SegmentAllocator room = SegmentAllocator.prefixAllocator(scratch);
      return switch (argument) {
        case DeviceTensor tensor -> room.allocateFrom(ADDRESS, handle(tensor.memory()));
        case Integer value -> room.allocateFrom(JAVA_INT, value.intValue());
        case Boolean value -> room.allocateFrom(JAVA_INT, value ? 1 : 0);
        case Float value -> room.allocateFrom(JAVA_FLOAT, value.floatValue());
        default -> room.allocateFrom(JAVA_INT, (int[]) argument);
      };
    }
  }
}
