package dev.millrace.accelerator.opencl;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.millrace.types.StatusCode;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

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

  /** A function, with its result and its parameters: i is 32 bits, l is 64, and p is a pointer. */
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
    FILL_BUFFER("clEnqueueFillBuffer", "i ppplllipp"),
    MIGRATE_BUFFERS("clEnqueueMigrateMemObjects", "i piplipp"),
    MARK("clEnqueueMarkerWithWaitList", "i pipp"),
    FLUSH("clFlush", "i p"),
    FINISH("clFinish", "i p"),
    WAIT("clWaitForEvents", "i ip"),
    RELEASE_EVENT("clReleaseEvent", "i p");

    private final String symbol;
    private final String types;

    Entry(String symbol, String types) {
      this.symbol = symbol;
      this.types = types;
    }

    private FunctionDescriptor descriptor() {
      return FunctionDescriptor.of(
          layout(types.charAt(0)),
          types.chars().skip(2).mapToObj(Entry::layout).toArray(MemoryLayout[]::new));
    }

    private static MemoryLayout layout(int type) {
      return type == 'i' ? JAVA_INT : type == 'l' ? JAVA_LONG : ADDRESS;
    }
  }

  private final Map<Entry, MethodHandle> functions = new EnumMap<>(Entry.class);

  private Driver(SymbolLookup library) {
    for (Entry entry : Entry.values()) {
      MemorySegment address =
          library
              .find(entry.symbol)
              .orElseThrow(() ->
                  StatusCode.FAILED_PRECONDITION.error(
                      "The OpenCL library lacks %s. Version 1.2 or later is needed.",
                      entry.symbol));
      MethodHandle function = Linker.nativeLinker().downcallHandle(address, entry.descriptor());
      functions.put(
          entry,
          function
              .asSpreader(Object[].class, function.type().parameterCount())
              .asType(MethodType.methodType(Object.class, Object[].class)));
    }
  }

  static Driver load() {
    return load(LIBRARIES);
  }

  /** Loads the first of these libraries that exists. */
  static Driver load(List<String> names) {
    for (String name : names) {
      SymbolLookup library;
      try {
        library = SymbolLookup.libraryLookup(name, Arena.global());
      } catch (IllegalArgumentException _) {
        continue;
      } catch (IllegalCallerException e) {
        throw StatusCode.PERMISSION_DENIED.error(
            e, "OpenCL needs native access. Start the JVM with --enable-native-access.");
      }
      return new Driver(library);
    }
    throw StatusCode.NOT_FOUND.error(
        "The OpenCL loader, %s, was not found. Install your GPU's OpenCL driver or, to try OpenCL"
            + " on the CPU, pocl-opencl-icd.",
        names.getFirst());
  }

  private Object invoke(Entry entry, Object[] arguments) {
    try {
      return (Object) Objects.requireNonNull(functions.get(entry)).invokeExact(arguments);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new LinkageError("A native function cannot throw.", e);
    }
  }

  /** Calls a function, and returns its status. */
  int status(Entry entry, Object... arguments) {
    return (Integer) invoke(entry, arguments);
  }

  /** Calls a function, which must succeed. */
  void call(Entry entry, Object... arguments) {
    check(entry, status(entry, arguments));
  }

  /** Calls a function that returns an object; its last parameter, the status, is added here. */
  MemorySegment create(Entry entry, Object... arguments) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment status = arena.allocate(JAVA_INT);
      var created = (MemorySegment) invoke(entry, append(arguments, status));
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

  private static Object[] append(Object[] first, Object... more) {
    Object[] all = Arrays.copyOf(first, first.length + more.length);
    System.arraycopy(more, 0, all, first.length, more.length);
    return all;
  }

  private static void check(Entry entry, int status) {
    if (status == ALLOCATION_FAILURE
        || status == OUT_OF_RESOURCES
        || status == OUT_OF_HOST_MEMORY) {
      throw StatusCode.RESOURCE_EXHAUSTED.error(
          "The OpenCL driver is out of memory or resources: %s gave %d.", entry.symbol, status);
    }
    if (status != SUCCESS) {
      throw StatusCode.INTERNAL.error(
          "The OpenCL driver failed: %s gave error %d.", entry.symbol, status);
    }
  }
}
