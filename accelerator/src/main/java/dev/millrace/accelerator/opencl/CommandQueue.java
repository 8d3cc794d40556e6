package dev.millrace.accelerator.opencl;

import static dev.millrace.accelerator.opencl.Driver.Entry.COPY_BUFFER;
import static dev.millrace.accelerator.opencl.Driver.Entry.RELEASE_QUEUE;
import static dev.millrace.accelerator.opencl.Driver.Entry.RUN_KERNEL;
import static dev.millrace.accelerator.opencl.Driver.Entry.SET_ARGUMENT;
import static dev.millrace.accelerator.opencl.OpenClDevice.handle;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.millrace.accelerator.lowering.KernelStream;
import dev.millrace.accelerator.lowering.Source;
import dev.millrace.accelerator.lowering.Transfers;
import dev.millrace.spi.DeviceEvent;
import dev.millrace.spi.DeviceGraph;
import dev.millrace.spi.DeviceMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An in-order command queue. */
final class CommandQueue implements KernelStream {
  private final Driver driver;
  private final int computeUnits;
  private final MemorySegment queue;
  private final Programs programs;
  private final MappedBus bus;
  private final Transfers transfers;

  /** Room for one argument of a command, which the driver copies at once. */
  private final MemorySegment scratch = Arena.ofAuto().allocate(1024, 64);

  /** Collects the launches, in place of queueing them, while work is being captured. */
  private @Nullable List<Runnable> captured;

  CommandQueue(Hardware hardware, MemorySegment context, MemorySegment queue, Programs programs) {
    this.driver = hardware.driver();
    this.computeUnits = hardware.computeUnits();
    this.queue = queue;
    this.programs = programs;
    this.bus = new MappedBus(driver, context, queue);
    this.transfers = new Transfers(bus);
  }

  @Override
  public void upload(MemorySegment source, DeviceMemory target) {
    transfers.upload(source, target);
  }

  @Override
  public DeviceEvent download(DeviceMemory source, MemorySegment target) {
    return transfers.download(source, target);
  }

  @Override
  public DeviceEvent record() {
    return bus.record();
  }

  @Override
  public void close() {
    transfers.close();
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
