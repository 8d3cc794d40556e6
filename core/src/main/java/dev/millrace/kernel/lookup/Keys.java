package dev.millrace.kernel.lookup;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.FarmHash;
import dev.millrace.types.DType;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A batch of integer or string keys, read without boxing. */
final class Keys {
  private final long @Nullable [] numbers;
  private final byte @Nullable [][] strings;

  Keys(HostTensor keys) {
    strings = keys.dtype() == DType.STRING ? keys.strings() : null;
    numbers = strings != null ? null : keys.dtype() == DType.INT64 ? keys.longs() : keys.toLongs();
  }

  /** Returns an integer key itself, or the fingerprint of a string. */
  long code(int i) {
    return numbers != null ? numbers[i] : FarmHash.fingerprint64(Objects.requireNonNull(text(i)));
  }

  /** Returns a string key, or null for an integer. */
  byte @Nullable [] text(int i) {
    return strings == null ? null : strings[i];
  }
}
