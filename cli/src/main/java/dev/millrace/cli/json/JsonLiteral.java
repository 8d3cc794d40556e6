package dev.millrace.cli.json;

import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.TensorSpec;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.io.IOException;

/** The value of an input that is written as JSON on the command line. */
public final class JsonLiteral {
  private JsonLiteral() {}

  /** Tells whether a value is meant as JSON, whatever files there are. */
  public static boolean looksLikeOne(String text) {
    return text.startsWith("[")
        || text.startsWith("\"")
        || text.matches("true|false|-?[0-9.]*[0-9]");
  }

  public static HostTensor parse(String text, TensorSpec spec) {
    byte[] bytes = text.getBytes(UTF_8);
    try (var input = new JsonInput(bytes, bytes.length, Shape.MAX_RANK, _ -> {})) {
      require(
          input.parser().nextToken() != null, "Input '%s' has no value after '='.", spec.name());
      HostTensor value = new TensorReader(input, spec.name(), spec.dtype()).read();
      require(
          input.parser().nextToken() == null,
          "Input '%s' has several values. Put them in one array.",
          spec.name());
      return value;
    } catch (IOException e) {
      throw StatusCode.INVALID_ARGUMENT.error(
          e,
          "The value of input '%s' is neither JSON nor a file that exists: %s. Write it like %s.",
          spec.name(),
          JsonInput.shortened(text),
          spec.dtype() == DType.STRING ? "'[\"some text\"]'" : "'[[1, 2, 3]]'");
    }
  }
}
