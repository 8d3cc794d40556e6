package dev.millrace.cli.serve.rest;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;
import java.util.zip.GZIPInputStream;

/**
 * The bytes of a request's body. Its memory grows with what has arrived, and not with what the
 * client has announced.
 */
public final class Upload {
  private static final int PIECE_BYTES = 8192;

  private final int maxBytes;
  private final long announced;
  private final LongConsumer budget;
  private byte[] bytes = {};
  private int length;

  /**
   * @param announced the length that the client has stated, or -1
   * @param budget is told of memory before it is used, and may refuse by throwing
   */
  public Upload(long announced, int maxBytes, LongConsumer budget) {
    if (announced > maxBytes) {
      throw tooLarge(maxBytes);
    }
    this.announced = announced;
    this.maxBytes = maxBytes;
    this.budget = budget;
  }

  private static MillraceException tooLarge(int maxBytes) {
    return StatusCode.OUT_OF_RANGE.error(
        new TooLarge(),
        "The request is larger than the limit of %d bytes. Split it, or raise --max-request-mb.",
        maxBytes);
  }

  /** Marks the error for which HTTP has a code of its own. */
  static final class TooLarge extends Exception {
    private static final long serialVersionUID = 1;
  }

  public void append(ByteBuffer more) {
    int count = more.remaining();
    makeRoom(count);
    more.get(bytes, length, count);
    length += count;
  }

  private void makeRoom(int count) {
    long needed = (long) length + count;
    if (needed > maxBytes) {
      throw tooLarge(maxBytes);
    } else if (needed > bytes.length) {
      // Few copies are worth more than a tight fit, where the end is known.
      long ample = announced < 0 ? 2L * length : Math.min(4L * length, announced);
      int capacity = Math.clamp(ample, (int) needed, maxBytes);
      budget.accept((long) capacity - bytes.length);
      bytes = Arrays.copyOf(bytes, capacity);
    }
  }

  int length() {
    return length;
  }

  /** Returns what these bytes decompress to, under the same limits. */
  public Upload gunzipped() {
    var plain = new Upload(-1, maxBytes, budget);
    var piece = new byte[PIECE_BYTES];
    try (var in = new GZIPInputStream(new ByteArrayInputStream(bytes, 0, length), piece.length)) {
      for (int count; (count = in.read(piece)) >= 0; ) {
        plain.append(ByteBuffer.wrap(piece, 0, count));
      }
    } catch (IOException _) {
      throw invalid("The body is damaged, or is not gzip as its Content-Encoding says.");
    }
    return plain;
  }

  /** Returns the JSON that these bytes hold. */
  public Body body(int maxDepth, IntConsumer rowCheck) {
    return new Body(bytes, length, maxDepth, rowCheck, budget);
  }
}
