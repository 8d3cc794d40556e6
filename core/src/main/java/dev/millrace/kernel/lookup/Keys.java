package dev.millrace.kernel.lookup;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.FarmHash;
import dev.millrace.types.DType;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A batch of integer or string keys, read without boxing. */
final class Keys {
  private static final VarHandle INTS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

  private final long @Nullable [] numbers;
  private final byte @Nullable [][] strings;

  Keys(HostTensor keys) {
    strings = keys.dtype() == DType.STRING ? keys.strings() : null;
    numbers = strings != null ? null : keys.dtype() == DType.INT64 ? keys.longs() : keys.toLongs();
  }

  /** Returns an integer key itself, or a number that stands for a string. */
  long code(int i) {
    return numbers != null ? numbers[i] : codeOf(Objects.requireNonNull(text(i)));
  }

  /** Returns 1 if other strings may share this code, and else 0. */
  static int ambiguity(long code) {
    return (int) (code >>> 63);
  }

  /** A string of up to seven bytes is its own code, with its length. Others have a fingerprint. */
  private static long codeOf(byte[] text) {
    int length = text.length;
    if (length >= Long.BYTES) {
      return FarmHash.fingerprint64(text) | Long.MIN_VALUE;
    }
    long bytes = 0;
    if (length >= Integer.BYTES) {
      int rest = length - Integer.BYTES;
      bytes = fourBytes(text, 0) | fourBytes(text, rest) << (Byte.SIZE * rest);
    } else if (length > 0) {
      bytes = (text[0] & 0xff) | (text[length / 2] & 0xff) << 8 | (text[length - 1] & 0xff) << 16;
    }
    return bytes | (long) length << (Long.SIZE - Byte.SIZE);
  }

  private static long fourBytes(byte[] text, int at) {
    return Integer.toUnsignedLong((int) INTS.get(text, at));
  }

  /** Returns a string key, or null for an integer. */
  byte @Nullable [] text(int i) {
    return strings == null ? null : strings[i];
  }
}
