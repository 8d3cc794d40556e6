package dev.millrace.cli.serve;

import static dev.millrace.types.DType.FLOAT32;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.model.SavedModel;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class CurlLineTest {
  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "The line is for a POSIX shell.")
  void isShortForAnImageAndKeepsNamesAsText(@TempDir Path folder) throws Exception {
    String signature = "it's $(echo \"a\") `b` \\ é";
    var function =
        Tf.function((Tensor x) -> x.add(1)).trace(TensorSpec.of("x", FLOAT32, -1, 299, 200, 3));
    SavedModel.save(folder.resolve("m"), Map.of(signature, function));
    String line = CurlLine.of("http://localhost:1", "a 'b'*", SavedModel.load(folder.resolve("m")));
    assertThat(line).hasSizeLessThan(400);

    Process shell = new ProcessBuilder("sh", "-c", "curl() { echo \"$3\"; cat; }; " + line).start();
    String[] printed = new String(shell.getInputStream().readAllBytes(), UTF_8).split("\n", 2);
    assertThat(printed[0]).isEqualTo("http://localhost:1/v1/models/a%20%27b%27*:predict");
    JsonNode body = new ObjectMapper().readTree(printed[1]);
    assertThat(body.get("signature_name").asText()).isEqualTo(signature);
    assertThat(body.at("/inputs/x/0")).hasSize(299);
    assertThat(body.at("/inputs/x/0/298")).hasSize(200);
    assertThat(body.at("/inputs/x/0/298/199")).hasSize(3);
  }
}
