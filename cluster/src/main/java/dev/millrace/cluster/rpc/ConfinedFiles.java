package dev.millrace.cluster.rpc;

import static dev.millrace.host.Arguments.require;

import dev.millrace.format.FileErrors;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import dev.millrace.kernel.FileAccess;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Lets ops reach only what lies in some folders, once links and {@code ..} have been resolved. */
public final class ConfinedFiles implements FileAccess {
  private final List<Path> roots;

  private ConfinedFiles(List<Path> roots) {
    this.roots = roots;
  }

  /** Returns access to these folders, which must exist; with none, to everything. */
  public static FileAccess to(List<Path> folders) {
    return folders.isEmpty()
        ? UNRESTRICTED
        : new ConfinedFiles(folders.stream().map(ConfinedFiles::root).toList());
  }

  private static Path root(Path folder) {
    if (FileOps.isObjectStore(folder)) {
      return folder.toAbsolutePath().normalize(); // A prefix need not be in use yet.
    }
    try {
      Path real = folder.toRealPath();
      require(Files.isDirectory(real), "Only a folder can be allowed, but %s is a file.", folder);
      return real;
    } catch (IOException e) {
      throw FileErrors.reading(folder, e);
    }
  }

  @Override
  public Path forReading(String name) {
    if (roots.stream().noneMatch(root -> Schemes.isOn(name, root))) {
      throw denied(name);
    }
    Path path = confined(name, Schemes.path(name));
    checkCompanions(name, path);
    return path;
  }

  @Override
  public Path forWriting(String name) {
    Path path = forReading(name);
    if (roots.contains(path)) {
      throw denied(name); // As a checkpoint's prefix, it would name files beside the folder.
    }
    return path;
  }

  /**
   * A name may be the prefix of a checkpoint, whose files are opened without coming here. A folder
   * that is allowed has its companions outside.
   */
  private void checkCompanions(String name, Path path) {
    Path parent = path.getParent();
    String prefix = path.getFileName() + ".";
    if (parent == null
        || (FileOps.isObjectStore(path) && !roots.contains(path))
        || !Files.exists(parent.resolve(prefix + "index"), LinkOption.NOFOLLOW_LINKS)) {
      return;
    }
    try (DirectoryStream<Path> files =
        Files.newDirectoryStream(
            parent, file -> String.valueOf(file.getFileName()).startsWith(prefix))) {
      files.forEach(file -> confined(name, file));
    } catch (IOException e) {
      throw FileErrors.reading(parent, e);
    }
  }

  /**
   * Resolves the part of a path that exists; the rest can hold no link, and must hold no {@code
   * ..}.
   */
  private Path confined(String name, Path path) {
    if (FileOps.isObjectStore(path)) {
      // It has no links, and is not asked about a name before that is known to be allowed.
      if (!isInside(path.normalize())) {
        throw denied(name);
      }
      return path.normalize();
    }
    Path existing = path.toAbsolutePath();
    Deque<String> rest = new ArrayDeque<>();
    for (Path parent;
        !Files.exists(existing, LinkOption.NOFOLLOW_LINKS)
            && (parent = existing.getParent()) != null;
        existing = parent) {
      rest.push(String.valueOf(existing.getFileName()));
    }
    try {
      Path real = existing.toRealPath();
      for (String part : rest) {
        real = real.resolve(part);
      }
      if (!rest.contains("..") && isInside(real)) {
        return real.normalize();
      }
    } catch (IOException _) {
      // A dangling link could be written through, to anywhere.
    }
    throw denied(name);
  }

  private boolean isInside(Path path) {
    return roots.stream()
        .anyMatch(
            root -> root.getFileSystem().equals(path.getFileSystem()) && path.startsWith(root));
  }

  private MillraceException denied(String name) {
    return StatusCode.PERMISSION_DENIED.error(
        "This server may only use files inside %s, and '%s' is not. See --allow-path.",
        roots, name);
  }
}
