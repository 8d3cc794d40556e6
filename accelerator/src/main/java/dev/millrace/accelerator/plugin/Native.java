package dev.millrace.accelerator.plugin;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.types.StatusCode;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/** Calls C functions, and reads and writes C's memory, by address. */
final class Native {
  private static final int MAX_ARGUMENTS = 6;

  // Every function of the plugin interfaces that we call takes at most six integers or pointers.
  // 64-bit Linux passes those in registers, and a function ignores the ones it does not declare.
  private static final MethodHandle CALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

  private Native() {}

  /** Calls a function. A result of less than 64 bits must be cast to its type. */
  @CanIgnoreReturnValue
  static long call(long function, long... arguments) {
    long[] a = Arrays.copyOf(arguments, MAX_ARGUMENTS);
    try {
      return (long)
          CALL.invokeExact(MemorySegment.ofAddress(function), a[0], a[1], a[2], a[3], a[4], a[5]);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new AssertionError("C throws no checked exception.", e);
    }
  }

  /** Calls a function, unless the plugin left it null. */
  static void callIfPresent(long function, long... arguments) {
    if (function != 0) {
      call(function, arguments);
    }
  }

  static MemorySegment memory(long address, long size) {
    if (address == 0 && size > 0) {
      throw StatusCode.INVALID_ARGUMENT.error("The plugin gave a null pointer.");
    }
    return MemorySegment.ofAddress(address).reinterpret(size);
  }

  static String string(long address) {
    return memory(address, Long.MAX_VALUE).getString(0);
  }

  /** Returns the bytes of a C string that need not be text. */
  static byte[] stringBytes(long address) {
    MemorySegment text = memory(address, Long.MAX_VALUE);
    long length = 0;
    while (text.get(JAVA_BYTE, length) != 0) {
      length++;
    }
    return text.asSlice(0, length).toArray(JAVA_BYTE);
  }

  static long[] longs(long address, long count) {
    if (count < 0) {
      throw StatusCode.INVALID_ARGUMENT.error("The plugin gave a count of %d.", count);
    }
    return memory(address, count * Long.BYTES).toArray(JAVA_LONG_UNALIGNED);
  }

  static void putLong(long address, long value) {
    memory(address, Long.BYTES).set(JAVA_LONG_UNALIGNED, 0, value);
  }

  static void putInt(long address, int value) {
    memory(address, Integer.BYTES).set(JAVA_INT_UNALIGNED, 0, value);
  }

  static void putBytes(long address, byte... bytes) {
    memory(address, bytes.length).copyFrom(MemorySegment.ofArray(bytes));
  }
}
