package dev.millrace.cluster.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import io.grpc.Status;
import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;

/** Errors as gRPC statuses, whose codes have the same numbers. */
public final class Statuses {
  /** A status travels in headers, percent-encoded, and peers accept only 8 KiB of those. */
  private static final int MAX_MESSAGE_BYTES = 2560;

  private Statuses() {}

  public static Status encode(MillraceException failure) {
    byte[] text = failure.getMessage().getBytes(UTF_8);
    return Status.fromCodeValue(failure.code().number())
        .withDescription(
            text.length <= MAX_MESSAGE_BYTES
                ? failure.getMessage()
                : new String(text, 0, MAX_MESSAGE_BYTES, UTF_8) + "...");
  }

  public static MillraceException decode(Status status) {
    StatusCode code = code(status);
    String message = Objects.requireNonNullElse(status.getDescription(), code.name());
    Throwable cause = status.getCause();
    if (cause == null) {
      return code.error("%s", message);
    }
    return cause.getMessage() == null
        ? code.error(cause, "%s", message)
        : code.error(cause, "%s (%s)", message, cause.getMessage());
  }

  private static StatusCode code(Status status) {
    // gRPC says UNKNOWN if a call is written just after its connection has broken.
    if (status.getCode() == Status.Code.UNKNOWN && status.getCause() instanceof IOException) {
      return StatusCode.UNAVAILABLE;
    }
    return Arrays.stream(StatusCode.values())
        .filter(known -> known.number() == status.getCode().value())
        .findFirst()
        .orElse(StatusCode.UNKNOWN);
  }
}
