package dev.millrace.cli.scoring.table;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.format.compress.CompressedStreams;
import dev.millrace.fs.errors.FileErrors;
import dev.millrace.fs.errors.Parquet;
import dev.millrace.types.Compression;
import dev.millrace.types.MillraceException;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.ZipException;

/** The bytes of a file, or of stdin for "-", and how far they have been read. */
public final class InputFile extends InputStream {
  private static final int BUFFER_BYTES = 1 << 16;

  private final Path path;
  private final InputStream in;
  private final long size;
  private final AtomicLong position = new AtomicLong();

  public InputFile(Path path) throws IOException {
    boolean piped = isStdin(path);
    this.path = path;
    this.size = !piped && Files.isRegularFile(path) ? Files.size(path) : 0;
    this.in = piped ? System.in : Files.newInputStream(path);
  }

  public static boolean isStdin(Path path) {
    return path.toString().equals("-");
  }

  /** Translates a failure to read a file, or to unzip it. */
  public static MillraceException failure(Path path, IOException cause) {
    if (cause instanceof CharacterCodingException) {
      return invalid("%s is not text in the encoding that --encoding names.", path);
    } else if (cause instanceof NoSuchFileException && path.toString().contains("*")) {
      return invalid(
          "%s is a pattern, but only Parquet tables are read from several files. Score each by itself, or give --input-format files if each file is one row.",
          path);
    }
    return cause instanceof EOFException || cause instanceof ZipException
        ? FileErrors.damaged(path, "is cut short or damaged, so it cannot be unzipped")
        : FileErrors.reading(path, cause);
  }

  /** Returns the content of a text file, which may be gzipped. */
  public BufferedInputStream text() throws IOException {
    var buffered = new BufferedInputStream(this, BUFFER_BYTES);
    buffered.mark(CompressedStreams.HEAD_BYTES);
    byte[] head = buffered.readNBytes(CompressedStreams.HEAD_BYTES);
    buffered.reset();
    Parquet.refuse(path, head);
    return CompressedStreams.isGzip(head)
        ? new BufferedInputStream(CompressedStreams.decompress(buffered, Compression.GZIP))
        : buffered;
  }

  /** Returns the share of the file that has been read, or NaN if its size is unknown. */
  public double share() {
    return size == 0 ? Double.NaN : (double) position.get() / size;
  }

  @Override
  public int read() throws IOException {
    int value = in.read();
    position.addAndGet(value < 0 ? 0 : 1);
    return value;
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    int count = in.read(bytes, offset, length);
    position.addAndGet(Math.max(count, 0));
    return count;
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
