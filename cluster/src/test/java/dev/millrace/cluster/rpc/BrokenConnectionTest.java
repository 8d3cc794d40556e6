package dev.millrace.cluster.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import io.grpc.Status;
import java.nio.channels.ClosedChannelException;
import org.junit.jupiter.api.Test;

class BrokenConnectionTest {
  private final Status closed = Status.UNKNOWN.withDescription("channel closed");

  @Test
  void aWriteToAClosedSocketIsUnavailable() {
    MillraceException failure = Statuses.decode(closed.withCause(new ClosedChannelException()));
    assertThat(failure.code()).isEqualTo(StatusCode.UNAVAILABLE);
    assertThat(failure).hasMessage("channel closed");
  }

  @Test
  void aPeersOwnUnknownStaysUnknown() {
    assertThat(Statuses.decode(closed).code()).isEqualTo(StatusCode.UNKNOWN);
  }
}
