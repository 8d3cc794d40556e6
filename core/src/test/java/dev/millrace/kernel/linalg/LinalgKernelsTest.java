package dev.millrace.kernel.linalg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class LinalgKernelsTest {
  private static HostTensor doubles(Shape shape, double... values) {
    return HostTensor.of(DType.FLOAT64, shape, values);
  }

  @Test
  void triangularSolveBroadcastsAndReadsOneTriangle() {
    HostTensor matrices = doubles(Shape.of(2, 1, 2, 2), 1, 99, 1, 1, 2, 99, 0, 4);
    HostTensor rhs = doubles(Shape.of(2, 2, 1), 2, 4, 4, 12);
    Ops.assertClose(
        Ops.one("MatrixTriangularSolve", matrices, rhs),
        doubles(Shape.of(2, 2, 2, 1), 2, 2, 4, 8, 1, 1, 2, 3),
        0);
  }

  @Test
  void tridiagonalSolveUndoesTheProduct() {
    HostTensor bands = Ops.random(1, 3, 50).cast(DType.FLOAT64);
    HostTensor[] inputs = new HostTensor[4];
    for (int i = 0; i < 3; i++) {
      inputs[i] =
          doubles(Shape.of(1, 50), Arrays.copyOfRange(bands.doubles(), 50 * i, 50 * i + 50));
    }
    inputs[3] = Ops.random(2, 50, 2).cast(DType.FLOAT64);
    HostTensor product = Ops.one("TridiagonalMatMul", inputs);
    Ops.assertClose(Ops.one("TridiagonalSolve", bands, product), inputs[3], 1e-8);
  }

  @Test
  void leastSquaresPicksTheShortestSolution() {
    HostTensor ones = doubles(Shape.of(2, 2), 1, 1, 1, 1);
    HostTensor rhs = doubles(Shape.of(2, 1), 1, 3);
    Ops.assertClose(
        Ops.one(
            "MatrixSolveLs", Attributes.of("fast", false), ones, rhs, doubles(Shape.scalar(), 0)),
        doubles(Shape.of(2, 1), 1, 1),
        1e-12);
  }

  @Test
  void aSingularMatrixHasDeterminantZeroAndNoInverse() {
    HostTensor singular = doubles(Shape.of(2, 2), 1, 2, 2, 4);
    assertThat(Ops.one("MatrixDeterminant", singular).asDouble()).isCloseTo(0, within(0.0));
    assertThatThrownBy(() -> Ops.one("MatrixInverse", singular))
        .hasMessageContaining("not invertible");
  }

  @Test
  void anEmptyMatrixHasDeterminantOne() {
    assertThat(Ops.one("MatrixDeterminant", doubles(Shape.of(2, 0, 0))).toDoubles())
        .containsExactly(1, 1);
  }

  @Test
  void threadsChangeNoValue() {
    HostTensor batch = Ops.random(3, 64, 12, 12);
    Ops.assertClose(
        Ops.withThreads(3).call("MatrixInverse", Attributes.NONE, batch)[0],
        Ops.one("MatrixInverse", batch),
        0);
  }
}
