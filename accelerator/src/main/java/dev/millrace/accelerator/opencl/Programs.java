package dev.millrace.accelerator.opencl;

import static dev.millrace.accelerator.opencl.Driver.Entry.BUILD_PROGRAM;
import static dev.millrace.accelerator.opencl.Driver.Entry.CREATE_KERNEL;
import static dev.millrace.accelerator.opencl.Driver.Entry.CREATE_PROGRAM;
import static dev.millrace.accelerator.opencl.Driver.Entry.GET_BUILD_INFO;
import static dev.millrace.accelerator.opencl.Driver.Entry.GET_KERNEL_INFO;
import static dev.millrace.accelerator.opencl.Driver.Entry.RELEASE_KERNEL;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;

import dev.millrace.accelerator.lowering.Source;
import dev.millrace.types.StatusCode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;

/**
 * The compiled kernels of one device. Each kernel gets the largest work-group, up to 16 by 16, that
 * both the device and its compiled code allow.
 */
final class Programs {
  private static final int LARGEST_SIDE = 16;
  private static final int BUILD_LOG = 0x1183;
  private static final int KERNEL_WORK_GROUP_SIZE = 0x11B0;
  private static final int KERNEL_LOCAL_MEM_SIZE = 0x11B2;

  private static final String DIALECT = Source.read(Programs.class, "dialect.h");

  /** A {@code cl_kernel}, whose work-group has {@code side * side} items. */
  record Compiled(MemorySegment handle, int side) {}

  private record ProgramKey(Source source, int side) {}

  private record KernelKey(Source source, String name) {}

  private final Hardware hardware;
  private final Driver driver;
  private final MemorySegment context;
  private final Map<ProgramKey, MemorySegment> programs = new HashMap<>();
  private final Map<KernelKey, Compiled> kernels = new HashMap<>();

  Programs(Hardware hardware, MemorySegment context) {
    this.hardware = hardware;
    this.driver = hardware.driver();
    this.context = context;
  }

  Compiled kernel(Source source, String name) {
    return kernels.computeIfAbsent(
        new KernelKey(source, name), key -> SignalHandlers.keptDuring(() -> compile(key)));
  }

  private Compiled compile(KernelKey key) {
    for (int side = LARGEST_SIDE; side >= 1; side /= 2) {
      if (fits(side)) {
        MemorySegment program =
            programs.computeIfAbsent(new ProgramKey(key.source, side), this::build);
        MemorySegment kernel =
            driver.create(CREATE_KERNEL, program, Arena.ofAuto().allocateFrom(key.name));
        if (limit(kernel, KERNEL_WORK_GROUP_SIZE) >= (long) side * side
            && limit(kernel, KERNEL_LOCAL_MEM_SIZE) <= hardware.localBytes()) {
          return new Compiled(kernel, side);
        }
        driver.call(RELEASE_KERNEL, kernel);
      }
    }
    throw StatusCode.RESOURCE_EXHAUSTED.error(
        "The kernel '%s' does not fit the limits of %s.", key.name, hardware.description());
  }

  /** Saves compiling a size for which not even the smallest slabs of a product fit. */
  private boolean fits(long side) {
    return side * side <= hardware.groupSize()
        && 2 * side * (4 * side + 4) * Float.BYTES <= hardware.localBytes();
  }

  private long limit(MemorySegment kernel, int property) {
    return driver.number(GET_KERNEL_INFO, kernel, hardware.id(), property);
  }

  private MemorySegment build(ProgramKey key) {
    String options = hardware.roundsExactly() ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment texts =
          arena.allocateFrom(ADDRESS, arena.allocateFrom(key.source.text(DIALECT, key.side)));
      MemorySegment program = driver.create(CREATE_PROGRAM, context, 1, texts, NULL);
      int status =
          driver.status(BUILD_PROGRAM, program, 0, NULL, arena.allocateFrom(options), NULL, NULL);
      if (status != Driver.SUCCESS) {
        throw StatusCode.INTERNAL.error(
            "%s cannot compile %s (error %d): %s",
            hardware.description(),
            key.source.name(),
            status,
            driver.text(GET_BUILD_INFO, program, hardware.id(), BUILD_LOG));
      }
      return program;
    }
  }
}
