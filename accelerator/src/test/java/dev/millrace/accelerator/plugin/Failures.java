package dev.millrace.accelerator.plugin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

final class Failures {
  private Failures() {}

  static void assertFails(StatusCode code, String text, ThrowingCallable work) {
    assertThatThrownBy(work)
        .hasMessageContaining(text)
        .isInstanceOfSatisfying(
            MillraceException.class, e -> assertThat(e.code()).as(e.getMessage()).isEqualTo(code));
  }
}
