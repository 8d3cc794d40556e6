package dev.millrace.fs;

import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Files in the Java heap. As on a disk, an open file outlives its name. */
final class RamDriver implements FileDriver {
  private sealed interface Node {}

  private record Directory(Map<String, Node> children, long created) implements Node {
    Directory() {
      this(new HashMap<>(), now());
    }
  }

  private final Directory root = new Directory();

  private static long now() {
    return Instant.EPOCH.until(Instant.now(), ChronoUnit.NANOS);
  }

  /** There are no hosts: {@code ram://a} is a file or a directory. */
  @Override
  public String translate(String name) {
    FileName parts = FileName.parse(name);
    return FileName.clean("/" + parts.host() + parts.path());
  }

  private Node node(String path) throws IOException {
    Node node = root;
    for (String name : FileName.split(path)) {
      node = node instanceof Directory directory ? directory.children.get(name) : null;
      if (node == null) {
        throw new NoSuchFileException(path);
      }
    }
    return node;
  }

  private Map<String, Node> children(String path) throws IOException {
    if (node(path) instanceof Directory directory) {
      return directory.children;
    }
    throw new NotDirectoryException(path);
  }

  private Map<String, Node> siblings(String path) throws IOException {
    if (path.equals("/")) {
      throw new FileSystemException(path, null, "it is the root");
    }
    return children(path.substring(0, path.lastIndexOf('/')));
  }

  private static String name(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  private Content content(String path) throws IOException {
    if (node(path) instanceof Content content) {
      return content;
    }
    throw new FileSystemException(path, null, "it is a folder, not a file");
  }

  /** Adds an entry, in place of a file or an empty directory of the same kind if allowed. */
  private void put(String path, Node node, boolean replace) throws IOException {
    Node old = siblings(path).get(name(path));
    if (old != null && (!replace || old.getClass() != node.getClass())) {
      throw new FileAlreadyExistsException(path);
    }
    if (old instanceof Directory directory && !directory.children.isEmpty()) {
      throw new DirectoryNotEmptyException(path);
    }
    siblings(path).put(name(path), node);
  }

  @Override
  public synchronized FileStatus stat(String path) throws IOException {
    return switch (node(path)) {
      case Directory directory -> new FileStatus(0, directory.created, true);
      case Content content -> content.status();
    };
  }

  @Override
  public synchronized List<String> list(String path) throws IOException {
    return List.copyOf(children(path).keySet());
  }

  @Override
  public synchronized Reader openReader(String path) throws IOException {
    Content content = content(path);
    return new Reader() {
      @Override
      public int read(long offset, ByteBuffer into) {
        return content.read(offset, into);
      }

      @Override
      public long size() {
        return content.status().length();
      }
    };
  }

  @Override
  public synchronized Writer openWriter(String path, boolean replace) throws IOException {
    var content = new Content();
    put(path, content, replace);
    return content::append;
  }

  @Override
  public synchronized Writer openAppender(String path) throws IOException {
    return siblings(path).containsKey(name(path)) ? content(path)::append : openWriter(path, false);
  }

  @Override
  public synchronized void createDirectory(String path) throws IOException {
    put(path, new Directory(), false);
  }

  @Override
  public synchronized void deleteFile(String path) throws IOException {
    siblings(path).remove(name(path), content(path));
  }

  @Override
  public synchronized void deleteDirectory(String path) throws IOException {
    if (!children(path).isEmpty()) {
      throw new DirectoryNotEmptyException(path);
    }
    siblings(path).remove(name(path));
  }

  @Override
  public synchronized void rename(String from, String to, boolean replace) throws IOException {
    Map<String, Node> source = siblings(from);
    if (to.startsWith(from + "/")) {
      throw new FileSystemException(to, null, "a folder cannot be moved into itself");
    }
    put(to, node(from), replace);
    source.remove(name(from));
  }

  /** A file's bytes, in blocks, so that it can pass 2 GiB and growing it copies little. */
  private static final class Content implements Node {
    private static final int BLOCK_BYTES = 1 << 18;

    private final List<byte[]> blocks = new ArrayList<>();
    private long length;
    private long modified = now();

    synchronized FileStatus status() {
      return new FileStatus(length, modified, false);
    }

    synchronized int read(long offset, ByteBuffer into) {
      if (offset >= length) {
        return -1;
      }
      int start = (int) (offset % BLOCK_BYTES);
      int count = (int) Math.min(length - offset, Math.min(into.remaining(), BLOCK_BYTES - start));
      into.put(blocks.get((int) (offset / BLOCK_BYTES)), start, count);
      return count;
    }

    synchronized void append(ByteBuffer bytes) {
      modified = now();
      try {
        while (bytes.hasRemaining()) {
          int start = (int) (length % BLOCK_BYTES);
          int count = Math.min(bytes.remaining(), BLOCK_BYTES - start);
          if (start == 0) {
            blocks.add(new byte[count]);
          } else if (blocks.getLast().length < start + count) {
            int room = Math.min(BLOCK_BYTES, 2 * (start + count));
            blocks.set(blocks.size() - 1, Arrays.copyOf(blocks.getLast(), room));
          }
          bytes.get(blocks.getLast(), start, count);
          length += count;
        }
      } catch (OutOfMemoryError e) {
        throw StatusCode.RESOURCE_EXHAUSTED.error(
            e, "ram:// files count against the Java heap, which is full. Raise it with -Xmx.");
      }
    }
  }
}
