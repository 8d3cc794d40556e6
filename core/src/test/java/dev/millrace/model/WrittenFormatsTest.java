package dev.millrace.model;

import static dev.millrace.Tf.tensor;
import static dev.millrace.Tf.variable;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Tensor;
import dev.millrace.Variable;
import dev.millrace.nn.Optimizer;
import dev.millrace.testing.Fixtures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Files that earlier releases wrote must go on opening, so they are never rewritten. A release that
 * changes a format adds a folder: {@code examples/run interop/SavingSamples.java FOLDER}.
 */
class WrittenFormatsTest {
  static List<Path> releases() throws IOException {
    try (Stream<Path> folders = Files.list(Fixtures.path("written"))) {
      return folders.sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("releases")
  void theCheckpointRestores(Path release) {
    Variable w = variable(tensor(0f, 0f));
    Optimizer optimizer = Optimizer.sgd(0.25, 0.5);
    Checkpoint.of(Map.of("w", w, "optimizer", optimizer)).restore(release.resolve("checkpoint"));
    assertThat(w.value().toFloatArray()).containsExactly(0.5f, 1);
    optimizer.minimize(() -> w.square().reduceSum(), w);
    assertThat(w.value().toFloatArray()).containsExactly(0, 0);
    assertThat(optimizer.steps().toLong()).isEqualTo(2);
  }

  @ParameterizedTest
  @MethodSource("releases")
  void theModelRuns(Path release) {
    var model = SavedModel.load(release.resolve("model"));
    assertThat(
            model
                .call(Map.of("features", tensor(new float[][] {{1, 2, 3}})))
                .get("logits")
                .toFloatArray())
        .containsExactly(14.5f, 11.5f);
    assertThat(model.signature("count").call(Map.of()).get("output_0").toLong()).isEqualTo(11);
    assertThat(model.signature("read").call(Map.of()).get("text").toText())
        .isEqualTo("from an asset");
    assertThat(
            model.signature("find").call(Map.of("words", tensor(new String[] {"blue"}))).values())
        .extracting(Tensor::toLong)
        .containsExactly(2L, 4L, 6L);
    Map<String, Tensor> flow =
        model.signature("flow").call(Map.of("x.values", tensor(4f, 2f), "Flag", tensor(true)));
    assertThat(flow.get("small").toFloatArray()).containsExactly(1, 0.5f);
    assertThat(flow.get("chosen").toFloatArray()).containsExactly(38, 19);
  }

  @ParameterizedTest
  @MethodSource("releases")
  void theEventsParse(Path release) throws IOException {
    try (Stream<Path> files = Files.list(release.resolve("logs"))) {
      assertThat(
              SummaryWriterTest.events(files.findFirst().orElseThrow()).stream()
                  .flatMap(event -> event.getSummary().getValueList().stream()))
          .extracting(value -> value.getTag())
          .containsExactly("train/loss", "train/loss", "weights");
    }
  }
}
