package dev.millrace.accelerator.cuda;

import static dev.millrace.accelerator.ffi.NativeLibrary.append;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.millrace.accelerator.ffi.NativeLibrary;
import dev.millrace.accelerator.ffi.NativeLibrary.Function;
import dev.millrace.types.StatusCode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** CUDA's driver API. A context belongs to a thread, so each call first makes ours current. */
final class Driver {
  static final int OUT_OF_MEMORY = 2;
  private static final int NO_DEVICE = 100;

  private static final Function INITIALIZE = new Function("cuInit", "i i");
  private static final Function VERSION = new Function("cuDriverGetVersion", "i p");
  private static final Function ERROR_TEXT = new Function("cuGetErrorString", "i ip");
  private static final Function RETAIN_CONTEXT = new Function("cuDevicePrimaryCtxRetain", "i pi");
  private static final Function SET_CONTEXT = new Function("cuCtxSetCurrent", "i p");

  private final NativeLibrary library;
  private final MemorySegment context;

  private Driver(NativeLibrary library, MemorySegment context) {
    this.library = library;
    this.context = context;
  }

  /** Returns the driver with no context, which is enough to ask about devices. */
  static Driver load() {
    return load("libcuda.so.1");
  }

  static Driver load(String name) {
    NativeLibrary library =
        NativeLibrary.load(List.of(name))
            .orElseThrow(() ->
                StatusCode.NOT_FOUND.error(
                    "NVIDIA's driver, %s, was not found. The CUDA device needs it, and Linux; for"
                        + " other GPUs and systems there is OPENCL:0.",
                    name));
    var driver = new Driver(library, NULL);
    int status = driver.status(INITIALIZE, 0);
    if (status == NO_DEVICE) {
      throw StatusCode.NOT_FOUND.error("NVIDIA's driver finds no GPU. Check CUDA_VISIBLE_DEVICES.");
    }
    driver.check(INITIALIZE, status);
    return driver;
  }

  /** Returns the newest major version of CUDA that the driver can run. */
  int majorVersion() {
    return (int) result(VERSION) / 1000;
  }

  /** Returns the driver in a device's primary context, which NVIDIA's libraries share. */
  Driver on(int device) {
    return new Driver(library, create(RETAIN_CONTEXT, device));
  }

  /** Makes the context current, as other libraries need it to be. */
  void enter() {
    if (context.address() != 0) {
      check(SET_CONTEXT, (Integer) library.call(SET_CONTEXT, context));
    }
  }

  /** Calls a function, and returns its status. */
  int status(Function function, Object... arguments) {
    enter();
    return (Integer) library.call(function, arguments);
  }

  /** Calls a function, which must succeed. */
  void call(Function function, Object... arguments) {
    check(function, status(function, arguments));
  }

  /** Returns the 32 or 64 bits that a function stores through a first parameter, added here. */
  long result(Function function, Object... arguments) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment result = arena.allocate(JAVA_LONG);
      call(function, append(new Object[] {result}, arguments));
      return result.get(JAVA_LONG, 0);
    }
  }

  /** Like {@link #result}, for a handle. */
  MemorySegment create(Function function, Object... arguments) {
    return MemorySegment.ofAddress(result(function, arguments));
  }

  void check(Function function, int status) {
    if (status != 0) {
      MemorySegment text = Arena.ofAuto().allocate(ADDRESS);
      boolean isKnown = library.call(ERROR_TEXT, status, text).equals(0);
      throw (status == OUT_OF_MEMORY ? StatusCode.RESOURCE_EXHAUSTED : StatusCode.INTERNAL)
          .error(
              "NVIDIA's driver failed: %s gave error %d (%s).",
              function.symbol(),
              status,
              isKnown ? NativeLibrary.string(text.get(ADDRESS, 0)) : "unknown");
    }
  }
}
