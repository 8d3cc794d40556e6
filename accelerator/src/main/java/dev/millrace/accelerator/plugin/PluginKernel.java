package dev.millrace.accelerator.plugin;

import dev.millrace.graph.DeviceName;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.types.MillraceException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A plugin's kernel for one node. While it is being made, it is the construction context. */
final class PluginKernel implements DeviceKernel {
  static final Handles<PluginKernel> UNDER_CONSTRUCTION = new Handles<>("TF_OpKernelConstruction");

  final DeviceName device;
  final int ordinal;
  final PluginNode node;
  final BitSet hostInputs;
  final BitSet hostOutputs;

  // C strings, which the plugin may keep for as long as the kernel.
  final MemorySegment name;
  final MemorySegment deviceName;

  private final KernelDefinition definition;
  private final AtomicReference<@Nullable MillraceException> refusal = new AtomicReference<>();
  private long state;

  /** Makes the kernel that a device has for a node, or returns null if it has none. */
  static @Nullable PluginKernel choose(String deviceType, int ordinal, PluginNode node) {
    KernelDefinition definition = KernelRegistry.choose(deviceType, node);
    return definition == null ? null : new PluginKernel(definition, ordinal, deviceType, node);
  }

  private PluginKernel(
      KernelDefinition definition, int ordinal, String deviceType, PluginNode node) {
    this.device = new DeviceName("localhost", 0, 0, deviceType, ordinal);
    this.ordinal = ordinal;
    this.definition = definition;
    this.node = node;
    hostInputs = node.positions(node.signature().inputs(), definition.hostArguments);
    hostOutputs = node.positions(node.signature().outputs(), definition.hostArguments);
    var arena = Arena.ofAuto();
    name = arena.allocateFrom(node.name());
    deviceName = arena.allocateFrom(device.toString());
    if (definition.create != 0) {
      construct();
    }
  }

  private void construct() {
    long context = UNDER_CONSTRUCTION.add(this);
    try {
      HostFunctions.watching(this::refuse, () -> state = Native.call(definition.create, context));
    } finally {
      UNDER_CONSTRUCTION.remove(context);
    }
    MillraceException failure = refusal.get();
    if (failure != null) {
      close();
      throw failure;
    }
  }

  /** Fails the construction. The first failure counts. */
  void refuse(@Nullable MillraceException failure) {
    refusal.compareAndSet(null, failure);
  }

  @Override
  public void run(DeviceCall call) {
    new DeviceRun(this, call).execute();
  }

  /** Calls the compute function with the handle of a {@link KernelRun}. */
  void compute(long context) {
    // The third argument is an asynchronous kernel's callback, and nothing to the others.
    Native.call(definition.compute, state, context, context);
  }

  boolean isAsync() {
    return definition.isAsync;
  }

  @Override
  public void close() {
    Native.callIfPresent(definition.destroy, state);
  }
}
