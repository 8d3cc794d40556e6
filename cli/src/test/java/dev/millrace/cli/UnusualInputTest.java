package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Very long cells, and Parquet where another format is expected. */
class UnusualInputTest extends ScoringFixture {
  private static final byte[] PARQUET = "PAR1\25\4\25\60\25\64L\25\6\0PAR1".getBytes(ISO_8859_1);

  @Test
  void aCellOf25MegabytesIsRead() throws IOException {
    String text = "a word, ".repeat(25_000_000 / 8) + "end";
    Path csv = file("rows.csv", "index,note\n0,\"" + text + "\"\n2,short\n");
    assertThat(scores("lookup", csv)).isEqualTo("y\n10\n30\n");
    Path json = file("rows.jsonl", "{\"index\":0,\"note\":\"" + text + "\"}\n");
    assertThat(scores("lookup", json)).isEqualTo("{\"y\":10}\n");
  }

  @Test
  void parquetIsCalledByItsName() throws IOException {
    Path parquet = file("rows.parquet", PARQUET);
    for (Outcome outcome :
        List.of(
            run("lookup", parquet, "--input-format=csv"),
            run("lookup", file("rows.csv", PARQUET)),
            run("lookup", file("rows.jsonl", PARQUET)),
            run("lookup", file("rows.tfrecord", PARQUET)),
            run("lookup", file("inputs.npz", PARQUET)),
            Outcome.of("bench", model, "--signature=lookup", "--inputs", parquet),
            Outcome.of("inspect", parquet),
            Outcome.of("run", file("model.pb", PARQUET)))) {
      assertThat(outcome.err()).contains("is a Parquet file");
      assertThat(outcome.code()).isOne();
    }
  }

  @Test
  void aHeaderMayStartAsParquetDoes() throws IOException {
    assertThat(scores("lookup", file("rows.csv", "PAR1,index\n7,1\n"))).isEqualTo("y\n20\n");
  }
}
