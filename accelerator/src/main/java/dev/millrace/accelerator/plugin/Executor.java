package dev.millrace.accelerator.plugin;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** A plugin's {@code SP_StreamExecutor}, bound to the device that its functions take first. */
record Executor(Struct table, long device) {
  boolean has(ExecutorEntry entry) {
    return table.get(entry.offset()) != 0;
  }

  /** Calls a function that takes no status. */
  @CanIgnoreReturnValue
  long call(ExecutorEntry entry, long... arguments) {
    return Native.call(table.get(entry.offset()), withDevice(arguments));
  }

  /** Calls a function that takes a status last, and throws the failure that it sets. */
  void check(ExecutorEntry entry, long... arguments) {
    Status.call(entry.field(), table.get(entry.offset()), withDevice(arguments));
  }

  /** Returns a new stream or event. */
  long create(ExecutorEntry entry) {
    try (var arena = Arena.ofConfined()) {
      MemorySegment cell = arena.allocate(ValueLayout.JAVA_LONG);
      check(entry, cell.address());
      return cell.get(ValueLayout.JAVA_LONG, 0);
    }
  }

  private long[] withDevice(long[] arguments) {
    long[] all = new long[arguments.length + 1];
    all[0] = device;
    System.arraycopy(arguments, 0, all, 1, arguments.length);
    return all;
  }
}
