package dev.millrace.rows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.TensorSpec;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.math.BigDecimal;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RowValueTest {
  @ParameterizedTest
  @CsvSource({
    "bool, 0, 1",
    "int8, -128, 127",
    "uint8, 0, 255",
    "int32, -2147483648, 2147483647",
    "uint32, 0, 4294967295",
    "int64, -9223372036854775808, 9223372036854775807",
    "uint64, 0, 18446744073709551615"
  })
  void integersFitExactlyOrNotAtAll(String dtype, BigDecimal min, BigDecimal max) {
    var value = new RowValue(TensorSpec.of("x", DType.named(dtype), 2));
    for (BigDecimal wrong :
        List.of(
            min.subtract(BigDecimal.ONE),
            max.add(BigDecimal.ONE),
            new BigDecimal("0.5"),
            new BigDecimal("1e999999999"))) {
      assertThatThrownBy(() -> value.addDecimal(wrong)).hasMessageContaining("cannot hold");
    }
    value.addDecimal(min);
    value.addDecimal(max);
    assertThat(value.take(Shape.of(2)).toLongs()).containsExactly(min.longValue(), max.longValue());
  }

  @Test
  void aFiniteNumberNeverBecomesInfinite() {
    var value = new RowValue(TensorSpec.of("x", DType.FLOAT16));
    assertThatThrownBy(() -> value.addInteger(70_000)).hasMessageContaining("cannot hold");
    value.addReal(Double.NEGATIVE_INFINITY);
    assertThat(value.take(Shape.scalar()).asDouble()).isEqualTo(Double.NEGATIVE_INFINITY);
  }

  @Test
  void aFlatListFillsAShapeButANestedOneMustMatch() {
    var value = new RowValue(TensorSpec.of("x", DType.INT32, -1, 3, 1));
    assertThat(value.take(Shape.of(0)).shape()).isEqualTo(Shape.of(0, 3, 1));
    for (int i = 0; i < 6; i++) {
      value.addInteger(i);
    }
    assertThat(value.take(Shape.of(6)).shape()).isEqualTo(Shape.of(2, 3, 1));
    assertThat(value.take(Shape.of(2, 3)).shape()).isEqualTo(Shape.of(2, 3, 1));
    assertThatThrownBy(() -> value.take(Shape.of(3, 2))).hasMessageContaining("[3, 2]");
    value.addInteger(6);
    assertThatThrownBy(() -> value.take(Shape.of(7))).hasMessageContaining("7 values");
  }
}
