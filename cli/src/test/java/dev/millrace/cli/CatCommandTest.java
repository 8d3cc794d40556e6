package dev.millrace.cli;

import static dev.millrace.Tf.tensor;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Example;
import dev.millrace.data.Dataset;
import dev.millrace.data.Element;
import dev.millrace.data.TfRecordWriter;
import dev.millrace.data.TfRecords;
import dev.millrace.types.Compression;
import dev.millrace.types.DType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CatCommandTest {
  @TempDir Path folder;

  private Path records(Compression compression, byte[]... records) {
    Path file = folder.resolve("records");
    try (TfRecordWriter writer = TfRecords.writer(file, compression)) {
      Arrays.stream(records).forEach(writer::write);
    }
    return file;
  }

  @Test
  void printsRecordsUpToTheLimit() {
    Path file = records(Compression.SNAPPY, new byte[] {'a'}, new byte[0], new byte[1]);
    assertThat(Outcome.of("data", "cat", file, "--limit", 2).out().lines())
        .containsExactly(
            "[{\"dtype\":\"string\",\"shape\":[],\"values\":[\"YQ==\"]}]",
            "[{\"dtype\":\"string\",\"shape\":[],\"values\":[\"\"]}]");
  }

  @Test
  void printsEachKindOfValueExactly() {
    Dataset.of(
            Element.of(
                tensor(0.1f, Float.NaN),
                tensor(true),
                tensor(-1L).cast(DType.UINT64),
                tensor(2f).cast(DType.COMPLEX64)))
        .save(folder, Compression.GZIP);
    assertThat(Outcome.of("data", "cat", folder).out().strip().replace('"', '\''))
        .isEqualTo(
            "[{'dtype':'float32','shape':[2],'values':[0.10000000149011612,NaN]},"
                + "{'dtype':'bool','shape':[],'values':[true]},"
                + "{'dtype':'uint64','shape':[],'values':[18446744073709551615]},"
                + "{'dtype':'complex64','shape':[],'values':[[2.0,0.0]]}]");
    assertThat(Outcome.of("data", "cat", folder, "--examples").err()).contains("are strings");
  }

  @Test
  void decodesExamples() {
    Example example =
        Example.of("x", 0.1f).with("n", 1L, 2L).with("s", "é").with("raw", new byte[] {-1});
    Path file = records(Compression.NONE, example.toByteArray(), new byte[] {-1});
    Outcome outcome = Outcome.of("data", "cat", file, "--examples");
    assertThat(outcome.out().strip().replace('"', '\''))
        .isEqualTo("{'n':[1,2],'raw':[{'b64':'/w=='}],'s':['é'],'x':[0.1]}");
    assertThat(outcome.err()).contains("Element 1 of", "not an Example");
  }

  @Test
  void whatPrecedesDamageIsPrintedBeforeTheFailure() throws IOException {
    Path file = records(Compression.NONE, new byte[1], new byte[1]);
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), 30));
    Outcome outcome = Outcome.of("data", "cat", file);
    assertThat(outcome.out()).hasLineCount(1);
    assertThat(outcome.err()).contains(file.toString(), "offset 17", "cut off");
    assertThat(outcome.code()).isEqualTo(1);
    assertThat(Outcome.of("data", "cat", folder).err()).contains("holds no saved dataset");
    assertThat(Outcome.of("data", "cat", folder.resolve("none")).err()).contains("does not exist");
  }
}
