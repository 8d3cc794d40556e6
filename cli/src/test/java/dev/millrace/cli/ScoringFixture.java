package dev.millrace.cli;

import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.INT64;
import static dev.millrace.types.DType.STRING;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ConcreteFunction;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.model.SavedModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** A model with a signature for each kind of input, and ways to score a file with it. */
abstract class ScoringFixture {
  static final Path FIXTURES = Path.of("../core/src/test/resources/fixtures");

  static Path model;

  @TempDir Path folder;

  @BeforeAll
  static void saveModel(@TempDir Path models) {
    model = models.resolve("model");
    SavedModel.save(
        model,
        Map.of(
            "named",
            Tf.function((Tensor price, Tensor count, Tensor city) ->
                    Map.of("total", price.mul(count.cast(FLOAT32)), "place", Raw.identity(city)))
                .trace(
                    TensorSpec.of("unit_price", FLOAT32, -1),
                    TensorSpec.of("count", INT64, -1),
                    TensorSpec.of("city", STRING, -1)),
            "vector",
            doubling(-1, 3),
            "matrix",
            doubling(-1, 2, 2),
            "open",
            doubling(-1, -1),
            "text",
            Tf.function((Tensor text) -> Map.of("echo", Raw.identity(text)))
                .trace(TensorSpec.of("text", STRING, -1)),
            "lookup",
            Tf.function((Tensor index) -> Map.of("y", Tf.tensor(10, 20, 30).gather(index)))
                .trace(TensorSpec.of("index", INT64, -1))));
  }

  private static ConcreteFunction<?> doubling(long... dims) {
    return Tf.function((Tensor x) -> Map.of("y", x.mul(2)))
        .trace(TensorSpec.of("x", FLOAT32, dims));
  }

  Path file(String name, String text) throws IOException {
    return file(name, text.getBytes(UTF_8));
  }

  Path file(String name, byte[] bytes) throws IOException {
    return Files.write(folder.resolve(name), bytes);
  }

  static Outcome run(String signature, Path rows, Object... options) {
    return Outcome.of(
        Stream.concat(
                Stream.of("run", model, "--signature", signature, "--inputs", rows),
                Stream.of(options))
            .toArray());
  }

  static String scores(String signature, Path rows, Object... options) {
    Outcome outcome = run(signature, rows, options);
    assertThat(outcome.code()).as(outcome.err()).isZero();
    return outcome.out();
  }

  /** Returns the last line of a failed run, which must leave the folder as it was. */
  String refusal(String signature, Path rows, Object... options) throws IOException {
    List<Path> before = files();
    Stream<Object> output = Stream.of("--output", folder.resolve("refused.csv"));
    Outcome outcome = run(signature, rows, Stream.concat(output, Stream.of(options)).toArray());
    assertThat(outcome.code()).as(outcome.err()).isOne();
    assertThat(outcome.err()).doesNotContain("Exception");
    assertThat(files()).isEqualTo(before);
    return outcome.err().lines().toList().getLast();
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.sorted().toList();
    }
  }
}
