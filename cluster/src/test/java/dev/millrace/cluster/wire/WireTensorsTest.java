package dev.millrace.cluster.wire;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.host.HostTensor;
import dev.millrace.host.ResourceHandle;
import dev.millrace.kernel.list.TensorList;
import dev.millrace.runtime.CpuDevice;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import org.junit.jupiter.api.Test;

class WireTensorsTest {
  private final CpuDevice device = CpuDevice.of("worker", 0, 0);
  private final WireTensors owner = new WireTensors(List.of(device));
  private final WireTensors other = new WireTensors(List.of(CpuDevice.of("worker", 1, 0)));

  private HostTensor thereAndBack(HostTensor value) {
    return owner.decode(other.encode(other.decode(owner.encode(value))));
  }

  @Test
  void aHandleThatComesBackFindsItsResource() {
    for (ResourceHandle handle :
        List.of(device.resources().named("", "v"), device.resources().anonymous("v"))) {
      assertThat(thereAndBack(HostTensor.scalar(handle)).asHandle()).isSameAs(handle);
    }
  }

  @Test
  void aListKeepsItsUnsetElementsAndItsLimit() {
    TensorList list =
        TensorList.empty(DType.INT32, Shape.of(-1), TensorList.UNLIMITED)
            .resized(3)
            .with(1, HostTensor.vector(7, 8));
    TensorList copy = thereAndBack(HostTensor.scalar(list)).asVariant(TensorList.class);
    assertThat(List.of(copy.size(), copy.limit(), copy.elementShape()))
        .containsExactly(3, TensorList.UNLIMITED, Shape.of(-1));
    assertThat(copy.get(0)).isNull();
    assertThat(copy.get(1).ints()).containsExactly(7, 8);
  }
}
