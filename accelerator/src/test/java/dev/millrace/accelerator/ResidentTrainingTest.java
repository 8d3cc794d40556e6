package dev.millrace.accelerator;

import static dev.millrace.Tf.function;
import static dev.millrace.Tf.variable;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.TracedFunction;
import dev.millrace.Variable;
import dev.millrace.model.Checkpoint;
import dev.millrace.nn.Optimizer;
import dev.millrace.spi.Accelerator;
import dev.millrace.spi.AcceleratorProvider;
import dev.millrace.spi.Accelerators;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceEvent;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.spi.DeviceMemory;
import dev.millrace.spi.DeviceOp;
import dev.millrace.spi.DeviceStream;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Trains on the OpenCL device, and counts the bytes that go to it and come from it. */
class ResidentTrainingTest {
  private static final Device COUNTED = Device.of("COUNTED:0");

  /** Room for a step's counters and seeds, which live in the heap. */
  private static final long COUNTER_BYTES = 64;

  private final Context cpu = Context.getDefault();
  private final Tensor batch = Rng.seeded(1).normal(8, 24);
  private Counted device;
  private Accelerators.Registration registration;
  private Context context;

  @BeforeEach
  void open() {
    String problem = Accelerators.problems().get("OPENCL");
    assumeTrue(problem == null, problem);
    for (AcceleratorProvider provider : ServiceLoader.load(AcceleratorProvider.class)) {
      if (provider.type().equals("OPENCL")) {
        device = new Counted(provider.accelerators().getFirst());
      }
    }
    registration = Accelerators.register(device);
    context = Context.builder().build();
  }

  @AfterEach
  void close() {
    if (context != null) {
      context.close();
      registration.close();
    }
  }

  /** An autoencoder, with its optimizer's step. */
  private record Model(Variable in, Variable out, TracedFunction<Tensor> step) {
    static Model of(Optimizer optimizer) {
      var rng = Rng.seeded(2);
      Variable in = variable(rng.normal(24, 40).mul(0.2));
      Variable out = variable(rng.normal(40, 24).mul(0.2));
      return new Model(
          in,
          out,
          function((Tensor x) ->
              optimizer.minimize(
                  () -> x.matmul(in).tanh().matmul(out).sub(x).square().reduceMean(), in, out)));
    }

    double[] train(Tensor x, int steps) {
      return IntStream.range(0, steps).mapToDouble(_ -> step.call(x).toFloat()).toArray();
    }
  }

  static Stream<Supplier<Optimizer>> optimizers() {
    return Stream.of(() -> Optimizer.sgd(0.1, 0.9), () -> Optimizer.adamW(0.01, 0.01));
  }

  @ParameterizedTest
  @MethodSource("optimizers")
  void aStepMovesOnlyItsBatchAndItsLoss(Supplier<Optimizer> optimizer) {
    double[] expected = cpu.run(() -> Model.of(optimizer.get()).train(batch, 5));
    context.run(() -> {
      Model model = Model.of(optimizer.get());
      assertThat(model.train(batch, 5)).containsExactly(expected, within(1e-4));
      long up = device.bytesUp;
      long down = device.bytesDown;
      long inUse = Accelerators.memory(COUNTED).inUse();
      model.train(batch, 10);
      long batchBytes = batch.shape().elementCount() * Float.BYTES;
      assertThat((device.bytesUp - up) / 10).isBetween(batchBytes, batchBytes + COUNTER_BYTES);
      assertThat((device.bytesDown - down) / 10).isEqualTo(Float.BYTES);
      // Each loss keeps its small block until it is collected.
      assertThat(Accelerators.memory(COUNTED).inUse()).isLessThanOrEqualTo(inUse + 10 * 256);
    });
  }

  @Test
  void trainingGoesOnFromACheckpoint(@TempDir Path folder) {
    context.run(() -> {
      Model model = Model.of(Optimizer.sgd(0.1));
      model.train(batch, 2);
      Checkpoint checkpoint = Checkpoint.of(Map.of("in", model.in, "out", model.out));
      long down = device.bytesDown;
      Path saved = checkpoint.save(folder);
      assertThat(device.bytesDown - down).isEqualTo(2L * 24 * 40 * Float.BYTES);
      double[] losses = model.train(batch, 3);
      checkpoint.restore(saved);
      assertThat(model.train(batch, 3)).containsExactly(losses);
    });
  }

  @Test
  void concurrentUpdatesAreAtomicAndLeaveEarlierReadsAlone() {
    Tensor ones = Tf.ones(1000);
    Variable total = context.run(() -> variable(ones.neg()));
    Tensor before = context.run(total::value);
    IntStream.range(0, 100).parallel().forEach(_ -> context.run(() -> total.assignAdd(ones)));
    assertThat(device.bytesDown).isZero();
    assertThat(context.run(total::value).toFloatArray()).containsOnly(99);
    assertThat(before.toFloatArray()).containsOnly(-1);
  }

  /** Another device under a type of its own, with a stream that counts. */
  private static final class Counted implements AcceleratorProvider, Accelerator, DeviceStream {
    private final Accelerator inner;
    private final DeviceStream stream;
    long bytesUp;
    long bytesDown;

    Counted(Accelerator inner) {
      this.inner = inner;
      this.stream = inner.newStream();
    }

    @Override
    public String type() {
      return "COUNTED";
    }

    @Override
    public List<Accelerator> accelerators() {
      return List.of(this);
    }

    @Override
    public String description() {
      return inner.description();
    }

    @Override
    public long memoryBytes() {
      return inner.memoryBytes();
    }

    @Override
    public DeviceMemory allocate(long bytes) {
      return inner.allocate(bytes);
    }

    @Override
    public void free(DeviceMemory memory) {
      inner.free(memory);
    }

    @Override
    public DeviceStream newStream() {
      return this;
    }

    @Override
    public void upload(MemorySegment source, DeviceMemory target) {
      bytesUp += source.byteSize();
      stream.upload(source, target);
    }

    @Override
    public DeviceEvent download(DeviceMemory source, MemorySegment target) {
      bytesDown += target.byteSize();
      return stream.download(source, target);
    }

    @Override
    public DeviceEvent record() {
      return stream.record();
    }

    @Override
    public void close() {
      stream.close();
    }

    @Override
    public Set<String> ops() {
      return inner.ops();
    }

    @Override
    public DeviceKernel kernel(DeviceOp op) {
      DeviceKernel kernel = inner.kernel(op);
      if (kernel == null) {
        return null;
      }
      return new DeviceKernel() {
        @Override
        public void run(DeviceCall call) {
          kernel.run(new CallOnStream(call, stream));
        }

        @Override
        public boolean followsInputs() {
          return kernel.followsInputs();
        }

        @Override
        public void close() {
          kernel.close();
        }
      };
    }
  }

  /** A kernel needs the stream of its own device, and not the one that counts. */
  private static final class CallOnStream extends DeviceCall {
    private final DeviceCall call;
    private final DeviceStream stream;

    CallOnStream(DeviceCall call, DeviceStream stream) {
      this.call = call;
      this.stream = stream;
    }

    @Override
    public DeviceStream stream() {
      return stream;
    }

    @Override
    public int inputCount() {
      return call.inputCount();
    }

    @Override
    public int outputCount() {
      return call.outputCount();
    }

    @Override
    public Shape inputShape(int index) {
      return call.inputShape(index);
    }

    @Override
    public DeviceTensor input(int index) {
      return call.input(index);
    }

    @Override
    public Tensor hostInput(int index) {
      return call.hostInput(index);
    }

    @Override
    public void check(int index, Consumer<Tensor> check) {
      call.check(index, check);
    }

    @Override
    public Shape outputShape(int index) {
      return call.outputShape(index);
    }

    @Override
    public boolean isNeeded(int index) {
      return call.isNeeded(index);
    }

    @Override
    public DeviceTensor output(int index) {
      return call.output(index);
    }

    @Override
    public DeviceTensor allocate(DType dtype, Shape shape) {
      return call.allocate(dtype, shape);
    }

    @Override
    public void setOutput(int index, DeviceTensor value) {
      call.setOutput(index, value);
    }

    @Override
    public void setOutput(int index, Tensor value) {
      call.setOutput(index, value);
    }
  }
}
