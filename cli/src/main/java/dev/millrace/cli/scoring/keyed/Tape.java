package dev.millrace.cli.scoring.keyed;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import dev.millrace.host.Limits;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what a parser has read since the start of the current row, so that a malformed row can be
 * cut out and a new parser can start after it. It holds bytes or characters, whichever it is given.
 */
final class Tape {
  private static final int BLOCK = 1 << 13;

  private final @Nullable InputStream bytes;
  private final @Nullable Reader characters;
  private char[] kept = new char[4 * BLOCK];
  private final byte[] block = new byte[BLOCK];

  /** The offset in the file of {@code kept[0]}. */
  private long base;

  private long neededFrom;
  private long position;
  private long end;

  Tape(InputStream bytes) {
    this.bytes = bytes;
    this.characters = null;
  }

  Tape(Reader characters) {
    this.bytes = null;
    this.characters = characters;
  }

  /** Returns a parser whose offsets count from {@code offset}. */
  JsonParser parserAt(long offset, JsonFactory factory) throws IOException {
    position = offset;
    return bytes != null
        ? factory.createParser(new Bytes())
        : factory.createParser(new Characters());
  }

  /** Lets go of what lies before an offset, once the parser has read it. */
  void release(long offset) {
    neededFrom = offset;
  }

  /** Returns the byte or character at an offset, or -1 at the end of the file. */
  int at(long offset) throws IOException {
    while (offset >= end) {
      if (!load()) {
        return -1;
      }
    }
    return kept[(int) (offset - base)];
  }

  /** Returns a stretch that has been read: bytes as they are, and characters in UTF-8. */
  byte[] cut(long from, long to) {
    return new String(kept, (int) (from - base), (int) (to - from))
        .getBytes(bytes != null ? ISO_8859_1 : UTF_8);
  }

  private boolean load() throws IOException {
    if (end - base + BLOCK > kept.length) {
      long from = Math.max(base, Math.min(neededFrom, position));
      int length = (int) (end - from);
      Limits.requireHeap("A row of JSON", 4L * length);
      char[] room = length > kept.length / 2 ? new char[Math.multiplyExact(2, kept.length)] : kept;
      System.arraycopy(kept, (int) (from - base), room, 0, length);
      kept = room;
      base = from;
    }
    int at = (int) (end - base);
    int count =
        bytes != null
            ? bytes.read(block)
            : Objects.requireNonNull(characters).read(kept, at, BLOCK);
    for (int i = 0; bytes != null && i < count; i++) {
      kept[at + i] = (char) Byte.toUnsignedInt(block[i]);
    }
    end += Math.max(count, 0);
    return count >= 0;
  }

  /** Returns how many of the next units can be copied, or -1 at the end of the file. */
  private int copyable(int most) throws IOException {
    return at(position) < 0 ? -1 : (int) Math.min(most, end - position);
  }

  private final class Bytes extends InputStream {
    @Override
    public int read() throws IOException {
      return copyable(1) < 0 ? -1 : at(position++);
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
      int count = copyable(length);
      for (int i = 0; i < count; i++) {
        into[offset + i] = (byte) kept[(int) (position++ - base)];
      }
      return count;
    }
  }

  private final class Characters extends Reader {
    @Override
    public int read(char[] into, int offset, int length) throws IOException {
      int count = copyable(length);
      for (int i = 0; i < count; i++) {
        into[offset + i] = kept[(int) (position++ - base)];
      }
      return count;
    }

    @Override
    public void close() {}
  }
}
