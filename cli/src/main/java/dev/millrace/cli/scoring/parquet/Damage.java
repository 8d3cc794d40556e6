package dev.millrace.cli.scoring.parquet;

import dev.millrace.fs.errors.FileErrors;
import dev.millrace.host.Limits;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Objects;
import shaded.parquet.org.apache.thrift.TException;

/**
 * A fault in a Parquet file. The libraries trust their input, and fail on a damaged file with
 * whatever exception it leads to, so all reading runs inside {@link #contained}.
 */
final class Damage extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Reads from a file. It reports a failure of the file system as an unchecked exception. */
  interface Reading<T> {
    T read() throws IOException, TException;
  }

  /** Takes words such as "a page is cut short". */
  Damage(String fault) {
    super(fault);
  }

  static void check(boolean sound, String fault) {
    if (!sound) {
      throw new Damage(fault);
    }
  }

  /** Refuses a size that a file states, if it is more than a share of the heap. */
  static void requireRoom(String what, long bytes, int timesInHeap) {
    if (bytes > Limits.HEAP_BYTES / timesInHeap) {
      throw StatusCode.RESOURCE_EXHAUSTED.error(
          "%s takes %d bytes, which needs a heap of %d MiB. Unless the file is damaged, raise -Xmx.",
          what, bytes, Math.ceilDiv(bytes, (1 << 20) / timesInHeap));
    }
  }

  /**
   * Turns every failure into an error that names the file.
   *
   * @param subject what is being read, such as "column 'age'"
   */
  static <T> T contained(Path file, String subject, Reading<T> reading) {
    try {
      return reading.read();
    } catch (MillraceException e) {
      throw error(e.code(), file + ", " + subject + ": " + e.getMessage());
    } catch (UncheckedIOException e) {
      MillraceException failure = FileErrors.reading(file, Objects.requireNonNull(e.getCause()));
      throw error(failure.code(), failure.getMessage());
    } catch (Damage e) {
      throw damaged(file, subject, String.valueOf(e.getMessage()));
    } catch (IOException | TException | RuntimeException | StackOverflowError _) {
      throw damaged(file, subject, "it cannot be decoded");
    } catch (NoClassDefFoundError e) {
      throw error(
          StatusCode.FAILED_PRECONDITION,
          "%s, %s: This Java runtime lacks a class (%s). Zstandard and LZ4 need the module jdk.unsupported."
              .formatted(file, subject, e.getMessage()));
    } catch (OutOfMemoryError _) {
      throw error(
          StatusCode.RESOURCE_EXHAUSTED,
          "%s, %s: The heap cannot hold a page of each column that is used. Unless the file is damaged, raise -Xmx."
              .formatted(file, subject));
    }
  }

  private static MillraceException damaged(Path file, String subject, String fault) {
    return error(StatusCode.DATA_LOSS, "%s is damaged in %s: %s.".formatted(file, subject, fault));
  }

  /** The cause marks the error as the file's, and not that of the row that was being read. */
  private static MillraceException error(StatusCode code, String message) {
    return code.error(new Damage(message), "%s", message);
  }
}
