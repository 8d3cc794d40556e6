package dev.millrace.spi;

import dev.millrace.bridge.Bridge;
import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.host.RawBytes;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.runtime.Engine;
import dev.millrace.runtime.EngineOptions;
import dev.millrace.runtime.PreparedOp;
import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/**
 * A device with the ops of a training step, whose queued work is the CPU's kernels on the bytes of
 * its blocks. As a GPU's kernels would, its own take axes on the host and have indices checked.
 */
class MirrorAccelerator extends HeapAccelerator {
  final Set<String> ops =
      new HashSet<>(
          List.of(
              """
              _FusedElementwise AddN AddV2 BiasAdd BiasAddGrad BroadcastTo Cast Fill GatherV2 MatMul
              Mean Mul Neg Pow RealDiv Relu ReluGrad Sqrt Square Sub Sum Tanh TanhGrad
              TensorScatterAdd TensorScatterSub TensorScatterUpdate Tile\
              """
                  .split("\\s")));

  private final Engine cpu = new Engine(EngineOptions.defaults().withAccelerators(List.of()));

  MirrorAccelerator() {
    super("HEAP");
  }

  @Override
  public Set<String> ops() {
    return ops;
  }

  @Override
  public DeviceKernel kernel(DeviceOp op) {
    PreparedOp mirror =
        cpu.prepare(
            op.op(),
            cpu.kernels().signature(op.op()),
            Attributes.of(op.attrs().asMap()),
            "",
            cpu.newLibrary());
    return new DeviceKernel() {
      @Override
      public void run(DeviceCall call) {
        ran.add(op.op());
        if (op.op().equals("GatherV2") || op.op().startsWith("TensorScatter")) {
          int rows = call.inputShape(0).dim(0);
          call.check(1, indices -> Indices.below(rows, Bridge.host(indices)));
        }
        launch(op.op(), mirror, call);
      }

      @Override
      public boolean followsInputs() {
        return op.outputTypes().stream().noneMatch(DType::isFloating);
      }
    };
  }

  private void launch(String op, PreparedOp mirror, DeviceCall call) {
    List<Supplier<HostTensor>> inputs = new ArrayList<>();
    for (int i = 0; i < call.inputCount(); i++) {
      if (i == inputOnHost(op)) {
        HostTensor value = Bridge.host(call.hostInput(i));
        inputs.add(() -> value);
      } else {
        inputs.add(reader(call.input(i)));
      }
    }
    List<Block> outputs = new ArrayList<>();
    for (int i = 0; i < call.outputCount(); i++) {
      outputs.add((Block) call.output(i).memory());
    }
    queue(() -> {
      HostTensor[] values = inputs.stream().map(Supplier::get).toArray(HostTensor[]::new);
      HostTensor[] results = mirror.run(values, new Cancellation());
      for (int i = 0; i < results.length; i++) {
        outputs.get(i).bytes().copyFrom(MemorySegment.ofArray(RawBytes.encode(results[i])));
      }
    });
  }

  private static int inputOnHost(String op) {
    return switch (op) {
      case "Fill" -> 0;
      case "Mean", "Sum", "Tile" -> 1;
      case "GatherV2" -> 2;
      default -> -1;
    };
  }

  private static Supplier<HostTensor> reader(DeviceTensor tensor) {
    var block = (Block) tensor.memory();
    DType dtype = tensor.dtype();
    Shape shape = tensor.shape();
    long size = (long) tensor.size() * dtype.byteSize();
    return () -> {
      byte[] bytes = block.bytes().asSlice(0, size).toArray(ValueLayout.JAVA_BYTE);
      return RawBytes.decode(dtype, shape, ByteBuffer.wrap(bytes));
    };
  }
}
