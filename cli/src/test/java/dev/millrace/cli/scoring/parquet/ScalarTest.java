package dev.millrace.cli.scoring.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.TimeType;
import org.apache.parquet.format.TimeUnit;
import org.apache.parquet.format.TimestampType;
import org.apache.parquet.format.Type;
import org.junit.jupiter.api.Test;

class ScalarTest {
  @Test
  void aTimeInAnUnknownUnitIsItsStoredNumber() {
    for (LogicalType time :
        List.of(
            LogicalType.TIME(new TimeType(true, new TimeUnit())),
            LogicalType.TIMESTAMP(new TimestampType(true, new TimeUnit())))) {
      assertThat(Scalar.of(new SchemaElement("at").setType(Type.INT64).setLogicalType(time)))
          .isEqualTo(Scalar.INT64);
    }
  }
}
