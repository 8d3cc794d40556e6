package dev.millrace.data;

import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.INT32;
import static dev.millrace.types.DType.INT64;
import static dev.millrace.types.DType.STRING;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.jimfs.Jimfs;
import dev.millrace.Example;
import dev.millrace.types.Compression;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileSourcesTest {
  @TempDir Path folder;

  private static List<String> texts(Dataset dataset) {
    return dataset.stream().map(element -> element.tensor().toText()).toList();
  }

  private static List<String> printed(Dataset dataset) {
    return dataset.stream().map(Element::toString).toList();
  }

  /** Writes examples 0 to 8 into three files, each compressed differently. */
  private static Dataset examples(Path into) {
    List<Compression> kinds = List.of(Compression.NONE, Compression.GZIP, Compression.SNAPPY);
    for (int file = 0; file < kinds.size(); file++) {
      try (var writer = TfRecords.writer(into.resolve(file + ".tfrecord"), kinds.get(file))) {
        for (long i = 3L * file; i < 3L * file + 3; i++) {
          Example example =
              Example.of("id", i)
                  .with("x", (float) i, 0.5f)
                  .with("tags", LongStream.range(0, i % 3).toArray());
          writer.write((i % 2 == 0 ? example : example.with("name", "odd")).toByteArray());
        }
      }
    }
    return Dataset.tfRecords(into, "*.tfrecord");
  }

  @Test
  void parsesExamplesOnAnyFileSystem() throws IOException {
    try (var memory = Jimfs.newFileSystem()) {
      Dataset parsed =
          examples(Files.createDirectory(memory.getPath("/train [1]")))
              .parseExample(
                  Map.of(
                      "x", Feature.fixed(FLOAT32, 2),
                      "name", Feature.fixed(STRING).orElse(tensor("even")),
                      "tags", Feature.padded(INT64)));
      Element batch = parsed.skip(4).paddedBatch(2).iterator().next();
      assertThat(batch.get("x").toFloatArray()).containsExactly(4, 0.5f, 5, 0.5f);
      assertThat(batch.get("name").toTextArray()).containsExactly("even", "odd");
      assertThat(batch.get("tags").toLongArray()).containsExactly(0, 0, 0, 1);
    }
  }

  @Test
  void parsingWholeBatchesChangesNothing() {
    for (Feature tags : List.of(Feature.sparse(INT64), Feature.ragged(INT64))) {
      Dataset parsed =
          examples(folder).parseExample(Map.of("id", Feature.fixed(INT64), "tags", tags));
      Dataset together = parsed.skip(1).shuffle(5, 1).repeat(2).batch(3);
      Dataset singly = parsed.map(e -> e).skip(1).shuffle(5, 1).repeat(2).batch(3);
      assertThat(printed(together)).hasSize(6).isEqualTo(printed(singly));
      assertThat(together.elementSpec()).isEqualTo(singly.elementSpec());
      assertThat(printed(together.unbatch())).isEqualTo(printed(singly.unbatch()));
    }
  }

  @Test
  void namesAMissingFeatureOrFile() {
    Dataset parsed = examples(folder).parseExample(Map.of("name", Feature.fixed(STRING)));
    assertFails(INVALID_ARGUMENT, () -> texts(parsed)).hasMessageContaining("name");
    assertFails(NOT_FOUND, () -> Dataset.tfRecords(folder, "*.tfrecords"))
        .hasMessageContaining("*.tfrecords");
    assertFails(NOT_FOUND, () -> Dataset.textLines(folder.resolve("absent.txt")));
    assertFails(INVALID_ARGUMENT, () -> Feature.fixed(INT32));
    assertFails(INVALID_ARGUMENT, () -> Feature.fixed(FLOAT32, 2).orElse(tensor(1f)));
  }

  @Test
  void readsLinesAndFixedLengthRecords() throws IOException {
    Path plain = Files.writeString(folder.resolve("a.txt"), "one\r\ntwo\n");
    try (var out = new GZIPOutputStream(Files.newOutputStream(folder.resolve("b.txt.gz")))) {
      out.write("three".getBytes(UTF_8));
    }
    Files.writeString(folder.resolve("c.txt"), "four\nfive");
    assertThat(texts(Dataset.textLines(folder, "*")))
        .containsExactly("one", "two", "three", "four", "five");
    assertThat(
            texts(
                Dataset.listFiles(folder, "*.txt")
                    .interleave(
                        file -> Dataset.textLines(file.tensor(), Compression.NONE), 2, 1, 2)))
        .containsExactly("one", "four", "two", "five");
    assertThat(texts(Dataset.fixedLengthRecords(1, 2, 4, plain))).containsExactly("ne", "\r\n");
  }

  @Test
  void readsCsvColumnsByName() throws IOException {
    Files.writeString(
        folder.resolve("1.csv"), "\uFEFFz;skipped;\"a;\"\"b\"\n1;x;\"u;v\"\n2;y;NA\n");
    CsvFormat format =
        CsvFormat.withHeader()
            .delimiter(';')
            .missing("NA")
            .column("a;\"b", tensor("?"))
            .column("z", INT32);
    Element rows = Dataset.csv(format, folder, "*.csv").batch(9).iterator().next();
    assertThat(rows.get("z").toIntArray()).containsExactly(1, 2);
    assertThat(rows.get("a;\"b").toTextArray()).containsExactly("u;v", "?");
    assertFails(INVALID_ARGUMENT, () -> Dataset.csv(format.column("age", INT32), folder, "*"))
        .hasMessageContaining("no column 'age'");

    Path bare = Files.writeString(folder.resolve("2.csv"), "7,0.5\n");
    assertFails(INVALID_ARGUMENT, () -> Dataset.csv(format, folder, "*"))
        .hasMessageContaining("2.csv");
    CsvFormat inOrder = CsvFormat.withoutHeader().column("n", INT64).column("f", FLOAT32);
    assertThat(Dataset.csv(inOrder, bare).iterator().next().get("n").toLong()).isEqualTo(7);
  }
}
