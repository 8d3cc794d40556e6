package dev.millrace.accelerator.opencl;

import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a driver from taking over the process's signals. The JVM relies on them for null checks,
 * division by zero and shutdown hooks; but LLVM, which many drivers compile with, replaces nearly
 * every handler, and with pocl's for SIGFPE, {@code 7 / 0} in Java gives 7.
 */
final class SignalHandlers {
  private static final int SIGNALS = 32;

  /** More than a {@code struct sigaction} takes anywhere. It starts with the handler. */
  private static final long ACTION_BYTES = 256;

  /** Null on Windows. */
  private static final @Nullable MethodHandle SIGACTION =
      Linker.nativeLinker()
          .defaultLookup()
          .find("sigaction")
          .map(address ->
              Linker.nativeLinker()
                  .downcallHandle(
                      address, FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS, ADDRESS)))
          .orElse(null);

  private SignalHandlers() {}

  /** Runs work that may start a driver or its compiler, and puts back the handlers it replaced. */
  static synchronized <T> T keptDuring(Supplier<T> work) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment[] before = read(arena);
      try {
        return work.get();
      } finally {
        MemorySegment[] after = read(arena);
        for (int signal = 1; signal < SIGNALS; signal++) {
          if (!before[signal].get(ADDRESS, 0).equals(after[signal].get(ADDRESS, 0))) {
            sigaction(signal, before[signal], NULL);
          }
        }
      }
    }
  }

  private static MemorySegment[] read(Arena arena) {
    var actions = new MemorySegment[SIGNALS];
    for (int signal = 1; signal < SIGNALS; signal++) {
      actions[signal] = arena.allocate(ACTION_BYTES, Long.BYTES);
      sigaction(signal, NULL, actions[signal]);
    }
    return actions;
  }

  private static void sigaction(int signal, MemorySegment action, MemorySegment previous) {
    try {
      if (SIGACTION != null) {
        var _ = (int) SIGACTION.invokeExact(signal, action, previous);
      }
    } catch (Throwable e) {
      throw new LinkageError("A native function cannot throw.", e);
    }
  }
}
