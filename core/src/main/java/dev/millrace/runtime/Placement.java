package dev.millrace.runtime;

import dev.millrace.graph.ArgSignature;
import dev.millrace.graph.FlowOp;
import dev.millrace.graph.Node;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.OpKernel;
import org.jspecify.annotations.Nullable;

/** The kernel of a node that an accelerator has taken. */
final class Placement implements Kernel {
  final AttachedDevice device;
  final AttachedKernel kernel;

  /** For a kernel that follows its inputs, what runs when none of them is on the accelerator. */
  private final @Nullable Kernel onCpu;

  private volatile boolean hasRunOnCpu;

  private Placement(AttachedDevice device, AttachedKernel kernel, @Nullable Kernel onCpu) {
    this.device = device;
    this.kernel = kernel;
    this.onCpu = onCpu;
  }

  /** Offers a node to each accelerator of its site, and returns null if none takes it. */
  static @Nullable Placement offer(NodeSetup setup, OpKernel definition, boolean isEager) {
    for (AttachedDevice device : setup.site().accelerators()) {
      AttachedKernel kernel = mayLeaveCpu(setup.node()) ? device.prepare(setup, isEager) : null;
      if (kernel != null) {
        return new Placement(
            device, kernel, kernel.followsInputs() ? definition.prepare(setup) : null);
      }
    }
    return null;
  }

  private static boolean mayLeaveCpu(Node node) {
    return FlowOp.of(node) == FlowOp.NONE
        && node.functions().isEmpty()
        && node.signature().inputs().stream().noneMatch(ArgSignature::isRef)
        && node.signature().outputs().stream().noneMatch(ArgSignature::isRef);
  }

  @Override
  public void run(KernelCall call) {
    if (onCpu != null && !hasResidentInput(call)) {
      hasRunOnCpu = true;
      onCpu.run(call);
    } else {
      ((Frame) call).setAccelerator(device);
      kernel.run(call);
    }
  }

  /** Tells whether any run has needed more of the host than checks. */
  boolean hasUsedHost() {
    return hasRunOnCpu || kernel.hasUsedHost();
  }

  private boolean hasResidentInput(KernelCall call) {
    for (int i = 0; i < call.inputCount(); i++) {
      if (device.holds(call.input(i))) {
        return true;
      }
    }
    return false;
  }
}
