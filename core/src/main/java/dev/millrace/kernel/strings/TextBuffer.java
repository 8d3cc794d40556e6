package dev.millrace.kernel.strings;

import dev.millrace.host.Storage;
import dev.millrace.types.StatusCode;
import java.util.Arrays;

/** Gathers the bytes of one string after another, without the locks of an output stream. */
final class TextBuffer {
  private byte[] bytes = new byte[64];
  private int size;

  void add(byte value) {
    makeRoom(1);
    bytes[size++] = value;
  }

  void add(byte[] text, int from, int to) {
    makeRoom(to - from);
    System.arraycopy(text, from, bytes, size, to - from);
    size += to - from;
  }

  void add(byte[] text) {
    add(text, 0, text.length);
  }

  /** Returns the string, and starts the next. */
  byte[] take() {
    byte[] text = Arrays.copyOf(bytes, size);
    size = 0;
    return text;
  }

  private void makeRoom(int count) {
    if (count > bytes.length - size) {
      long needed = (long) size + count;
      if (needed > Storage.MAX_ELEMENTS) {
        throw StatusCode.RESOURCE_EXHAUSTED.error("A string of %d bytes is too long.", needed);
      }
      bytes = Arrays.copyOf(bytes, (int) Math.min(2 * needed, Storage.MAX_ELEMENTS));
    }
  }
}
