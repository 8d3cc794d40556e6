package dev.millrace.cli;

import static dev.millrace.types.DType.INT64;
import static dev.millrace.types.DType.STRING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Example;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.model.SavedModel;
import dev.millrace.types.Shape;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Rows for a model that parses examples. interop/check_scoring.py has TensorFlow's own graphs. */
class ExampleRowsTest extends ScoringFixture {
  private Path parser;

  private static Map<String, Tensor> parse(Tensor serialized) {
    var parsed =
        Raw.parseExampleV2(
            serialized,
            Tf.tensor(new String[0]),
            Tf.tensor(new String[] {"tags"}),
            Tf.tensor(new String[] {"age", "user/city"}),
            Tf.tensor(new String[] {"clicks"}),
            List.of(Tf.tensor(new float[0]), Tf.tensor("nowhere")),
            1,
            List.of(STRING),
            List.of(INT64),
            List.of(INT64),
            List.of(Shape.scalar(), Shape.scalar()));
    return Map.of(
        "years", parsed.denseValues().get(0),
        "place", parsed.denseValues().get(1),
        "sum", Raw.sum(parsed.raggedValues().getFirst(), Tf.tensor(0)).reshape(-1),
        "words", parsed.sparseValues().getFirst().reshape(1, -1));
  }

  @BeforeEach
  void saveParser() {
    parser = folder.resolve("parser");
    var inner = Tf.function(ExampleRowsTest::parse);
    SavedModel.save(
        parser,
        Tf.function((Tensor examples) -> inner.call(Raw.identity(examples)))
            .trace(TensorSpec.of("examples", STRING, 1)));
  }

  private Outcome score(Path rows, String... options) {
    Stream<Object> always = Stream.of("run", parser, "--inputs", rows);
    return Outcome.of(Stream.concat(always, Stream.of(options)).toArray());
  }

  @Test
  void csvAndJsonRowsBecomeExamples() throws IOException {
    String scores =
        """
        {"place":"Oslo","sum":3,"words":["a","b"],"years":41.0}
        {"place":"nowhere","sum":5,"words":[],"years":2.5}
        """;
    String csv =
        "Title\nid,Age,user_city,tags,clicks\n1,41,Oslo,\"[\"\"a\"\",\"\"b\"\"]\",\"[1,2]\"\n2,2.5,,,5\n";
    assertThat(score(file("rows.csv", csv), "--output-format=jsonl").out()).isEqualTo(scores);
    String json =
        """
        {"age": 41, "user": {"city": "Oslo"}, "tags": ["a", "b"], "clicks": [1, 2]}
        {"age": 2.5, "tags": [], "clicks": 5}
        """;
    assertThat(score(file("rows.jsonl", json)).out()).isEqualTo(scores);
    Path parquet = folder.resolve("rows.parquet");
    String kept = "--keep=age,user.city,tags";
    var _ = score(folder.resolve("rows.jsonl"), kept, "--output=" + parquet);
    assertThat(score(parquet).out()).isEqualTo(scores.replaceAll("\"sum\":\\d", "\"sum\":0"));
  }

  @Test
  void aFeatureMayFirstAppearLate() throws IOException {
    Outcome outcome =
        score(file("a.jsonl", "{\"age\":1}\n".repeat(300) + "{\"age\":1,\"Clicks\":[4]}"));
    assertThat(outcome.out().lines().toList().getLast()).contains("\"sum\":4");
    assertThat(outcome.err()).contains("Feature 'clicks' has no column in the first rows");
  }

  @Test
  void aFeatureWithoutADefaultIsNeeded() throws IOException {
    assertThat(score(file("a.csv", "age,tags\n,a\n")).err())
        .contains("row 2, column 'age'", "missing");
    Path rows = file("a.csv", "years,tags\n3,a\n");
    assertThat(score(rows).err()).contains("no column for feature 'age'", "--fill age=VALUE");
    assertThat(score(rows, "--fill=age=9", "--output-format=jsonl").out())
        .contains("\"words\":[\"a\"],\"years\":9.0");
    assertThat(score(rows, "--column=age=years", "--output-format=jsonl").out())
        .contains("\"years\":3.0");
  }

  @Test
  void aColumnOfTheInputsNameIsSerializedAlready() throws IOException {
    String bytes = Base64.getEncoder().encodeToString(Example.of("age", 7f).toByteArray());
    assertThat(score(file("a.jsonl", "{\"examples\":{\"b64\":\"" + bytes + "\"}}")).out())
        .contains("\"years\":7.0");
  }
}
