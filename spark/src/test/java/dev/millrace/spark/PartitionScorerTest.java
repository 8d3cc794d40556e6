package dev.millrace.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.model.SavedModel;
import dev.millrace.types.DType;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.collection.Seq;
import scala.collection.immutable.ArraySeq;

class PartitionScorerTest {
  private final LongAccumulator badRows = new LongAccumulator();
  private Integer batchSize = 3;

  private List<Row> score(Path model, String schema, String policy, Row... rows) {
    ColumnPlan plan =
        new ColumnPlanner(ModelArchive.pack(model).signature(null, ""), StructType.fromDDL(schema))
            .plan(Map.of(), Map.of(), "why", false);
    List<Row> scored = new ArrayList<>();
    new PartitionScorer(null, plan, batchSize, policy, badRows)
        .score(SavedModel.load(model).signature(), List.of(rows).iterator())
        .forEachRemaining(scored::add);
    return scored;
  }

  private static Seq<Object> array(Object... elements) {
    return ArraySeq.unsafeWrapArray(elements);
  }

  private static Row row(Object... cells) {
    return RowFactory.create(cells);
  }

  @Test
  void everyKindOfNumberFillsAnInput() {
    List<Row> scored =
        score(
            Models.DENSE,
            "x array<double>",
            "error",
            row(array(1.0, 2f, 3L)),
            row(array(true, (short) 2, new BigDecimal("3.00"))),
            row(Vectors.dense(1, 2, 3)),
            row(Vectors.sparse(3, new int[] {0, 1, 2}, new double[] {1, 2, 3})));
    assertThat(scored).extracting(row -> row.get(1)).hasSize(4).containsOnly(array(14.5f, 23f));
  }

  @Test
  void outputsBecomeSparkValues(@TempDir Path folder) {
    Path kinds = Models.saveKinds(folder);
    var huge = new BigDecimal("18446744073709551615");
    assertThat(score(kinds, "index int, text string", "error", row(0, "ö")))
        .containsExactly(
            row(0, "ö", (short) 255, "ö", array(array(-1.0, -2.0)), huge, false, null));
    assertThatThrownBy(
            () -> score(kinds, "index int, text binary", "keep", row(0, new byte[] {-1})))
        .hasMessageContainingAll("Output 'echo'", "setBinaryStrings");
  }

  @Test
  void badRowsAreReportedWithTheirColumn(@TempDir Path folder) {
    Path kinds = Models.saveKinds(folder);
    String schema = "index double, text string";
    Row[] rows = {row(1.0, "a"), row(1.0, null), row(3.0, "c"), row(0.5, "d"), row(2.0, "e")};
    assertThatThrownBy(() -> score(kinds, schema, "error", rows))
        .hasMessageStartingWith("Row 2 of partition 0: Column 'text': It is null.");
    assertThat(score(kinds, schema, "skip", rows))
        .extracting(row -> row.get(3))
        .containsExactly("a", "e");
    assertThat(badRows.sum()).isEqualTo(3);
    List<Row> kept = score(kinds, schema, "keep", rows);
    assertThat(kept).extracting(row -> row.get(3)).containsExactly("a", null, null, null, "e");
    assertThat(kept.get(0).getString(7)).isNull();
    assertThat(kept.get(2).getString(7)).startsWith("The model refuses the values of 'index'");
    assertThat(kept.get(3).getString(7)).contains("Column 'index'", "cannot hold 0.5");
  }

  @Test
  void rowsThatAffectEachOtherShareACallOnlyOnRequest(@TempDir Path folder) {
    Path centred = folder.resolve("centred");
    SavedModel.save(
        centred,
        Tf.function((Tensor x) -> x.sub(x.reduceMean(0)))
            .trace(TensorSpec.of("x", DType.FLOAT32, -1)));
    assertThat(score(centred, "x float", "error", row(1f), row(3f)))
        .extracting(row -> row.get(1))
        .containsExactly(-1f, 1f);
    batchSize = null;
    assertThat(score(centred, "x float", "error", row(1f), row(3f)))
        .extracting(row -> row.get(1))
        .containsExactly(0f, 0f);
  }

  @Test
  void soAreBadArrays() {
    List<Row> kept =
        score(Models.DENSE, "x array<int>", "keep", row(array(1, 2)), row(array(1, null, 3)));
    assertThat(kept)
        .extracting(row -> row.getString(2))
        .containsExactly(
            "Column 'x': It has 2 values, but 'x' takes 3 values for each row.",
            "Column 'x': It has a null element.");
  }
}
