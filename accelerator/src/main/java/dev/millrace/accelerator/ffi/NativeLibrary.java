package dev.millrace.accelerator.ffi;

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
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** A shared library, which stays loaded as long as the process. */
public final class NativeLibrary {
  /**
   * A C function.
   *
   * @param types its result, a space and its parameters: i is 32 bits, l is 64, and p is a pointer
   */
  public record Function(String symbol, String types) {
    private FunctionDescriptor descriptor() {
      return FunctionDescriptor.of(
          layout(types.charAt(0)),
          types.chars().skip(2).mapToObj(Function::layout).toArray(MemoryLayout[]::new));
    }

    private static MemoryLayout layout(int type) {
      return type == 'i' ? JAVA_INT : type == 'l' ? JAVA_LONG : ADDRESS;
    }
  }

  private final String name;
  private final SymbolLookup symbols;
  private final Map<Function, MethodHandle> linked = new ConcurrentHashMap<>();

  private NativeLibrary(String name, SymbolLookup symbols) {
    this.name = name;
    this.symbols = symbols;
  }

  /** Loads the first that can be loaded of these paths, or of names that the system looks up. */
  public static Optional<NativeLibrary> load(List<String> names) {
    for (String name : names) {
      try {
        return Optional.of(
            new NativeLibrary(name, SymbolLookup.libraryLookup(name, Arena.global())));
      } catch (IllegalArgumentException _) {
        // It is not there.
      } catch (IllegalCallerException e) {
        throw StatusCode.PERMISSION_DENIED.error(
            e, "Loading %s needs native access. Start the JVM with --enable-native-access.", name);
      }
    }
    return Optional.empty();
  }

  /** Returns arguments with more at their end. */
  public static Object[] append(Object[] first, Object... more) {
    Object[] all = Arrays.copyOf(first, first.length + more.length);
    System.arraycopy(more, 0, all, first.length, more.length);
    return all;
  }

  /** Calls a function, which is linked the first time, and returns its result. */
  public Object call(Function function, Object... arguments) {
    try {
      return (Object) linked.computeIfAbsent(function, this::link).invokeExact(arguments);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new LinkageError("A native function cannot throw.", e);
    }
  }

  /** Returns the text of a C string that a library owns. */
  public static String string(MemorySegment pointer) {
    return pointer.reinterpret(Long.MAX_VALUE).getString(0);
  }

  private MethodHandle link(Function function) {
    MemorySegment address =
        symbols
            .find(function.symbol)
            .orElseThrow(() ->
                StatusCode.FAILED_PRECONDITION.error(
                    "%s lacks %s. A later version is needed.", name, function.symbol));
    MethodHandle handle = Linker.nativeLinker().downcallHandle(address, function.descriptor());
    return handle
        .asSpreader(Object[].class, handle.type().parameterCount())
        .asType(MethodType.methodType(Object.class, Object[].class));
  }
}
