package dev.millrace.accelerator.lowering;

import dev.millrace.bridge.Bridge;
import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.spi.DeviceOp;
import dev.millrace.types.DType;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The ops that a device with a {@link KernelStream} runs. */
public final class KernelTable {
  /** Returns the kernel for one use of an op, or null if there is none. */
  interface Factory {
    @Nullable DeviceKernel prepare(DeviceOp op, Attributes attrs);
  }

  private final Map<String, Factory> factories = new HashMap<>();

  public KernelTable(boolean hasDoubles) {
    Products.register(this);
    Convolutions.register(this);
    Pooling.register(this);
    Elementwise.register(this, hasDoubles);
    Reductions.register(this);
    Normalizations.register(this);
    Rearrangements.register(this);
    Joins.register(this);
    Pads.register(this);
    Fills.register(this);
    Scatters.register(this);
    BatchNorms.register(this);
    BiasGradients.register(this);
    PoolingGradients.register(this);
    DepthwiseGradients.register(this);
    Classes.register(this);
    RandomNumbers.register(this);
  }

  /** Adds ops, separated by spaces, whose factory checks the dtypes itself. */
  void addForAnyType(String ops, Factory factory) {
    for (String op : ops.split(" ", -1)) {
      factories.put(op, factory);
    }
  }

  /** Adds ops for when their results are float32. A sole result that is empty is not computed. */
  void add(String ops, Factory factory) {
    addForAnyType(
        ops, (use, attrs) -> areFloats(use.outputTypes()) ? prepare(factory, use, attrs) : null);
  }

  /** Like {@link #add}, for ops that only move elements, and so take other dtypes too. */
  void addMoving(String ops, Factory factory) {
    addForAnyType(
        ops,
        (use, attrs) -> {
          List<DType> types = use.outputTypes();
          DeviceKernel kernel =
              types.stream().allMatch(View::canMove) ? prepare(factory, use, attrs) : null;
          return kernel == null || areFloats(types) ? kernel : followingInputs(kernel);
        });
  }

  private static @Nullable DeviceKernel prepare(Factory factory, DeviceOp use, Attributes attrs) {
    DeviceKernel kernel = factory.prepare(use, attrs);
    return kernel != null && use.outputTypes().size() == 1 ? unlessEmpty(kernel) : kernel;
  }

  /** Returns a kernel that {@linkplain DeviceKernel#followsInputs follows its inputs}. */
  static DeviceKernel followingInputs(DeviceKernel kernel) {
    return new DeviceKernel() {
      @Override
      public void run(DeviceCall call) {
        kernel.run(call);
      }

      @Override
      public boolean followsInputs() {
        return true;
      }
    };
  }

  /** Like {@link #add}, when there is nothing to prepare. */
  void addPlain(String ops, DeviceKernel kernel) {
    add(ops, (_, _) -> kernel);
  }

  static boolean areFloats(List<DType> types) {
    return types.stream().allMatch(DType.FLOAT32::equals);
  }

  private static DeviceKernel unlessEmpty(DeviceKernel kernel) {
    return call -> {
      if (call.outputShape(0).elementCount() == 0) {
        call.output(0);
      } else {
        kernel.run(call);
      }
    };
  }

  public Set<String> ops() {
    return Collections.unmodifiableSet(factories.keySet());
  }

  public @Nullable DeviceKernel find(DeviceOp op) {
    Factory factory = factories.get(op.op());
    return factory == null ? null : factory.prepare(op, Attributes.of(op.attrs().asMap()));
  }

  /** Returns an input that the host reads to launch a kernel, such as a list of axes. */
  static HostTensor onHost(DeviceCall call, int input) {
    return Bridge.host(call.hostInput(input));
  }
}
