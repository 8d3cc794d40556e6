package dev.millrace.accelerator.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Our C library, which exports the functions that plugins import from TensorFlow, and the opening
 * of plugins against it. Its sources are in {@code src/main/c}.
 */
final class HostLibrary {
  private static final String FOLDER = "linux-" + System.getProperty("os.arch") + "/";
  private static final String NAME = "libmillrace_host.so";
  private static final int RTLD_LAZY = 1;
  private static final int RTLD_NOW = 2;
  private static final int RTLD_NOLOAD = 4;
  private static final int RTLD_GLOBAL = 0x100;

  private static volatile long handle;

  private HostLibrary() {}

  /** Says why no plugin can be loaded here, if none can. This runs no native code. */
  static Optional<String> obstacle() {
    return obstacle(System.getProperty("os.name"), FOLDER);
  }

  static Optional<String> obstacle(String system, String folder) {
    if (!system.equals("Linux")) {
      return Optional.of("Native plugins can be loaded only on Linux, and this is " + system + ".");
    }
    if (HostLibrary.class.getResource(folder + NAME) == null) {
      return Optional.of(
          ("This build of Millrace lacks %s, which native plugins need. Install a C compiler (cc)"
                  + " and build Millrace again on this kind of machine.")
              .formatted(folder + NAME));
    }
    return Optional.empty();
  }

  /** Loads the library, once. Nothing else in this package may call C before this. */
  static synchronized void load() {
    if (handle != 0) {
      return;
    }
    Optional<String> obstacle = obstacle();
    if (obstacle.isPresent()) {
      throw StatusCode.UNIMPLEMENTED.error("%s", obstacle.get());
    }
    try {
      // Java refuses here, rather than in a static initializer, if native access is denied.
      var _ = MemorySegment.NULL.reinterpret(0);
      for (String name : new String(resource("stand-ins.txt"), UTF_8).lines().toList()) {
        openGlobally(name);
      }
      handle = openGlobally(NAME);
    } catch (IOException e) {
      throw StatusCode.FAILED_PRECONDITION.error(
          e, "%s could not be unpacked: %s. Set java.io.tmpdir to another folder.", NAME, e);
    } catch (IllegalCallerException e) {
      throw StatusCode.PERMISSION_DENIED.error(
          e, "Native plugins need --enable-native-access: %s.", e.getMessage());
    }
    Native.call(function("millrace_connect"), HostFunctions.upcall());
  }

  private static byte[] resource(String name) throws IOException {
    try (InputStream bytes = HostLibrary.class.getResourceAsStream(FOLDER + name)) {
      if (bytes == null) {
        throw new IOException("the jar has no " + FOLDER + name);
      }
      return bytes.readAllBytes();
    }
  }

  /** The linker reads only files, so a copy is made in a folder that is ours alone. */
  @CanIgnoreReturnValue
  private static long openGlobally(String name) throws IOException {
    Path folder = Files.createTempDirectory("millrace-");
    Path file = folder.resolve(name).toAbsolutePath();
    try (var arena = Arena.ofConfined()) {
      Files.write(file, resource(name));
      long open = system("dlopen");
      long lastError = system("dlerror");
      long path = arena.allocateFrom(file.toString()).address();
      long library = Native.call(open, path, RTLD_NOW | RTLD_GLOBAL);
      if (library == 0) {
        long reason = Native.call(lastError);
        throw new IOException(reason == 0 ? file + " does not load" : Native.string(reason));
      }
      return library;
    } finally {
      Files.deleteIfExists(file);
      Files.delete(folder);
    }
  }

  /** Returns the address of one of our library's functions. */
  static long function(String name) {
    long address = find(handle, name);
    if (address == 0) {
      throw StatusCode.INTERNAL.error("%s is of another build: it lacks %s.", NAME, name);
    }
    return address;
  }

  /** Returns the address of a symbol in an open library, or 0. */
  static long find(long library, String name) {
    try (var arena = Arena.ofConfined()) {
      return Native.call(system("dlsym"), library, arena.allocateFrom(name).address());
    }
  }

  private static long system(String name) {
    return Linker.nativeLinker().defaultLookup().findOrThrow(name).address();
  }

  /** Opens a plugin for good, and returns a number that is the same for the same file. */
  static long open(Path file) {
    try (var arena = Arena.ofConfined()) {
      long path = arena.allocateFrom(file.toString()).address();
      return Status.call("The library cannot be opened", function("millrace_open"), path);
    }
  }

  /** Returns the handle of a library that is in the process already, or else 0. */
  static long findOpen(Path file) {
    try (var arena = Arena.ofConfined()) {
      long path = arena.allocateFrom(file.toString()).address();
      return Native.call(system("dlopen"), path, RTLD_LAZY | RTLD_NOLOAD);
    }
  }

  static boolean exports(String name) {
    return find(handle, name) != 0;
  }

  /**
   * Keeps the destructors of the plugins that are loaded by now from calling a JVM that is gone.
   */
  static void disconnectAtExit() {
    Native.call(function("millrace_disconnect_at_exit"));
  }

  /** Returns a new {@code TF_Buffer}, which the plugin deletes. */
  static long newBuffer(byte[] bytes) {
    try (var arena = Arena.ofConfined()) {
      long data = arena.allocate(bytes.length + 1L).address();
      Native.putBytes(data, bytes);
      return Native.call(function("TF_NewBufferFromString"), data, bytes.length);
    }
  }
}
