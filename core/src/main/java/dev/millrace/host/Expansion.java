package dev.millrace.host;

import dev.millrace.types.StatusCode;

/** Adds up the memory that the parts of one input ask for, before any of it is set aside. */
public final class Expansion {
  private final Object subject;
  private final long storedBytes;
  private long bytes;

  /** Starts on an input that may grow to the size of the heap. Messages start with the subject. */
  public Expansion(Object subject) {
    this(subject, Long.MAX_VALUE);
  }

  /** Starts on a packed file, to which {@link Limits#COMPRESSION_RATIO} applies as well. */
  public Expansion(Object subject, long storedBytes) {
    this.subject = subject;
    this.storedBytes = storedBytes;
  }

  /** Counts one more part, or throws RESOURCE_EXHAUSTED. A negative size has overflowed. */
  public void add(long more) {
    bytes = more < 0 || bytes + more < 0 ? Long.MAX_VALUE : bytes + more;
    if (bytes / Limits.COMPRESSION_RATIO > storedBytes) {
      throw StatusCode.RESOURCE_EXHAUSTED.error(
          "%s has %d bytes, but would unpack to more than %d times that. It is damaged, or was made to exhaust memory.",
          subject, storedBytes, Limits.COMPRESSION_RATIO);
    }
    Limits.requireHeap(subject, bytes);
  }
}
