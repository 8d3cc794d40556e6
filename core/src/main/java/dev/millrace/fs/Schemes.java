package dev.millrace.fs;

import static dev.millrace.host.Arguments.require;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Turns names into paths by their scheme, and back. The paths work with all of Millrace, with
 * {@link FileOps}, and with {@link java.nio.file.Files}.
 *
 * {@snippet :
 * SavedModel model = SavedModel.load(Schemes.path("s3://models/churn/7"));
 * }
 *
 * <p>A name with no scheme, or with {@code file://}, is local. {@code ram://} is memory that the
 * process shares. Any other scheme is looked for among those registered, then among the {@link
 * SchemeProvider}s, and then among the installed providers of {@code java.nio}.
 */
public final class Schemes {
  private static final String FILE = "file";
  private static final String RAM = "ram";
  private static final List<String> BUILT_IN = List.of("", FILE, RAM, ForeignNames.SCHEME);
  private static final Map<String, DriverFileSystem> DRIVEN = new ConcurrentHashMap<>();

  private Schemes() {}

  /**
   * Returns the path that a name stands for. In a local name, {@code .} and {@code ..} are resolved
   * as text; for other schemes that is up to {@link FileDriver#translate}.
   *
   * @throws MillraceException with UNIMPLEMENTED if nothing serves the scheme
   */
  public static Path path(String name) {
    return path(name, FileSystems.getDefault());
  }

  static Path path(String name, FileSystem local) {
    FileName parts = FileName.parse(name);
    try {
      return switch (parts.scheme()) {
        case "" -> cleaned(local.getPath(name));
        case FILE -> cleaned(absolute(local, parts.path()));
        default -> remote(name, parts);
      };
    } catch (InvalidPathException e) {
      throw StatusCode.INVALID_ARGUMENT.error(
          e, "'%s' is not a valid path: %s.", name, e.getReason());
    }
  }

  private static Path cleaned(Path path) {
    Path clean = path.normalize();
    return clean.toString().isEmpty() && !path.toString().isEmpty()
        ? path.getFileSystem().getPath(".")
        : clean;
  }

  /** Reads the path of a URI, which on Windows has a slash before the drive. */
  static Path absolute(FileSystem files, String path) {
    boolean drive = !files.getSeparator().equals("/") && path.indexOf(':') == 2;
    return files.getPath(drive ? path.substring(1) : path.isEmpty() ? "/" : path);
  }

  private static Path remote(String name, FileName parts) {
    DriverFileSystem driven = driven(parts.scheme());
    Path path = driven != null ? driven.getPath(name) : ForeignNames.path(name, parts);
    if (path == null) {
      throw StatusCode.UNIMPLEMENTED.error(
          "No file system serves the scheme '%s' of %s. There are: %s.%s",
          parts.scheme(),
          name,
          String.join(", ", list()),
          parts.scheme().equals("s3") ? " Add the dependency dev.millrace:millrace-s3." : "");
    }
    return path;
  }

  private static @Nullable DriverFileSystem driven(String scheme) {
    DriverFileSystem known = DRIVEN.get(scheme);
    if (known != null || (BUILT_IN.contains(scheme) && !scheme.equals(RAM))) {
      return known;
    }
    synchronized (Schemes.class) {
      if (!DRIVEN.containsKey(scheme)) {
        FileDriver driver = scheme.equals(RAM) ? new RamDriver() : provided(scheme);
        if (driver != null) {
          DRIVEN.put(scheme, new DriverFileSystem(scheme, driver));
        }
      }
      return DRIVEN.get(scheme);
    }
  }

  private static @Nullable FileDriver provided(String scheme) {
    for (SchemeProvider provider : providers()) {
      if (provider.scheme().equals(scheme)) {
        return provider.createDriver();
      }
    }
    return null;
  }

  private static ServiceLoader<SchemeProvider> providers() {
    return ServiceLoader.load(SchemeProvider.class, Schemes.class.getClassLoader());
  }

  /**
   * Returns the name by which ops and {@link #path} find a path. A path that no scheme reaches, as
   * in a jar, gets a name that holds in this process for as long as its file system is open.
   */
  public static String name(Path path) {
    if (path instanceof DriverPath) {
      return path.toAbsolutePath().toString();
    }
    return path.getFileSystem().equals(FileSystems.getDefault())
        ? path.toString()
        : ForeignNames.name(path.toAbsolutePath());
  }

  /**
   * Tells whether a name has the scheme of a path. Unlike {@link #path} it starts no file system,
   * so it can be the first check of a name that is not trusted.
   */
  public static boolean isOn(String name, Path path) {
    return schemeOf(name).equals(schemeOf(name(path)));
  }

  private static String schemeOf(String name) {
    String scheme = FileName.parse(name).scheme();
    return scheme.isEmpty() ? FILE : scheme;
  }

  /**
   * Adds a scheme for the rest of the process. This takes precedence over a provider whose scheme
   * has not been used yet.
   *
   * @throws MillraceException with ALREADY_EXISTS if the scheme is taken
   */
  public static synchronized void register(String scheme, FileDriver driver) {
    Objects.requireNonNull(driver, "driver");
    if (BUILT_IN.contains(scheme) || DRIVEN.containsKey(scheme)) {
      throw StatusCode.ALREADY_EXISTS.error("The scheme '%s' has a file system already.", scheme);
    }
    require(
        FileName.isScheme(scheme),
        "'%s' cannot be a scheme, which is a letter and then letters, digits, '.', '+' or '-'.",
        scheme);
    DRIVEN.put(scheme, new DriverFileSystem(scheme, driver));
  }

  /** Returns the schemes that can be used, sorted. */
  public static List<String> list() {
    var schemes = new TreeSet<>(List.of(FILE, RAM));
    schemes.addAll(DRIVEN.keySet());
    providers().forEach(provider -> schemes.add(provider.scheme()));
    schemes.addAll(ForeignNames.installedSchemes());
    return List.copyOf(schemes);
  }

  static boolean isRegistered(String scheme) {
    return driven(scheme) != null;
  }
}
