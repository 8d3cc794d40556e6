package dev.millrace.cli.scoring.files;

import dev.millrace.fs.errors.FileErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Tells whether two names lead to one file, by any spelling or link. */
public final class SameFile {
  private SameFile() {}

  /** Also compares files that are yet to be written. */
  public static boolean is(@Nullable Path one, @Nullable Path other) {
    if (one == null || other == null || !one.getFileSystem().equals(other.getFileSystem())) {
      return false;
    }
    try {
      return (Files.exists(one) && Files.exists(other))
          ? Files.isSameFile(one, other)
          : real(one).equals(real(other));
    } catch (IOException e) {
      throw FileErrors.reading(one, e);
    }
  }

  /** Tells whether a path is in a folder, or below it. */
  public static boolean isWithin(Path path, Path folder) {
    try {
      return path.getFileSystem().equals(folder.getFileSystem())
          && real(path).startsWith(real(folder));
    } catch (IOException e) {
      throw FileErrors.reading(path, e);
    }
  }

  private static Path real(Path path) throws IOException {
    Path absolute = path.toAbsolutePath();
    Path folder = absolute.getParent();
    if (Files.isRegularFile(absolute) || Files.isDirectory(absolute)) {
      return absolute.toRealPath();
    }
    return folder == null || !Files.isDirectory(folder)
        ? absolute
        : folder.toRealPath().resolve(absolute.getFileName());
  }
}
