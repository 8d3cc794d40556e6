package dev.millrace.accelerator.cuda;

import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.millrace.accelerator.ffi.NativeLibrary;
import dev.millrace.accelerator.ffi.NativeLibrary.Function;
import dev.millrace.accelerator.lowering.Source;
import dev.millrace.types.StatusCode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** NVIDIA's run-time compiler, which needs no GPU. */
record Nvrtc(NativeLibrary library, int architecture) {
  /** Every GPU that CUDA supports takes work-groups of 16 by 16. */
  static final int SIDE = 16;

  private static final String DIALECT = Source.read(Nvrtc.class, "dialect.h");

  private static final Function CREATE = new Function("nvrtcCreateProgram", "i pppipp");
  private static final Function DESTROY = new Function("nvrtcDestroyProgram", "i p");
  private static final Function COMPILE = new Function("nvrtcCompileProgram", "i pip");
  private static final Function ERROR_TEXT = new Function("nvrtcGetErrorString", "p i");

  /** Returns the machine code of a program. */
  MemorySegment compile(Source source, Arena arena) {
    MemorySegment slot = arena.allocate(ADDRESS);
    MemorySegment text = arena.allocateFrom(source.text(DIALECT, SIDE));
    call(CREATE, slot, text, arena.allocateFrom(source.name()), 0, NULL, NULL);
    MemorySegment program = slot.get(ADDRESS, 0);
    try {
      List<String> options = List.of("-arch=sm_" + architecture, "--fmad=false", "-w");
      MemorySegment pointers = arena.allocate(ADDRESS, options.size());
      for (int i = 0; i < options.size(); i++) {
        pointers.setAtIndex(ADDRESS, i, arena.allocateFrom(options.get(i)));
      }
      if (!library.call(COMPILE, program, options.size(), pointers).equals(0)) {
        throw StatusCode.INTERNAL.error(
            "NVRTC cannot compile %s for sm_%d: %s",
            source.name(), architecture, read("nvrtcGetProgramLog", program, arena).getString(0));
      }
      return read("nvrtcGetCUBIN", program, arena);
    } finally {
      call(DESTROY, slot);
    }
  }

  private MemorySegment read(String getter, MemorySegment program, Arena arena) {
    MemorySegment size = arena.allocate(JAVA_LONG);
    call(new Function(getter + "Size", "i pp"), program, size);
    MemorySegment bytes = arena.allocate(size.get(JAVA_LONG, 0) + 1, Long.BYTES);
    call(new Function(getter, "i pp"), program, bytes);
    return bytes;
  }

  private void call(Function function, Object... arguments) {
    Object status = library.call(function, arguments);
    if (!status.equals(0)) {
      throw StatusCode.INTERNAL.error(
          "NVRTC failed: %s gave %s.",
          function.symbol(),
          NativeLibrary.string((MemorySegment) library.call(ERROR_TEXT, status)));
    }
  }
}
