package dev.millrace.accelerator.plugin;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.fs.Deletion;
import dev.millrace.fs.FileDriver;
import dev.millrace.fs.FileStatus;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongFunction;

/** One scheme of a filesystem plugin. The file layer derives what the plugin leaves out. */
final class PluginFilesystem implements FileDriver {
  final FileFunctions functions;
  final Lifetime lifetime = new Lifetime();
  final Set<PluginFile> openFiles = ConcurrentHashMap.newKeySet();

  /** The {@code TF_Filesystem}, a cell for the plugin's pointer. */
  private final long self = Arena.global().allocate(JAVA_LONG).address();

  PluginFilesystem(FileFunctions functions) {
    this.functions = functions;
    functions.check(FileEntry.INIT, self);
  }

  /** Releases the files that are still open, and then the filesystem. */
  void shutDown() {
    lifetime.end(() -> {
      List.copyOf(openFiles).forEach(PluginFile::abandon);
      Native.call(functions.get(FileEntry.CLEANUP), self);
    });
  }

  @Override
  public String translate(String name) {
    return functions.has(FileEntry.TRANSLATE_NAME)
        ? with(
            name,
            uri -> functions.take(Native.call(functions.get(FileEntry.TRANSLATE_NAME), self, uri)))
        : FileDriver.super.translate(name);
  }

  @Override
  public FileStatus stat(String path) {
    if (!functions.has(FileEntry.STAT) && functions.has(FileEntry.GET_FILE_SIZE)) {
      return isDirectory(path)
          ? new FileStatus(0, 0, true)
          : new FileStatus(call(FileEntry.GET_FILE_SIZE, path), 0, false);
    }
    try (var arena = Arena.ofConfined()) {
      MemorySegment facts = arena.allocate(JAVA_LONG, 3);
      with(path, name -> functions.check(FileEntry.STAT, self, name, facts.address()));
      return new FileStatus(
          facts.get(JAVA_LONG, 0), facts.get(JAVA_LONG, 8), facts.get(JAVA_BYTE, 16) != 0);
    }
  }

  private boolean isDirectory(String path) {
    return functions.has(FileEntry.IS_DIRECTORY)
        && unless(
            StatusCode.FAILED_PRECONDITION, () -> (byte) call(FileEntry.IS_DIRECTORY, path) != 0);
  }

  @Override
  public boolean exists(String path) {
    BooleanSupplier exists =
        () -> {
          call(FileEntry.PATH_EXISTS, path);
          return true;
        };
    // Plugins answer FAILED_PRECONDITION if an ancestor is a file.
    return unless(StatusCode.NOT_FOUND, () -> unless(StatusCode.FAILED_PRECONDITION, exists));
  }

  /** Returns the answer, or false if asking fails with this code. */
  private static boolean unless(StatusCode no, BooleanSupplier question) {
    try {
      return question.getAsBoolean();
    } catch (MillraceException e) {
      if (e.code() != no) {
        throw e;
      }
      return false;
    }
  }

  @Override
  public List<String> list(String path) {
    List<String> names = names(FileEntry.GET_CHILDREN, path);
    // The plugins of object stores mark a folder with a slash.
    names.replaceAll(name -> name.endsWith("/") ? name.substring(0, name.length() - 1) : name);
    return names.stream().filter(name -> !name.matches("\\.{0,2}")).distinct().toList();
  }

  @Override
  public List<String> matching(String pattern) {
    return names(FileEntry.GET_MATCHING_PATHS, pattern);
  }

  private List<String> names(FileEntry entry, String path) {
    return with(
        path,
        name -> {
          try (var arena = Arena.ofConfined()) {
            MemorySegment cell = arena.allocate(JAVA_LONG);
            int count = (int) functions.check(entry, self, name, cell.address());
            long array = cell.get(JAVA_LONG, 0);
            List<String> names = new ArrayList<>();
            for (long string : Native.longs(array, count)) {
              names.add(functions.take(string));
            }
            if (array != 0) {
              Native.call(functions.free(), array);
            }
            return names;
          }
        });
  }

  @Override
  public Reader openReader(String path) {
    return open(FileEntry.NEW_RANDOM_ACCESS_FILE, path, cell -> new PluginFile.Reader(this, cell));
  }

  @Override
  public Writer openWriter(String path, boolean replace) {
    return open(FileEntry.NEW_WRITABLE_FILE, path, cell -> new PluginFile.Writer(this, cell));
  }

  @Override
  public Writer openAppender(String path) {
    return open(FileEntry.NEW_APPENDABLE_FILE, path, cell -> new PluginFile.Writer(this, cell));
  }

  @Override
  public Region openRegion(String path) {
    return open(
        FileEntry.NEW_READ_ONLY_MEMORY_REGION_FROM_FILE,
        path,
        cell -> new PluginFile.Region(this, cell));
  }

  private <F extends PluginFile> F open(
      FileEntry entry, String path, Function<MemorySegment, F> wrap) {
    MemorySegment cell = Arena.ofAuto().allocate(JAVA_LONG);
    return with(
        path,
        name -> {
          functions.check(entry, self, name, cell.address());
          F file = wrap.apply(cell);
          openFiles.add(file);
          return file;
        });
  }

  @Override
  public void createDirectory(String path) {
    call(FileEntry.CREATE_DIR, path);
  }

  @Override
  public void createDirectories(String path) {
    call(FileEntry.RECURSIVELY_CREATE_DIR, path);
  }

  @Override
  public void deleteFile(String path) {
    call(FileEntry.DELETE_FILE, path);
  }

  @Override
  public void deleteDirectory(String path) {
    call(FileEntry.DELETE_DIR, path);
  }

  @Override
  public Deletion deleteTree(String path) {
    long function = functions.get(FileEntry.DELETE_RECURSIVELY);
    try (var arena = Arena.ofConfined();
        var status = new Status()) {
      MemorySegment files = arena.allocate(JAVA_LONG);
      MemorySegment folders = arena.allocate(JAVA_LONG);
      with(path, name -> status.passTo(function, self, name, files.address(), folders.address()));
      MillraceException failure = status.failure();
      if (failure != null && failure.code() == StatusCode.UNIMPLEMENTED) {
        throw failure;
      }
      return new Deletion(files.get(JAVA_LONG, 0), folders.get(JAVA_LONG, 0), failure);
    }
  }

  @Override
  public void rename(String from, String to, boolean replace) {
    transfer(FileEntry.RENAME_FILE, from, to);
  }

  @Override
  public void copy(String from, String to, boolean replace) {
    transfer(FileEntry.COPY_FILE, from, to);
  }

  private void transfer(FileEntry entry, String from, String to) {
    with(from, source -> with(to, target -> functions.check(entry, self, source, target)));
  }

  @CanIgnoreReturnValue
  private long call(FileEntry entry, String path) {
    return with(path, name -> functions.check(entry, self, name));
  }

  /** Calls the plugin, unless it has been shut down, with a path as a C string. */
  @CanIgnoreReturnValue
  private <T> T with(String path, LongFunction<T> call) {
    if (path.indexOf(0) >= 0) {
      throw StatusCode.INVALID_ARGUMENT.error("A path cannot hold a zero character.");
    }
    try (var arena = Arena.ofConfined()) {
      return lifetime.get(() -> call.apply(arena.allocateFrom(path).address()));
    }
  }
}
