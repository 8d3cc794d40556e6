package dev.millrace.accelerator.plugin;

import dev.millrace.fs.FileDriver;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** A file that a filesystem plugin has opened. */
abstract sealed class PluginFile {
  /** Bytes pass through native memory, this many at most at a time. */
  private static final int CHUNK_BYTES = 4 << 20;

  final PluginFilesystem owner;
  final FileFunctions functions;

  /** Holds the plugin's pointer to its own object. */
  final MemorySegment cell;

  private PluginFile(PluginFilesystem owner, MemorySegment cell) {
    this.owner = owner;
    this.functions = owner.functions;
    this.cell = cell;
  }

  /** Gives the file back to the plugin. It is called once. */
  abstract void release();

  public void close() {
    owner.lifetime.release(() -> {
      if (owner.openFiles.remove(this)) {
        release();
      }
    });
  }

  /** Releases a file that is still open when its plugin is shut down. */
  void abandon() {
    try {
      release();
    } catch (MillraceException e) {
      HostFunctions.LOG.log(Level.WARNING, "A plugin's file was not closed: " + e.getMessage());
    }
  }

  static final class Reader extends PluginFile implements FileDriver.Reader {
    Reader(PluginFilesystem owner, MemorySegment cell) {
      super(owner, cell);
    }

    @Override
    public int read(long offset, ByteBuffer into) {
      long read = functions.get(FileEntry.READ);
      try (var arena = Arena.ofConfined();
          var status = new Status()) {
        MemorySegment chunk = arena.allocate(Math.min(into.remaining(), CHUNK_BYTES));
        long count =
            owner.lifetime.get(() ->
                status.passTo(read, cell.address(), offset, chunk.byteSize(), chunk.address()));
        MillraceException failure = status.failure();
        if (failure != null && failure.code() != StatusCode.OUT_OF_RANGE) {
          throw failure;
        }
        if (count > chunk.byteSize() || (count < 0 && failure == null)) {
          throw StatusCode.INTERNAL.error(
              "The plugin says that it read %d of %d bytes.", count, chunk.byteSize());
        }
        if (count <= 0) {
          return -1;
        }
        into.put(chunk.asSlice(0, count).asByteBuffer());
        return (int) count;
      }
    }

    @Override
    void release() {
      Native.call(functions.get(FileEntry.READER_CLEANUP), cell.address());
    }
  }

  static final class Writer extends PluginFile implements FileDriver.Writer {
    Writer(PluginFilesystem owner, MemorySegment cell) {
      super(owner, cell);
    }

    @Override
    public void append(ByteBuffer bytes) {
      try (var arena = Arena.ofConfined()) {
        MemorySegment chunk = arena.allocate(Math.min(bytes.remaining(), CHUNK_BYTES));
        while (bytes.hasRemaining()) {
          int count = Math.min(bytes.remaining(), CHUNK_BYTES);
          chunk.copyFrom(MemorySegment.ofBuffer(bytes).asSlice(0, count));
          owner.lifetime.run(
              () -> functions.check(FileEntry.APPEND, cell.address(), chunk.address(), count));
          bytes.position(bytes.position() + count);
        }
      }
    }

    @Override
    public void flush() {
      owner.lifetime.run(() -> callIfPresent(FileEntry.FLUSH));
    }

    @Override
    public void sync() {
      owner.lifetime.run(() -> callIfPresent(FileEntry.SYNC));
    }

    /** Fails after a shutdown, when nobody can tell any more that all was written. */
    @Override
    public void close() {
      owner.lifetime.run(super::close);
    }

    @Override
    void release() {
      try {
        callIfPresent(functions.has(FileEntry.CLOSE) ? FileEntry.CLOSE : FileEntry.FLUSH);
      } finally {
        Native.call(functions.get(FileEntry.WRITER_CLEANUP), cell.address());
      }
    }

    private void callIfPresent(FileEntry entry) {
      if (functions.has(entry)) {
        functions.check(entry, cell.address());
      }
    }
  }

  static final class Region extends PluginFile implements FileDriver.Region {
    private final Arena scope = Arena.ofShared();
    private final MemorySegment bytes;

    Region(PluginFilesystem owner, MemorySegment cell) {
      super(owner, cell);
      long data = Native.call(functions.get(FileEntry.DATA), cell.address());
      long length = Native.call(functions.get(FileEntry.LENGTH), cell.address());
      bytes = Native.memory(data, length).reinterpret(scope, null);
    }

    @Override
    public MemorySegment bytes() {
      return bytes;
    }

    @Override
    void release() {
      scope.close();
      Native.call(functions.get(FileEntry.REGION_CLEANUP), cell.address());
    }
  }
}
