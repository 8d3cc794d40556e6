package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The command lines that end before a port is opened. */
@Timeout(60)
class ServeCommandTest {
  @TempDir Path empty;

  @ParameterizedTest
  @CsvSource({
    "--host=0.0.0.0, 1, not a loopback address",
    "--use_alts_credentials, 1, not supported",
    "--tls-cert=a.pem, 1, needs both",
    "--port=70000, 1, not a port",
    "--grpc_channel_arguments=grpc.max_connection_age_ms, 1, name=value",
    "--enable_batching=maybe, 2, neither true nor false",
    "--no_such_flag, 2, Unknown option",
    "--enable_batching, 1, no version to serve",
    "--xla_cpu_compilation_enabled=false, 1, Note: --xla_cpu_compilation_enabled has no effect",
    "--model_config_file=, 1, no version to serve"
  })
  void explains(String flag, int code, String words) {
    Outcome outcome = Outcome.of("serve", flag, empty);
    assertThat(outcome.err()).contains(words);
    assertThat(outcome.code()).isEqualTo(code);
  }

  @Test
  void namesAConfigFileThatCannotBeParsed() throws IOException {
    Path file = Files.writeString(empty.resolve("models.txt"), "model_config_lost {}");
    Outcome outcome = Outcome.of("serve", "--model_config_file=" + file);
    assertThat(outcome.err())
        .contains("Invalid protobuf file: '" + file + "'", "model_config_lost");
    assertThat(outcome.code()).isEqualTo(1);
  }
}
