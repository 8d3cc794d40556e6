package dev.millrace.format;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Writes a folder that appears under its name only when it is complete and on disk. */
public final class AtomicFolder {
  private AtomicFolder() {}

  /**
   * Lets {@code content} fill a hidden folder, using {@link AtomicFile}, and then renames that.
   *
   * @throws MillraceException with ALREADY_EXISTS if anything has the name
   */
  public static void write(Path target, Consumer<Path> content) {
    requireAbsent(target);
    String suffix = Long.toHexString(ThreadLocalRandom.current().nextLong());
    Path draft = target.resolveSibling("." + target.getFileName() + ".tmp" + suffix);
    try {
      AtomicFile.createParents(draft);
      Files.createDirectory(draft);
      content.accept(draft);
      requireAbsent(target);
      AtomicFile.move(draft, target);
    } catch (IOException e) {
      requireAbsent(target);
      throw FileErrors.writing(target, e);
    } finally {
      discard(draft);
    }
  }

  private static void requireAbsent(Path target) {
    if (Files.exists(target, LinkOption.NOFOLLOW_LINKS)) {
      throw StatusCode.ALREADY_EXISTS.error(
          "%s exists already, and saving never overwrites. Give a new path, such as the next version's.",
          target);
    }
  }

  /** Copies a file, or a folder with all that is in it, following links. */
  public static void copy(Path source, Path target) {
    for (Path file : walk(source, FileVisitOption.FOLLOW_LINKS)) {
      Path copy = target;
      for (int i = source.getNameCount(); i < file.getNameCount(); i++) {
        copy = copy.resolve(file.getName(i).toString());
      }
      if (Files.isDirectory(file)) {
        AtomicFile.createParents(copy.resolve("entry"));
      } else {
        AtomicFile.createParents(copy);
        copyFile(file, copy);
      }
    }
  }

  private static void copyFile(Path source, Path target) {
    try (InputStream in = Files.newInputStream(source)) {
      AtomicFile.write(target, in::transferTo);
    } catch (IOException e) {
      throw FileErrors.reading(source, e);
    }
  }

  private static List<Path> walk(Path root, FileVisitOption... options) {
    try (Stream<Path> files = Files.walk(root, options)) {
      return files.toList();
    } catch (IOException e) {
      throw FileErrors.reading(root, e);
    } catch (UncheckedIOException e) {
      throw FileErrors.reading(root, new IOException(e.getMessage(), e));
    }
  }

  private static void discard(Path draft) {
    try {
      for (Path file : Files.exists(draft) ? walk(draft).reversed() : List.<Path>of()) {
        Files.delete(file);
      }
    } catch (IOException | MillraceException _) {
      // What made the save fail matters more, and the draft is hidden.
    }
  }
}
