package dev.millrace.format;

import dev.millrace.host.Storage;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Expands a block in Snappy's raw format. The Java libraries for it need native code or {@code
 * sun.misc.Unsafe}.
 */
final class Snappy {
  /** The best element is a copy of 64 bytes that takes 3. */
  private static final int MAX_EXPANSION = 22;

  private static final int LITERAL = 0;
  private static final int SHORT_COPY = 1;
  private static final int LONGEST_INLINE_LITERAL = 60;

  private Snappy() {}

  /** Returns what the remaining bytes stand for, or null if they are malformed. */
  static byte @Nullable [] expand(ByteBuffer in) {
    long size = Varints.read(in);
    if (size < 0 || size > Math.min((long) in.remaining() * MAX_EXPANSION, Storage.MAX_ELEMENTS)) {
      return null;
    }
    ByteBuffer out = ByteBuffer.allocate((int) size);
    while (in.hasRemaining()) {
      int tag = in.get() & 0xff;
      if (!((tag & 3) == LITERAL ? literal(tag, in, out) : copy(tag, in, out))) {
        return null;
      }
    }
    return out.hasRemaining() ? null : out.array();
  }

  private static boolean literal(int tag, ByteBuffer in, ByteBuffer out) {
    long length = (tag >> 2) + 1L;
    if (length > LONGEST_INLINE_LITERAL) {
      length = littleEndian(in, (int) length - LONGEST_INLINE_LITERAL) + 1;
    }
    if (length < 1 || length > Math.min(in.remaining(), out.remaining())) {
      return false;
    }
    out.put(in.slice(in.position(), (int) length));
    in.position(in.position() + (int) length);
    return true;
  }

  private static boolean copy(int tag, ByteBuffer in, ByteBuffer out) {
    int kind = tag & 3;
    int length = kind == SHORT_COPY ? 4 + ((tag >> 2) & 7) : 1 + (tag >> 2);
    long distance = littleEndian(in, 1 << (kind - 1)) | (kind == SHORT_COPY ? (tag >> 5) << 8 : 0);
    if (distance < 1 || distance > out.position() || length > out.remaining()) {
      return false;
    }
    // Byte by byte, since a copy may overlap its own output.
    for (int i = 0; i < length; i++) {
      out.put(out.get(out.position() - (int) distance));
    }
    return true;
  }

  /** Returns an unsigned number of up to four bytes, or -1 if they are not there. */
  private static long littleEndian(ByteBuffer in, int bytes) {
    if (in.remaining() < bytes) {
      return -1;
    }
    long value = 0;
    for (int i = 0; i < bytes; i++) {
      value |= (in.get() & 0xffL) << (8 * i);
    }
    return value;
  }
}
