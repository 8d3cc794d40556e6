package dev.millrace.accelerator.opencl;

import static dev.millrace.Tf.*;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.accelerator.lowering.TestDevice;
import dev.millrace.spi.Accelerator;
import dev.millrace.spi.AcceleratorProvider;
import dev.millrace.spi.Accelerators;
import java.util.List;
import org.junit.jupiter.api.Test;

class SmallDeviceTest {
  @Test
  void workGroupsShrinkToADevicesLimits() {
    String problem = Accelerators.problems().get("OPENCL");
    assumeTrue(problem == null, problem);
    Hardware real = Hardware.all(Driver.load()).getFirst();
    var small =
        new Hardware(
            real.driver(), real.id(), "small", true, 1 << 20, 1 << 16, 4, 100, 1024, false, false);
    AcceleratorProvider provider =
        new AcceleratorProvider() {
          @Override
          public String type() {
            return "SMALL";
          }

          @Override
          public List<Accelerator> accelerators() {
            return List.of(new OpenClDevice(small));
          }
        };
    Tensor a = Rng.seeded(1).normal(37, 21);
    Tensor tooLarge = zeros(200, 100);
    try (var _ = Accelerators.register(provider);
        Context context = Context.builder().device(Device.of("SMALL:0")).build()) {
      TestDevice.agrees(context, "MatMul", () -> a.matmul(a.reshape(21, 37)));
      assertThatThrownBy(() -> context.run(() -> tooLarge.neg())).hasMessageContaining("no room");
    }
  }
}
