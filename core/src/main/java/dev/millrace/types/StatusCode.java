package dev.millrace.types;

import com.google.errorprone.annotations.FormatMethod;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Why an operation failed. The codes and their numbers are TensorFlow's, and gRPC's. */
public enum StatusCode {
  /** The caller cancelled the work. */
  CANCELLED(1),
  /** The failure fits no other code. */
  UNKNOWN(2),
  /** An argument is wrong, whatever state the system is in. */
  INVALID_ARGUMENT(3),
  /** The time limit passed. */
  DEADLINE_EXCEEDED(4),
  /** A file, op, function or resource does not exist. */
  NOT_FOUND(5),
  /** Something that was to be created is already there. */
  ALREADY_EXISTS(6),
  /** The caller may not do this. */
  PERMISSION_DENIED(7),
  /** Memory, disk space or a stated limit ran out. */
  RESOURCE_EXHAUSTED(8),
  /** The system is not in the state that the operation needs. */
  FAILED_PRECONDITION(9),
  /** The work was given up because of a conflict or a restart. */
  ABORTED(10),
  /** The operation went past the end of its input. */
  OUT_OF_RANGE(11),
  /** The operation is not supported. */
  UNIMPLEMENTED(12),
  /** An invariant was broken. */
  INTERNAL(13),
  /** A service cannot be reached at the moment. */
  UNAVAILABLE(14),
  /** Stored data is damaged or incomplete. */
  DATA_LOSS(15),
  /** The caller's identity could not be established. */
  UNAUTHENTICATED(16);

  private final int number;

  StatusCode(int number) {
    this.number = number;
  }

  /** Returns this code's number in TensorFlow's protocols. */
  public int number() {
    return number;
  }

  /** Returns an exception with this code and a message made as by {@link String#format}. */
  @FormatMethod
  public MillraceException error(String format, @Nullable Object... arguments) {
    return new MillraceException(this, String.format(Locale.ROOT, format, arguments), null);
  }

  /** Returns an exception with this code, a cause and a formatted message. */
  @FormatMethod
  public MillraceException error(Throwable cause, String format, @Nullable Object... arguments) {
    return new MillraceException(this, String.format(Locale.ROOT, format, arguments), cause);
  }
}
