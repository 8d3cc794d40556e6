package dev.millrace.fs;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel;
import java.nio.file.AtomicMoveNotSupportedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The driver of the local disk, and of any other {@code java.nio} file system. */
record NioDriver(FileSystem files) implements FileDriver {
  static boolean isZip(FileSystem files) {
    return files.provider().getScheme().equals("jar");
  }

  private boolean isLocal() {
    return files.equals(FileSystems.getDefault());
  }

  @Override
  public FileStatus stat(String path) throws IOException {
    var found = Files.readAttributes(files.getPath(path), BasicFileAttributes.class);
    return new FileStatus(
        found.size(), found.lastModifiedTime().to(TimeUnit.NANOSECONDS), found.isDirectory());
  }

  @Override
  public List<String> list(String path) throws IOException {
    if (!isLocal()) {
      stat(path); // A zip file calls whatever is missing "not a directory".
    }
    var names = new ArrayList<String>();
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(files.getPath(path))) {
      entries.forEach(entry -> names.add(String.valueOf(entry.getFileName())));
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    }
    return names;
  }

  @Override
  public Reader openReader(String path) throws IOException {
    if (stat(path).isDirectory()) {
      throw new FileSystemException(path, null, "it is a folder, not a file");
    }
    Path file = files.getPath(path);
    return isLocal() ? new LocalReader(file) : new ChannelReader(file);
  }

  @Override
  public Writer openWriter(String path, boolean replace) throws IOException {
    return replace
        ? new ChannelWriter(files.getPath(path), WRITE, CREATE, TRUNCATE_EXISTING)
        : new ChannelWriter(files.getPath(path), WRITE, CREATE_NEW);
  }

  @Override
  public Writer openAppender(String path) throws IOException {
    return new ChannelWriter(files.getPath(path), WRITE, CREATE, APPEND);
  }

  @Override
  @SuppressWarnings("MustBeClosedChecker") // The region closes its arena.
  public Region openRegion(String path) throws IOException {
    if (!isLocal()) {
      throw new UnsupportedOperationException();
    }
    Arena arena = Arena.ofShared();
    try (FileChannel file = FileChannel.open(files.getPath(path))) {
      return new FileRegion.InArena(
          file.map(FileChannel.MapMode.READ_ONLY, 0, file.size(), arena), arena);
    } catch (IOException e) {
      arena.close();
      throw e;
    }
  }

  @Override
  public void createDirectory(String path) throws IOException {
    Files.createDirectory(files.getPath(path));
  }

  @Override
  public void deleteFile(String path) throws IOException {
    Files.delete(files.getPath(path));
  }

  @Override
  public void deleteDirectory(String path) throws IOException {
    Files.delete(files.getPath(path));
  }

  @Override
  public void rename(String from, String to, boolean replace) throws IOException {
    Path source = files.getPath(from);
    Path target = files.getPath(to);
    boolean directory = Files.isDirectory(source, NOFOLLOW_LINKS);
    if (directory && isZip(files)) {
      throw new UnsupportedOperationException(); // It would only create an empty one.
    }
    if (!replace
        && isLocal()
        && Files.isRegularFile(source, NOFOLLOW_LINKS)
        && link(source, target)) {
      Files.delete(source);
    } else if (!replace) {
      Files.move(source, target);
    } else {
      replace(source, target);
    }
  }

  /** A move that must not replace looks first and renames then, whereas a link is one step. */
  private static boolean link(Path source, Path target) throws FileAlreadyExistsException {
    try {
      Files.createLink(target, source);
      return true;
    } catch (FileAlreadyExistsException e) {
      throw e;
    } catch (IOException | UnsupportedOperationException _) {
      return false;
    }
  }

  private void replace(Path source, Path target) throws IOException {
    try {
      Files.move(source, target, ATOMIC_MOVE, REPLACE_EXISTING);
    } catch (AtomicMoveNotSupportedException e) {
      if (isLocal()) {
        throw new UnsupportedOperationException(e); // Java would delete the target before copying.
      }
      Files.move(source, target, REPLACE_EXISTING);
    }
  }
}
