package dev.millrace.format;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.AtomicMoveNotSupportedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A file that appears under its name only when it is complete and on disk. */
public final class AtomicFile implements AutoCloseable {
  private static final int BUFFER_BYTES = 1 << 16;

  private final Path target;
  private final Path draft;
  private final SeekableByteChannel channel;
  private final OutputStream stream;
  private boolean committed;

  /** Writes the content of a file. */
  @FunctionalInterface
  public interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  public AtomicFile(Path target) throws IOException {
    if (Files.isDirectory(target)) {
      throw new FileAlreadyExistsException(target.toString());
    }
    this.target = Files.isRegularFile(target) ? target.toRealPath() : target;
    String suffix = Long.toHexString(ThreadLocalRandom.current().nextLong());
    this.draft = this.target.resolveSibling("." + this.target.getFileName() + ".tmp" + suffix);
    this.channel =
        Files.newByteChannel(draft, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    this.stream = new BufferedOutputStream(Channels.newOutputStream(channel), BUFFER_BYTES);
  }

  /** Replaces or creates a file. A pipe or a device is written to directly. */
  public static void write(Path path, Content content) {
    try {
      if (Files.exists(path) && Files.readAttributes(path, BasicFileAttributes.class).isOther()) {
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(path))) {
          content.writeTo(out);
        }
        return;
      }
      try (var file = new AtomicFile(path)) {
        content.writeTo(file.stream());
        file.commit();
      }
    } catch (IOException e) {
      throw FileErrors.writing(path, e);
    }
  }

  /** Creates the folders that are to hold a file. */
  public static void createParents(Path file) {
    Path folder = file.getParent();
    try {
      if (folder != null && !Files.isDirectory(folder)) {
        createParents(folder);
        Files.createDirectories(folder);
        syncFolder(folder.toAbsolutePath().getParent());
      }
    } catch (IOException e) {
      throw FileErrors.writing(file, e);
    }
  }

  /** Renames a file over whatever has the new name: in one step, where the file system can. */
  public static void move(Path from, Path to) throws IOException {
    try {
      Files.move(from, to, StandardCopyOption.ATOMIC_MOVE, StandardCopyOption.REPLACE_EXISTING);
    } catch (AtomicMoveNotSupportedException _) {
      Files.move(from, to, StandardCopyOption.REPLACE_EXISTING);
    }
    syncFolder(to.toAbsolutePath().getParent());
  }

  private static void syncFolder(@Nullable Path folder) {
    if (folder == null || !folder.getFileSystem().equals(FileSystems.getDefault())) {
      return;
    }
    try (FileChannel entries = FileChannel.open(folder, StandardOpenOption.READ)) {
      entries.force(true);
    } catch (IOException _) {
      // Windows cannot open a folder, and some network file systems cannot sync one.
    }
  }

  /** Returns the stream to write to, which the caller must not close. */
  public OutputStream stream() {
    return stream;
  }

  /** Forces the content to disk and gives the file its name. */
  public void commit() throws IOException {
    stream.flush();
    if (channel instanceof FileChannel file) {
      file.force(true);
    }
    channel.close();
    move(draft, target);
    committed = true;
  }

  /** Discards the content, unless it was committed. */
  @Override
  public void close() throws IOException {
    if (!committed) {
      try {
        channel.close();
      } finally {
        Files.deleteIfExists(draft);
      }
    }
  }
}
