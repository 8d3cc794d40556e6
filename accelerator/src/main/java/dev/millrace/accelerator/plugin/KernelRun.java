package dev.millrace.accelerator.plugin;

import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * A {@code TF_OpKernelContext}: one run of a plugin's kernel. The plugin may use it from its own
 * threads, so inputs are moved before the kernel starts, and outputs after it has ended.
 */
abstract sealed class KernelRun permits CpuRun, DeviceRun {
  static final Handles<KernelRun> RUNNING = new Handles<>("TF_OpKernelContext");

  final PluginKernel kernel;
  private final List<PluginTensor> inputs = new ArrayList<>();
  private final @Nullable PluginTensor[] outputs;
  private final Set<TensorMemory> held = new HashSet<>();
  private final Semaphore done = new Semaphore(0);
  private @Nullable MillraceException failure;

  KernelRun(PluginKernel kernel) {
    this.kernel = kernel;
    this.outputs = new PluginTensor[kernel.node.outputTypes().size()];
  }

  /** Puts each input where the kernel expects it, and passes it to {@link #addInput}. */
  abstract void addInputs();

  abstract long streamHandle();

  /** Tells whether the device has memory apart from the host's. */
  abstract boolean hasOwnMemory();

  abstract PluginTensor allocateOnDevice(DType dtype, Shape shape);

  abstract boolean isNeeded(int output);

  /** Gives an output to the runtime. */
  abstract void deliver(int index, PluginTensor output);

  /** Ends this run's hold on some memory. */
  abstract void release(TensorMemory memory);

  /** Calls the kernel with this context's handle, and delivers its outputs. */
  void execute() {
    try {
      addInputs();
      long handle = RUNNING.add(this);
      try {
        HostFunctions.watching(this::fail, () -> kernel.compute(handle));
        if (kernel.isAsync()) {
          // The kernel has the tensors until it says so, whether or not the caller still waits.
          done.acquireUninterruptibly();
        }
      } finally {
        RUNNING.remove(handle);
      }
      deliverAll();
    } finally {
      end();
    }
  }

  void addInput(PluginTensor input) {
    inputs.add(hold(input));
  }

  void signalDone() {
    done.release();
  }

  /** Fails the run. The first failure counts. */
  synchronized void fail(@Nullable MillraceException cause) {
    failure = failure != null ? failure : cause;
  }

  int inputCount() {
    return inputs.size();
  }

  int outputCount() {
    return outputs.length;
  }

  PluginTensor input(int index) {
    return inputs.get(checked("input", index, inputs.size()));
  }

  boolean isHostInput(int index) {
    return kernel.hostInputs.get(checked("input", index, inputs.size())) || !hasOwnMemory();
  }

  boolean isHostOutput(int index) {
    return kernel.hostOutputs.get(checked("output", index, outputs.length)) || !hasOwnMemory();
  }

  DType outputType(int index) {
    return kernel.node.outputTypes().get(checked("output", index, outputs.length));
  }

  private static int checked(String kind, int index, int count) {
    return Arguments.index(StatusCode.OUT_OF_RANGE, kind, index, count);
  }

  synchronized PluginTensor allocate(DType dtype, Shape shape, boolean onHost) {
    var _ = PluginTensor.byteSize(dtype, shape);
    return hold(onHost ? PluginTensor.onHost(dtype, shape) : allocateOnDevice(dtype, shape));
  }

  synchronized PluginTensor output(int index) {
    PluginTensor output = outputs[checked("output", index, outputs.length)];
    if (output == null) {
      throw StatusCode.FAILED_PRECONDITION.error("The kernel has not set output %d.", index);
    }
    return output;
  }

  synchronized void setOutput(int index, PluginTensor tensor) {
    if (tensor.dtype() != outputType(index)) {
      throw StatusCode.INVALID_ARGUMENT.error(
          "Output %d must be %s, but is %s.", index, outputType(index), tensor.dtype());
    }
    outputs[index] = hold(tensor);
  }

  private synchronized PluginTensor hold(PluginTensor tensor) {
    if (held.add(tensor.memory())) {
      tensor.memory().hold();
    }
    return tensor;
  }

  private synchronized void deliverAll() {
    if (failure != null) {
      throw failure;
    }
    for (int i = 0; i < outputs.length; i++) {
      PluginTensor output = outputs[i];
      if (output != null) {
        deliver(i, output);
      } else if (isNeeded(i)) {
        throw StatusCode.INTERNAL.error("The plugin's kernel did not set output %d.", i);
      }
    }
  }

  private synchronized void end() {
    held.forEach(this::release);
  }
}
