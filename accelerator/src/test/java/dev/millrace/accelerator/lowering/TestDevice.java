package dev.millrace.accelerator.lowering;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.Op;
import dev.millrace.RunMetadata;
import dev.millrace.Tensor;
import dev.millrace.spi.Accelerators;
import dev.millrace.types.DType;
import java.util.function.Supplier;

/** The device that kernels are tested on: OpenCL's first, or the type in MILLRACE_TEST_DEVICE. */
public final class TestDevice {
  public static final String TYPE = System.getenv().getOrDefault("MILLRACE_TEST_DEVICE", "OPENCL");

  private TestDevice() {}

  /** Returns a context on the device. Without one, the test is skipped. */
  public static Context open() {
    String problem = Accelerators.problems().get(TYPE);
    assumeTrue(problem == null, problem);
    return Context.builder().device(Device.of(TYPE + ":0")).build();
  }

  /** Checks a result against the CPU's, and that the op ran on the device and nowhere else. */
  public static void agrees(Context context, String op, Supplier<Tensor> body) {
    Tensor expected = body.get();
    context.collectRunMetadata(true);
    Tensor actual = context.run(body);
    assertThat(context.exportRunMetadata().steps())
        .filteredOn(step -> step.op().equals(op))
        .extracting(RunMetadata.Step::device)
        .as(op)
        .isNotEmpty()
        .noneMatch(device -> device.contains("CPU"));
    assertThat(actual.shape()).isEqualTo(expected.shape());
    float[] want = expected.cast(DType.FLOAT32).toFloatArray();
    float[] got = actual.cast(DType.FLOAT32).toFloatArray();
    for (int i = 0; i < want.length; i++) {
      boolean isNear =
          Float.isFinite(want[i]) && Math.abs(got[i] - want[i]) <= 1e-4 * (1 + Math.abs(want[i]));
      if (!isNear) {
        assertThat(Float.valueOf(got[i]))
            .as("element %d of %s", i, op)
            .isEqualTo(Float.valueOf(want[i]));
      }
    }
  }

  public static Tensor run(Op op, Tensor... inputs) {
    for (Tensor input : inputs) {
      op = op.input(input);
    }
    return op.execute().getFirst();
  }
}
