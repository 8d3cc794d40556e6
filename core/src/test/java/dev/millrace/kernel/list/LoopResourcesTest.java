package dev.millrace.kernel.list;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import org.junit.jupiter.api.Test;

class LoopResourcesTest {
  private static final Attributes FLOATS = Attributes.of("dtype", DType.FLOAT32);
  private static final HostTensor FLOW = HostTensor.scalar(0f);

  private static void write(HostTensor array, int index, float... values) {
    Ops.one("TensorArrayWriteV3", array, HostTensor.scalar(index), HostTensor.vector(values), FLOW);
  }

  private static float[] read(HostTensor array, int index) {
    return Ops.one("TensorArrayReadV3", FLOATS, array, HostTensor.scalar(index), FLOW).toFloats();
  }

  @Test
  void anElementIsWrittenOnceAndReadOnce() {
    HostTensor array = Ops.one("TensorArrayV3", FLOATS, HostTensor.scalar(1));
    write(array, 0, 1, 2);
    assertThatThrownBy(() -> write(array, 0, 3, 4)).hasMessageContaining("already been written");
    assertThat(read(array, 0)).containsExactly(1, 2);
    assertThatThrownBy(() -> read(array, 0)).hasMessageContaining("clear_after_read");
  }

  @Test
  void gradientsOfOneSourceAddUpAndDefaultToZeros() {
    HostTensor array =
        Ops.one("TensorArrayV3", FLOATS.with("dynamic_size", true), HostTensor.scalar(0));
    write(array, 0, 1, 2);
    write(array, 1, 1, 2, 3);
    Attributes source = Attributes.of("source", "gradients");
    write(Ops.one("TensorArrayGradV3", source, array, FLOW), 0, 10, 20);
    HostTensor gradient = Ops.one("TensorArrayGradV3", source, array, FLOW);
    write(gradient, 0, 1, 1);
    assertThat(read(gradient, 0)).containsExactly(11, 21);
    assertThat(read(gradient, 1)).containsExactly(0, 0, 0);
    assertThatThrownBy(() -> write(array, 2, 1)).hasMessageContaining("has 2 elements");
  }

  @Test
  void aStackGivesBackTheLastValueFirst() {
    Attributes ints = Attributes.of("elem_type", DType.INT32);
    HostTensor stack = Ops.one("StackV2", ints, HostTensor.scalar(2));
    Ops.one("StackPushV2", stack, HostTensor.scalar(1));
    Ops.one("StackPushV2", stack, HostTensor.scalar(2));
    assertThatThrownBy(() -> Ops.one("StackPushV2", stack, HostTensor.scalar(3)))
        .hasMessageContaining("full");
    assertThat(Ops.one("StackPopV2", ints, stack).asInt()).isEqualTo(2);
    assertThat(Ops.one("StackPopV2", ints, stack).asInt()).isEqualTo(1);
    assertThatThrownBy(() -> Ops.one("StackPopV2", ints, stack)).hasMessageContaining("empty");
  }
}
