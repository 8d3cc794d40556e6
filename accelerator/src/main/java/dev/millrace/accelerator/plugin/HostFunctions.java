package dev.millrace.accelerator.plugin;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * The functions of TensorFlow's C interface that are written in Java, and the one upcall by which
 * plugins reach them all. An exception that crossed it would end the JVM, so none does.
 */
final class HostFunctions {
  static final System.Logger LOG = System.getLogger("dev.millrace.plugin");

  /** Takes the failures of functions that have no status to set, where TensorFlow would abort. */
  private static final ScopedValue<Consumer<MillraceException>> FAILURES =
      ScopedValue.newInstance();

  private record Named(String name, ToLongFunction<Arguments> body) {}

  private final Map<String, ToLongFunction<Arguments>> byName = new HashMap<>();
  private final Map<Long, Named> byAddressOfName = new ConcurrentHashMap<>();

  HostFunctions() {
    action("TF_Log", a -> log(a.integer(0), a.string(1)));
    TensorFunctions.define(this);
    BuilderFunctions.define(this);
    ConstructionFunctions.define(this);
    ContextFunctions.define(this);
    DefinitionFunctions.define(this);
    ShapeFunctions.define(this);
    ListingFunctions.define(this);
  }

  Set<String> names() {
    return byName.keySet();
  }

  void function(String name, ToLongFunction<Arguments> body) {
    byName.put(name, body);
  }

  void predicate(String name, Predicate<Arguments> body) {
    function(name, arguments -> body.test(arguments) ? 1 : 0);
  }

  void action(String name, Consumer<Arguments> body) {
    function(
        name,
        arguments -> {
          body.accept(arguments);
          return 0;
        });
  }

  /** Calls a plugin, and hands on the failures that it could not be told of. */
  static void watching(Consumer<MillraceException> failures, Runnable call) {
    ScopedValue.where(FAILURES, failures).run(call);
  }

  /** Calls a plugin, and then throws the first failure that it could not be told of. */
  static void checked(Runnable call) {
    List<MillraceException> failures = new ArrayList<>();
    watching(failures::add, call);
    if (!failures.isEmpty()) {
      throw failures.getFirst();
    }
  }

  /** Returns the address that the C side forwards to. */
  static long upcall() {
    var signature = FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    try {
      var target =
          MethodHandles.lookup().bind(new HostFunctions(), "enter", signature.toMethodType());
      return Linker.nativeLinker().upcallStub(target, signature, Arena.global()).address();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  long enter(long name, long status, long arguments) {
    try {
      Named function = byAddressOfName.computeIfAbsent(name, this::find);
      try {
        long result = function.body().applyAsLong(new Arguments(arguments));
        if (status != 0) {
          Status.clear(status);
        }
        return result;
      } catch (RuntimeException | Error e) {
        report(asFailure(e).at(function.name()), status);
        return 0;
      }
    } catch (Throwable _) {
      // Not even a report could be made, for lack of stack or heap. C's status says so already.
      return 0;
    }
  }

  private Named find(long address) {
    String name = Native.string(address);
    return new Named(
        name,
        byName.getOrDefault(
            name,
            _ -> {
              throw StatusCode.UNIMPLEMENTED.error("Millrace does not implement this function.");
            }));
  }

  private static MillraceException asFailure(Throwable thrown) {
    return switch (thrown) {
      case MillraceException failure -> failure;
      case OutOfMemoryError _ -> StatusCode.RESOURCE_EXHAUSTED.error(thrown, "%s", thrown);
      default -> StatusCode.INTERNAL.error(thrown, "%s", thrown);
    };
  }

  private static void report(MillraceException failure, long status) {
    if (status != 0) {
      Status.set(status, failure);
    } else if (FAILURES.isBound()) {
      FAILURES.get().accept(failure);
    } else {
      LOG.log(Level.ERROR, failure.getMessage());
    }
  }

  private static void log(int severity, String text) {
    switch (severity) {
      case -1 -> LOG.log(Level.DEBUG, text);
      case 0 -> LOG.log(Level.INFO, text);
      case 1 -> LOG.log(Level.WARNING, text);
      case 2 -> LOG.log(Level.ERROR, text);
      default -> throw StatusCode.INTERNAL.error("The plugin logged a fatal error: %s", text);
    }
  }
}
