package dev.millrace.accelerator.cuda;

import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.millrace.accelerator.ffi.NativeLibrary.Function;
import dev.millrace.accelerator.lowering.KernelStream;
import dev.millrace.accelerator.lowering.Source;
import dev.millrace.spi.DeviceMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The compiled programs of one stream, and the launching of their kernels. */
final class Modules {
  private static final Function LOAD = new Function("cuModuleLoadData", "i pp");
  private static final Function UNLOAD = new Function("cuModuleUnload", "i p");
  private static final Function GET_FUNCTION = new Function("cuModuleGetFunction", "i ppp");
  private static final Function LAUNCH = new Function("cuLaunchKernel", "i piiiiiiippp");

  /** More than the 4 KiB of parameters that a kernel may have, with each aligned to 8 bytes. */
  private static final long ARGUMENT_BYTES = 8192;

  private record Key(Source source, String name) {}

  private final Queue queue;
  private final Nvrtc compiler;
  private final Map<Source, MemorySegment> modules = new HashMap<>();
  private final Map<Key, Kernel> kernels = new HashMap<>();

  // The driver copies a launch's arguments at once, so all launches share this room.
  private final MemorySegment values = Arena.ofAuto().allocate(ARGUMENT_BYTES, Long.BYTES);
  private final MemorySegment pointers = Arena.ofAuto().allocate(ARGUMENT_BYTES, Long.BYTES);

  Modules(Queue queue, Nvrtc compiler) {
    this.queue = queue;
    this.compiler = compiler;
  }

  KernelStream.Compiled kernel(Source source, String name) {
    return kernels.computeIfAbsent(new Key(source, name), this::find);
  }

  private Kernel find(Key key) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment module =
          modules.computeIfAbsent(
              key.source, source -> queue.driver.create(LOAD, compiler.compile(source, arena)));
      return new Kernel(queue.driver.create(GET_FUNCTION, module, arena.allocateFrom(key.name)));
    }
  }

  void close() {
    modules.values().forEach(module -> queue.driver.call(UNLOAD, module));
  }

  private final class Kernel implements KernelStream.Compiled {
    private final MemorySegment function;

    Kernel(MemorySegment function) {
      this.function = function;
    }

    @Override
    public int side() {
      return Nvrtc.SIDE;
    }

    @Override
    public void run(long groups, List<Object> arguments) {
      long at = 0;
      for (int i = 0; i < arguments.size(); i++) {
        pointers.setAtIndex(JAVA_LONG, i, values.address() + at);
        if (arguments.get(i) instanceof DeviceMemory memory) {
          values.set(JAVA_LONG, at, CudaDevice.address(memory));
          at += Long.BYTES;
        } else {
          int[] words = (int[]) arguments.get(i);
          MemorySegment.copy(words, 0, values, JAVA_INT, at, words.length);
          at += Math.ceilDiv(words.length, 2L) * Long.BYTES;
        }
      }
      int grid = Math.toIntExact(groups);
      int block = side() * side();
      queue.driver.call(LAUNCH, function, grid, 1, 1, block, 1, 1, 0, queue.handle, pointers, NULL);
    }
  }
}
