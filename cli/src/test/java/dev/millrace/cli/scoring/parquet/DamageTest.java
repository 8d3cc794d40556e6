package dev.millrace.cli.scoring.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.types.MillraceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DamageTest {
  /** Among these are levels that end early, on which a decoder could wait for ever. */
  @Test
  void aFileWithAnyByteClearedIsReadOrRefused(@TempDir Path folder) throws IOException {
    byte[] whole =
        Files.readAllBytes(Path.of("src/test/resources/parquet/layouts/version2.parquet"));
    Path file = folder.resolve("rows.parquet");
    int refused = 0;
    for (int at = 0; at < whole.length; at++) {
      byte[] damaged = whole.clone();
      damaged[at] = 0;
      Files.write(file, damaged);
      try (var rows = new ParquetRows(file, List.of())) {
        rows.open().forEachRemaining(row -> assertThat(row.cells()).doesNotContainNull());
      } catch (MillraceException e) {
        assertThat(e).hasMessageContaining("rows.parquet");
        refused++;
      }
    }
    assertThat(refused).isPositive();
  }
}
