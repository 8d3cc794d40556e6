package dev.millrace.fs;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A driver with only the basic operations, whose reads come short, and which can be made to fail.
 */
final class BasicDriver implements FileDriver {
  /** Is told of each step before it is taken. */
  interface Faults {
    void before(String step, String path) throws IOException;
  }

  private static final AtomicInteger REGISTERED = new AtomicInteger();
  private static final int MAX_READ = 4099;

  private final RamDriver files = new RamDriver();
  private final boolean objectStore;
  private final Path root;
  volatile Faults faults = (_, _) -> {};

  /** Creates a driver with a scheme of its own. */
  BasicDriver(boolean objectStore) {
    String scheme = "basic" + REGISTERED.incrementAndGet();
    this.objectStore = objectStore;
    Schemes.register(scheme, this);
    this.root = Schemes.path(scheme + "://host");
  }

  Path root() {
    return root;
  }

  @Override
  public boolean isObjectStore() {
    return objectStore;
  }

  @Override
  public FileStatus stat(String path) throws IOException {
    faults.before("stat", path);
    return files.stat(path);
  }

  @Override
  public List<String> list(String path) throws IOException {
    faults.before("list", path);
    return files.list(path);
  }

  @Override
  public Reader openReader(String path) throws IOException {
    faults.before("read", path);
    Reader whole = files.openReader(path);
    var calls = new AtomicInteger();
    return new Reader() {
      @Override
      public int read(long offset, ByteBuffer into) throws IOException {
        if (calls.incrementAndGet() % 3 == 1) {
          return 0;
        }
        int at = into.position();
        int count = whole.read(offset, into.slice(at, Math.min(into.remaining(), MAX_READ)));
        into.position(at + Math.max(count, 0));
        return count;
      }

      @Override
      public void close() throws IOException {
        faults.before("close reader", path);
      }
    };
  }

  @Override
  public Writer openWriter(String path, boolean replace) throws IOException {
    faults.before("write", path);
    if (objectStore) {
      return new Upload(path, replace);
    }
    Writer file = files.openWriter(path, replace);
    return new Writer() {
      @Override
      public void append(ByteBuffer bytes) throws IOException {
        faults.before("append", path);
        file.append(bytes);
      }

      @Override
      public void close() throws IOException {
        faults.before("close writer", path);
      }
    };
  }

  private final class Upload implements Writer {
    private final ByteArrayOutputStream content = new ByteArrayOutputStream();
    private final String path;
    private boolean replace;

    Upload(String path, boolean replace) {
      this.path = path;
      this.replace = replace;
    }

    @Override
    public void append(ByteBuffer bytes) {
      byte[] copy = new byte[bytes.remaining()];
      bytes.get(copy);
      content.writeBytes(copy);
    }

    @Override
    public void flush() throws IOException {
      faults.before("put", path);
      synchronized (files) {
        files.openWriter(path, replace).append(ByteBuffer.wrap(content.toByteArray()));
      }
      replace = true;
    }

    @Override
    public void close() throws IOException {
      flush();
    }

    @Override
    public void discard() {}
  }

  @Override
  public void createDirectory(String path) throws IOException {
    faults.before("create", path);
    files.createDirectory(path);
  }

  @Override
  public void deleteFile(String path) throws IOException {
    faults.before("delete", path);
    files.deleteFile(path);
  }

  @Override
  public void deleteDirectory(String path) throws IOException {
    faults.before("delete directory", path);
    files.deleteDirectory(path);
  }
}
