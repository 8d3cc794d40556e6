package dev.millrace.fs;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystemNotFoundException;
import java.nio.file.Path;
import java.nio.file.spi.FileSystemProvider;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Names for the paths of other {@code java.nio} providers: the provider's own {@code
 * scheme://host/path} where that leads back to the path, and otherwise {@code nio://ID/path}.
 */
final class ForeignNames {
  static final String SCHEME = "nio";

  /** The JDK's providers, whose URIs are not of the form that names have. */
  private static final Set<String> UNNAMED = Set.of("file", "jar", "jrt");

  /** IDs are random, so that in another process a name finds nothing rather than another file. */
  private static final Map<String, FileSystem> MOUNTED = new HashMap<>();

  private ForeignNames() {}

  static List<String> installedSchemes() {
    return installed().stream().map(FileSystemProvider::getScheme).toList();
  }

  private static List<FileSystemProvider> installed() {
    return FileSystemProvider.installedProviders().stream()
        .filter(provider -> !UNNAMED.contains(provider.getScheme()))
        .toList();
  }

  /** Returns null if no provider has the scheme. */
  static @Nullable Path path(String name, FileName parts) {
    if (parts.scheme().equals(SCHEME)) {
      return Schemes.absolute(mounted(name, parts.host()), parts.path()).normalize();
    }
    for (FileSystemProvider provider : installed()) {
      if (provider.getScheme().equals(parts.scheme())) {
        try {
          String path = FileName.clean(parts.path());
          return provider.getPath(new URI(parts.scheme(), parts.host(), path, null, null));
        } catch (URISyntaxException | IllegalArgumentException e) {
          throw StatusCode.INVALID_ARGUMENT.error(
              e, "'%s' is not a valid path: %s", name, e.getMessage());
        } catch (FileSystemNotFoundException e) {
          throw StatusCode.NOT_FOUND.error(e, "The file system of %s is not open.", name);
        }
      }
    }
    return null;
  }

  private static synchronized FileSystem mounted(String name, String id) {
    FileSystem files = MOUNTED.get(id);
    if (files == null || !files.isOpen()) {
      throw StatusCode.FAILED_PRECONDITION.error(
          "%s is on a file system that has been closed, or that belongs to another process.", name);
    }
    return files;
  }

  static String name(Path absolute) {
    FileSystem files = absolute.getFileSystem();
    String text = absolute.toString().replace(files.getSeparator(), "/");
    String path = text.startsWith("/") ? text : "/" + text;
    String own = ownName(absolute, path);
    return own != null ? own : SCHEME + "://" + mount(files) + path;
  }

  private static @Nullable String ownName(Path absolute, String path) {
    String scheme = absolute.getFileSystem().provider().getScheme();
    if (!installedSchemes().contains(scheme) || Schemes.isRegistered(scheme)) {
      return null;
    }
    String name =
        scheme + "://" + Objects.requireNonNullElse(absolute.toUri().getAuthority(), "") + path;
    try {
      return Schemes.path(name).equals(absolute.normalize()) ? name : null;
    } catch (MillraceException _) {
      return null;
    }
  }

  private static synchronized String mount(FileSystem files) {
    MOUNTED.values().removeIf(other -> !other.isOpen());
    for (Map.Entry<String, FileSystem> mounted : MOUNTED.entrySet()) {
      if (mounted.getValue().equals(files)) {
        return mounted.getKey();
      }
    }
    String id = Long.toHexString(ThreadLocalRandom.current().nextLong());
    MOUNTED.put(id, files);
    return id;
  }
}
