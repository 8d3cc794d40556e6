package dev.millrace.kernel.reduction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import org.junit.jupiter.api.Test;

class ReductionTest {
  private static final HostTensor FIRST = HostTensor.scalar(0);

  @Test
  void integersAreExactAndUnsignedOnesCompareAsSuch() {
    long big = (1L << 60) + 1;
    assertThat(Ops.one("Sum", HostTensor.vector(big, big), FIRST).asLong()).isEqualTo(2 * big);
    HostTensor unsigned = HostTensor.ofLongs(DType.UINT64, Shape.of(2), 1, -1);
    assertThat(Ops.one("Max", unsigned, FIRST).asLong()).isEqualTo(-1);
    assertThat(Ops.one("ArgMin", unsigned, FIRST).asLong()).isZero();
    HostTensor bytes = HostTensor.ofLongs(DType.INT8, Shape.of(3), 100, 100, 100);
    assertThat(Ops.one("Sum", bytes, FIRST).asLong()).isEqualTo(44);
    assertThat(Ops.one("Mean", bytes, FIRST).asLong()).isEqualTo(100);
  }

  @Test
  void nanWinsAMaximumButNeverItsIndex() {
    HostTensor x = Ops.random(1, 100);
    x.floats()[0] = Float.NaN;
    x.floats()[40] = 2;
    x.floats()[41] = 2;
    assertThat(Ops.one("Max", x, FIRST).asDouble()).isNaN();
    assertThat(Ops.one("ArgMax", x, FIRST).asLong()).isEqualTo(40);
    assertThat(Ops.one("ArgMax", x.cast(DType.FLOAT64), FIRST).asLong()).isEqualTo(40);
  }

  @Test
  void scansRunInEitherDirection() {
    HostTensor x = HostTensor.vector(1, 2, 3, 4);
    assertThat(Ops.one("Cumsum", x, FIRST).toInts()).containsExactly(1, 3, 6, 10);
    Attributes backward = Attributes.of("exclusive", true).with("reverse", true);
    assertThat(Ops.one("Cumprod", backward, x, FIRST).toInts()).containsExactly(24, 12, 4, 1);
  }

  @Test
  void emptySegmentsDependOnTheOp() {
    HostTensor data = HostTensor.vector(-1f, -2f, 5f);
    HostTensor ids = HostTensor.vector(0, 0, 2);
    assertThat(Ops.one("SegmentMax", data, ids).toFloats()).containsExactly(-1, 0, 5);
    assertThat(Ops.one("SegmentProd", data, ids).toFloats()).containsExactly(2, 1, 5);
    assertThat(Ops.one("SegmentMaxV2", data, ids, HostTensor.scalar(3)).toFloats())
        .containsExactly(-1, -Float.MAX_VALUE, 5);
  }

  @Test
  void sparseSegmentMeanAndItsGradientShareByCount() {
    HostTensor rows = HostTensor.vector(2, 0, 2);
    HostTensor ids = HostTensor.vector(0, 0, 1);
    assertThat(Ops.one("SparseSegmentMean", HostTensor.vector(1f, 9f, 3f), rows, ids).toFloats())
        .containsExactly(2, 3);
    HostTensor[] gradient =
        Ops.run(
            "SparseSegmentMeanGradV2",
            Attributes.NONE,
            HostTensor.vector(4f, 1f),
            rows,
            ids,
            HostTensor.scalar(3));
    assertThat(gradient[0].toFloats()).containsExactly(2, 3);
    assertThat(gradient[1].toInts()).containsExactly(0, 2);
  }

  @Test
  void badAxesAndIdsAreNamed() {
    HostTensor x = Ops.random(1, 2, 3);
    assertThatThrownBy(() -> Ops.one("Sum", x, HostTensor.vector(1, -1)))
        .isInstanceOf(MillraceException.class)
        .hasMessageContaining("dimension 1 twice");
    assertThatThrownBy(() -> Ops.one("SegmentSum", x, HostTensor.vector(1, 0)))
        .isInstanceOf(MillraceException.class)
        .hasMessageContaining("sorted");
  }
}
