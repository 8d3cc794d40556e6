package dev.millrace.data;

import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.types.DType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Reading a table with strings and gaps, and splitting it for validation. */
class TablesTest {
  private static final CsvFormat INFERRED = CsvFormat.withHeader().inferColumns();

  @TempDir Path folder;

  private Dataset read(CsvFormat format, String text) throws IOException {
    return Dataset.csv(format, Files.writeString(folder.resolve("rows.csv"), text));
  }

  private static List<Long> ids(Dataset rows) {
    return rows.stream().map(row -> row.get("id").toLong()).toList();
  }

  @Test
  void columnsAreInferredAroundGaps() throws IOException {
    String text =
        ",total,zip,city,none\r\n0,1.5,0150,Oslo,\r\n1, ,?, ,\r\n2,NA,8001,NA,\r\n\r\n\r\n";
    Element all = read(INFERRED.strings("zip").missing("NA", "?"), text).batch(9).iterator().next();
    assertThat(all.names()).containsExactly("city", "none", "total", "zip");
    assertThat(all.get("total").toFloatArray()).containsExactly(1.5f, Float.NaN, Float.NaN);
    assertThat(all.get("zip").toTextArray()).containsExactly("0150", "", "8001");
    assertThat(all.get("city").toTextArray()).containsExactly("Oslo", " ", "");
    assertThat(all.get("none").isNan().toBooleanArray()).containsOnly(true);
    assertThat(INFERRED.header(folder.resolve("rows.csv")))
        .containsExactly("", "total", "zip", "city", "none");
  }

  @Test
  void aLateWordMakesAColumnOfStrings() throws IOException {
    Dataset rows = read(INFERRED, "a,b\n" + "1,2\n".repeat(5000) + "x,3\n");
    assertThat(rows.elementSpec())
        .map(spec -> spec.dtype())
        .containsExactly(DType.STRING, DType.FLOAT32);
  }

  @Test
  void badTablesAreRefused() throws IOException {
    assertFails(INVALID_ARGUMENT, () -> read(INFERRED, "a,a\n1,2\n"))
        .hasMessageContaining("two columns named 'a'");
    assertFails(INVALID_ARGUMENT, () -> CsvFormat.withoutHeader().inferColumns());
    Dataset broken = read(INFERRED, "a,b\n1,2\n3\n4,5\n");
    assertFails(INVALID_ARGUMENT, () -> broken.forEach(_ -> {})).hasMessageContaining("Row 3");
    assertThat(broken.ignoreErrors().stream()).hasSize(2);
    Dataset first = read(CsvFormat.withHeader().numbers("a"), "a,b\n1,2\n\n4,5\n");
    assertFails(INVALID_ARGUMENT, () -> first.forEach(_ -> {}))
        .hasMessageContainingAll("Row 3", "empty");
  }

  @Test
  void aSplitPutsEachRowInOnePartForGood() {
    Dataset rows = Dataset.range(2000).map(row -> Map.of("id", row.tensor()));
    Dataset.Split split = rows.split(0.25, 1);
    List<Long> held = ids(split.validation());
    assertThat(held).hasSizeBetween(440, 560).isSorted().isEqualTo(ids(split.validation()));
    assertThat(ids(split.training())).hasSize(2000 - held.size()).doesNotContainAnyElementsOf(held);
    assertThat(ids(rows.split(0.25, 2).validation())).isNotEqualTo(held);
    assertThat(ids(rows.shuffle(500).splitBy("id", 0.25, 1).validation()))
        .containsExactlyInAnyOrderElementsOf(held);
  }

  @Test
  void aSplitThatWouldLeakIsRefused() {
    Dataset rows = Dataset.range(10);
    assertFails(INVALID_ARGUMENT, () -> rows.shuffle(5).skip(1).split(0.2, 1))
        .hasMessageContaining("shuffled");
    assertFails(INVALID_ARGUMENT, () -> rows.repeat(2).split(0.2, 1));
    assertFails(INVALID_ARGUMENT, () -> rows.split(20, 1)).hasMessageContaining("fraction");
    assertFails(INVALID_ARGUMENT, () -> rows.batch(2).splitBy("0", 0.2, 1));
  }
}
