package dev.millrace.types;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Any failure that Millrace reports: a status code, and a message written for people. */
public final class MillraceException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Why the operation failed. */
  private final StatusCode code;

  MillraceException(StatusCode code, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.code = code;
  }

  /** Returns the status code that TensorFlow gives for this kind of failure. */
  public StatusCode code() {
    return code;
  }

  @Override
  public String getMessage() {
    return Objects.requireNonNull(super.getMessage());
  }

  /** Returns the same failure, with the place where it happened in front of its message. */
  public MillraceException at(String place) {
    var located = new MillraceException(code, place + ": " + getMessage(), getCause());
    located.setStackTrace(getStackTrace());
    return located;
  }
}
