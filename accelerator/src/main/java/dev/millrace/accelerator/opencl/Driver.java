package dev.millrace.accelerator.opencl;

import static dev.millrace.accelerator.ffi.NativeLibrary.append;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.millrace.accelerator.ffi.NativeLibrary;
import dev.millrace.types.StatusCode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** The system's ICD loader, which passes each call on to the driver of a GPU's vendor. */
final class Driver {
  static final int SUCCESS = 0;
  static final int ALLOCATION_FAILURE = -4;
  static final int OUT_OF_RESOURCES = -5;
  static final int OUT_OF_HOST_MEMORY = -6;

  private static final List<String> LIBRARIES =
      List.of(
          "libOpenCL.so.1",
          "libOpenCL.so",
          "OpenCL.dll",
          "/System/Library/Frameworks/OpenCL.framework/OpenCL");

  /** The functions, in the notation of {@link NativeLibrary.Function}. */
  @SuppressWarnings("ImmutableEnumChecker") // A function is a record of strings.
  enum Entry {
    GET_PLATFORM_IDS("clGetPlatformIDs", "i ipp"),
    GET_PLATFORM_INFO("clGetPlatformInfo", "i pilpp"),
    GET_DEVICE_IDS("clGetDeviceIDs", "i plipp"),
    GET_DEVICE_INFO("clGetDeviceInfo", "i pilpp"),
    CREATE_CONTEXT("clCreateContext", "p pipppp"),
    CREATE_QUEUE("clCreateCommandQueue", "p pplp"),
    RELEASE_QUEUE("clReleaseCommandQueue", "i p"),
    CREATE_BUFFER("clCreateBuffer", "p pllpp"),
    RELEASE_BUFFER("clReleaseMemObject", "i p"),
    CREATE_PROGRAM("clCreateProgramWithSource", "p pippp"),
    BUILD_PROGRAM("clBuildProgram", "i pipppp"),
    GET_BUILD_INFO("clGetProgramBuildInfo", "i ppilpp"),
    CREATE_KERNEL("clCreateKernel", "p ppp"),
    RELEASE_KERNEL("clReleaseKernel", "i p"),
    GET_KERNEL_INFO("clGetKernelWorkGroupInfo", "i ppilpp"),
    SET_ARGUMENT("clSetKernelArg", "i pilp"),
    RUN_KERNEL("clEnqueueNDRangeKernel", "i ppipppipp"),
    WRITE_BUFFER("clEnqueueWriteBuffer", "i ppillpipp"),
    READ_BUFFER("clEnqueueReadBuffer", "i ppillpipp"),
    COPY_BUFFER("clEnqueueCopyBuffer", "i ppplllipp"),
    MAP_BUFFER("clEnqueueMapBuffer", "p ppilllippp"),
    UNMAP_BUFFER("clEnqueueUnmapMemObject", "i pppipp"),
    MIGRATE_BUFFERS("clEnqueueMigrateMemObjects", "i piplipp"),
    MARK("clEnqueueMarkerWithWaitList", "i pipp"),
    FLUSH("clFlush", "i p"),
    FINISH("clFinish", "i p"),
    WAIT("clWaitForEvents", "i ip"),
    RELEASE_EVENT("clReleaseEvent", "i p");

    private final NativeLibrary.Function function;

    Entry(String symbol, String types) {
      this.function = new NativeLibrary.Function(symbol, types);
    }
  }

  private final NativeLibrary library;

  private Driver(NativeLibrary library) {
    this.library = library;
  }

  static Driver load() {
    return load(LIBRARIES);
  }

  /** Loads the first of these libraries that exists. */
  static Driver load(List<String> names) {
    return NativeLibrary.load(names)
        .map(Driver::new)
        .orElseThrow(() ->
            StatusCode.NOT_FOUND.error(
                "The OpenCL loader, %s, was not found. Install your GPU's OpenCL driver or, to try"
                    + " OpenCL on the CPU, pocl-opencl-icd.",
                names.getFirst()));
  }

  /** Calls a function, and returns its status. */
  int status(Entry entry, Object... arguments) {
    return (Integer) library.call(entry.function, arguments);
  }

  /** Calls a function, which must succeed. */
  void call(Entry entry, Object... arguments) {
    check(entry, status(entry, arguments));
  }

  /** Calls a function that returns an object; its last parameter, the status, is added here. */
  MemorySegment create(Entry entry, Object... arguments) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment status = arena.allocate(JAVA_INT);
      var created = (MemorySegment) library.call(entry.function, append(arguments, status));
      check(entry, status.get(JAVA_INT, 0));
      return created;
    }
  }

  /** Returns the bytes of a property, given the object and the property's number. */
  MemorySegment property(Entry entry, Object... arguments) {
    Arena arena = Arena.ofAuto();
    MemorySegment size = arena.allocate(JAVA_LONG);
    call(entry, append(arguments, 0L, MemorySegment.NULL, size));
    MemorySegment value = arena.allocate(size.get(JAVA_LONG, 0) + Long.BYTES, Long.BYTES);
    call(entry, append(arguments, size.get(JAVA_LONG, 0), value, MemorySegment.NULL));
    return value;
  }

  /** Returns a property that is an unsigned number of any width, or the first of several. */
  long number(Entry entry, Object... arguments) {
    return property(entry, arguments).get(JAVA_LONG, 0);
  }

  String text(Entry entry, Object... arguments) {
    return property(entry, arguments).getString(0).strip();
  }

  /** Returns the objects that a function lists; none if it fails, as it does for an empty list. */
  List<MemorySegment> list(Entry entry, Object... arguments) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment count = arena.allocate(JAVA_INT);
      if (status(entry, append(arguments, 0, MemorySegment.NULL, count)) != SUCCESS
          || count.get(JAVA_INT, 0) == 0) {
        return List.of();
      }
      MemorySegment all = arena.allocate(ADDRESS, count.get(JAVA_INT, 0));
      call(entry, append(arguments, count.get(JAVA_INT, 0), all, MemorySegment.NULL));
      return all.elements(ADDRESS).map(element -> element.get(ADDRESS, 0)).toList();
    }
  }

  private static void check(Entry entry, int status) {
    if (status == ALLOCATION_FAILURE
        || status == OUT_OF_RESOURCES
        || status == OUT_OF_HOST_MEMORY) {
      throw StatusCode.RESOURCE_EXHAUSTED.error(
          "The OpenCL driver is out of memory or resources: %s gave %d.",
          entry.function.symbol(), status);
    }
    if (status != SUCCESS) {
      throw StatusCode.INTERNAL.error(
          "The OpenCL driver failed: %s gave error %d.", entry.function.symbol(), status);
    }
  }
}
