package dev.millrace.kernel.training;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.graph.Attributes;
import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.host.ResourceHandle;
import dev.millrace.host.ResourceStore;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.util.List;
import org.junit.jupiter.api.Test;

class OptimizerTest {
  private final ResourceStore store = new ResourceStore("/device:CPU:0", "test");
  private final Ops ops = Ops.withThreads(3);

  private HostTensor variable(HostTensor value) {
    ResourceHandle handle = store.anonymous("v");
    handle.variable().assign(value);
    return HostTensor.scalar(handle);
  }

  private static HostTensor read(HostTensor handle) {
    return handle.asHandle().variable().read().copy();
  }

  private static HostTensor scalar(DType dtype, double value) {
    return HostTensor.of(dtype, Shape.scalar(), value);
  }

  @Test
  void adamMatchesANaiveLoopInEachPrecision() {
    int size = 300_001;
    HostTensor start = Ops.random(1, size);
    HostTensor gradient = Ops.random(2, size);
    double[] expected = new double[size];
    for (int i = 0; i < size; i++) {
      double g = gradient.floats()[i];
      double m = 0.75 * start.floats()[i] + 0.25 * g;
      expected[i] =
          start.floats()[i] - 0.125 * Math.sqrt(0.5) / 0.25 * m / (Math.sqrt(0.5 * g * g) + 0.25);
    }
    for (DType dtype : List.of(DType.FLOAT32, DType.FLOAT64)) {
      HostTensor weights = variable(start.cast(dtype));
      HostTensor beta1 = scalar(dtype, 0.75);
      HostTensor beta2 = scalar(dtype, 0.5);
      ops.call(
          "ResourceApplyAdam",
          Attributes.NONE,
          weights,
          variable(start.cast(dtype)),
          variable(HostTensor.zeros(dtype, start.shape())),
          beta1,
          beta2,
          scalar(dtype, 0.125),
          beta1,
          beta2,
          scalar(dtype, 0.25),
          gradient.cast(dtype));
      Ops.assertClose(
          read(weights),
          HostTensor.of(dtype, start.shape(), expected),
          dtype == DType.FLOAT32 ? 1e-6 : 1e-14);
    }
  }

  @Test
  void aRowNamedTwiceIsUpdatedTwice() {
    HostTensor weights = variable(HostTensor.vector(1f, 2f));
    HostTensor accumulator = variable(HostTensor.vector(0f, 1f));
    ops.call(
        "ResourceSparseApplyAdagrad",
        Attributes.NONE,
        weights,
        accumulator,
        HostTensor.scalar(1f),
        HostTensor.vector(3f, 4f),
        HostTensor.vector(0, 0));
    Ops.assertClose(read(weights), HostTensor.vector(-0.8f, 2f), 1e-7);
    assertThat(read(accumulator).toFloats()).containsExactly(25, 1);
  }

  @Test
  void complexVariablesDescend() {
    Complex[] i = {new Complex(0, 1)};
    HostTensor unit = HostTensor.wrap(DType.COMPLEX128, Shape.scalar(), i);
    HostTensor weights = variable(unit);
    ops.call("ResourceApplyGradientDescent", Attributes.NONE, weights, unit, unit);
    assertThat(read(weights).toComplexes()).containsExactly(new Complex(1, 1));
  }

  @Test
  void aRefusedUpdateChangesNothing() {
    HostTensor weights = variable(HostTensor.vector(1f, 2f));
    HostTensor one = HostTensor.scalar(1f);
    assertThatThrownBy(() ->
            ops.call(
                "ResourceSparseApplyProximalGradientDescent",
                Attributes.NONE,
                weights,
                one,
                one,
                one,
                HostTensor.vector(3f, 4f),
                HostTensor.vector(0, 2)))
        .isInstanceOf(MillraceException.class)
        .hasMessageContaining("Index 2 is not a row");
    assertThat(read(weights).toFloats()).containsExactly(1, 2);
  }
}
