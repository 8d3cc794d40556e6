package dev.millrace.model;

import static dev.millrace.host.Arguments.require;

import dev.millrace.fs.Schemes;
import dev.millrace.kernel.FileAccess;
import dev.millrace.types.StatusCode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The files that a model's ops may reach: its own folder for reading, and whatever the caller
 * added. Paths are compared as written, so the folder's entries may be links, as in model caches.
 */
record ModelFiles(Path folder, List<Path> readable, List<Path> writable) implements FileAccess {
  @Override
  public Path forReading(String name) {
    List<Path> roots = new ArrayList<>(List.of(folder));
    roots.addAll(readable);
    roots.addAll(writable);
    Path path = inside(roots, name);
    if (path == null) {
      throw StatusCode.PERMISSION_DENIED.error(
          "The model may not read %s, which is outside its folder. Allow it with --allow-read, or in Java with allowReading.",
          name);
    }
    return path;
  }

  @Override
  public Path forWriting(String name) {
    Path path = inside(writable, name);
    if (path == null) {
      throw StatusCode.PERMISSION_DENIED.error(
          "The model may not write %s. Allow its folder with --allow-write, or in Java with allowWriting.",
          name);
    }
    // A checkpoint's files lie beside its prefix, so the allowed folder cannot be one.
    require(!Files.isDirectory(path), "%s is a folder, but the model wants to write a file.", name);
    return path;
  }

  private static @Nullable Path inside(List<Path> roots, String name) {
    for (Path root : roots) {
      // No other file system is so much as started for a name that a model gives.
      if (Schemes.isOn(name, root)) {
        Path path = Schemes.path(name).toAbsolutePath().normalize();
        if (path.getFileSystem().equals(root.getFileSystem())
            && path.startsWith(root.toAbsolutePath().normalize())) {
          return path;
        }
      }
    }
    return null;
  }
}
