package dev.millrace.fs;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * What implements a scheme. See {@link Schemes#register} and {@link SchemeProvider}.
 *
 * <p>The basic operations are {@link #stat}, {@link #list}, {@link #openReader}, {@link
 * #openWriter}, {@link #createDirectory}, {@link #deleteFile} and {@link #deleteDirectory}. The
 * others are shortcuts: where one answers UNIMPLEMENTED, as each does by default, {@link FileOps}
 * derives it from those.
 *
 * <p>Every path has been through {@link #translate}. Before a change, {@code FileOps} has checked
 * with {@code stat} that the parent is a directory and that the target is of the right kind, and it
 * closes each open file once. A driver fails with a {@link MillraceException}, or with an {@link
 * IOException} such as {@link java.nio.file.NoSuchFileException}. Any thread may call it.
 */
public interface FileDriver {
  /** A file that is open for reading. Threads share it. */
  interface Reader extends Closeable {
    /**
     * Reads bytes from an offset into a buffer that has room, and advances the buffer.
     *
     * @return how many were read, which may be fewer than there are; 0 to be asked again; or -1 at
     *     or past the end
     */
    int read(long offset, ByteBuffer into) throws IOException;

    /** Returns the length of the open file. The default leaves it to {@link FileDriver#stat}. */
    default long size() throws IOException {
      throw unimplemented("tell an open file's size");
    }

    @Override
    default void close() throws IOException {}
  }

  /** A file that is open for writing. One thread uses it at a time. */
  interface Writer extends Closeable {
    /** Takes all the bytes that remain in a buffer, which it must not keep. */
    void append(ByteBuffer bytes) throws IOException;

    /** Lets readers see all bytes so far. */
    default void flush() throws IOException {}

    /** Forces to storage what has just been flushed. */
    default void sync() throws IOException {}

    /** Lets readers see all bytes, and releases the file even if that fails. */
    @Override
    default void close() throws IOException {}

    /** Is called in place of {@link #close} when the bytes not yet flushed are not wanted. */
    default void discard() throws IOException {
      close();
    }
  }

  /** A whole file as memory. */
  interface Region extends Closeable {
    /** Returns the bytes, in a segment whose scope ends when the region is closed. */
    MemorySegment bytes();
  }

  /**
   * Turns a name, such as {@code scheme://host/a/b}, into the path that the other methods get. The
   * default drops the scheme and the host, and resolves {@code .} and {@code ..} as text.
   */
  default String translate(String name) {
    return FileName.clean("/" + FileName.parse(name).path());
  }

  /**
   * Tells whether a file changes only when its writer is flushed or closed, and then all at once.
   * Files are then committed by writing them in place, and not by renaming a draft.
   */
  default boolean isObjectStore() {
    return false;
  }

  /** Describes a file or a directory, or fails with NOT_FOUND. */
  default FileStatus stat(String path) throws IOException {
    throw unimplemented("describe files");
  }

  /** Returns the bare names of a directory's children, in any order. */
  default List<String> list(String path) throws IOException {
    throw unimplemented("list folders");
  }

  /** Opens a file for reading, or fails if it is missing or a directory. */
  default Reader openReader(String path) throws IOException {
    throw unimplemented("read files");
  }

  /**
   * Creates a file or empties it.
   *
   * @param replace false if the file was missing a moment ago and must not be replaced. A driver
   *     that can tell that another writer came first fails with ALREADY_EXISTS.
   */
  default Writer openWriter(String path, boolean replace) throws IOException {
    throw unimplemented("write files");
  }

  /** Opens a file for adding to its content, creating it if needed. This cannot be derived. */
  default Writer openAppender(String path) throws IOException {
    throw unimplemented("append to files");
  }

  /** Creates one directory, or fails with ALREADY_EXISTS. */
  default void createDirectory(String path) throws IOException {
    throw unimplemented("create folders");
  }

  /** Deletes a file or a link. */
  default void deleteFile(String path) throws IOException {
    throw unimplemented("delete files");
  }

  /** Deletes a directory, or fails with FAILED_PRECONDITION if it is not empty. */
  default void deleteDirectory(String path) throws IOException {
    throw unimplemented("delete folders");
  }

  /** Maps a file that is not empty. Derived by reading it. */
  default Region openRegion(String path) throws IOException {
    throw unimplemented("map files");
  }

  /** Tells whether a file or a directory exists. Derived from {@link #stat}. */
  default boolean exists(String path) throws IOException {
    throw unimplemented("check for files");
  }

  /** Creates a directory and its missing ancestors. Derived by creating them one by one. */
  default void createDirectories(String path) throws IOException {
    throw unimplemented("create folders");
  }

  /** Deletes a directory with all that is in it. Derived by deleting one thing at a time. */
  default Deletion deleteTree(String path) throws IOException {
    throw unimplemented("delete trees");
  }

  /**
   * Renames a file, or a directory if it can, in one step. Derived, for a file, by copying and
   * deleting it.
   *
   * @param replace as for {@link #openWriter}
   */
  default void rename(String from, String to, boolean replace) throws IOException {
    throw unimplemented("rename in one step");
  }

  /**
   * Copies a file to another path. Derived by reading and writing it.
   *
   * @param replace as for {@link #openWriter}
   */
  default void copy(String from, String to, boolean replace) throws IOException {
    throw unimplemented("copy files");
  }

  /**
   * Returns the paths that match a translated pattern, as {@link FileOps#matching(String)} defines
   * it: whole names, or else paths that lack the pattern's scheme and host. Derived by listing.
   */
  default List<String> matching(String pattern) throws IOException {
    throw unimplemented("match patterns");
  }

  private static MillraceException unimplemented(String what) {
    return StatusCode.UNIMPLEMENTED.error("This file system cannot %s.", what);
  }
}
