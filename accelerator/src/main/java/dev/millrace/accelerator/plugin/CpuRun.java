package dev.millrace.accelerator.plugin;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.List;

/** A run of a plugin's kernel on the CPU. Tensors are copied out of the heap and back into it. */
final class CpuRun extends KernelRun {
  private final List<Tensor> arguments;
  private final List<Tensor> results = new ArrayList<>();

  private CpuRun(PluginKernel kernel, List<Tensor> arguments) {
    super(kernel);
    this.arguments = arguments;
  }

  static List<Tensor> outputsOf(PluginKernel kernel, List<Tensor> inputs) {
    var run = new CpuRun(kernel, inputs);
    run.execute();
    return run.results;
  }

  @Override
  void addInputs() {
    arguments.forEach(input -> addInput(PluginTensor.copyOf(Bridge.host(input))));
  }

  @Override
  long streamHandle() {
    throw StatusCode.FAILED_PRECONDITION.error("The CPU has no stream.");
  }

  @Override
  boolean hasOwnMemory() {
    return false;
  }

  @Override
  PluginTensor allocateOnDevice(DType dtype, Shape shape) {
    return PluginTensor.onHost(dtype, shape);
  }

  @Override
  boolean isNeeded(int output) {
    return true;
  }

  @Override
  void deliver(int index, PluginTensor output) {
    results.add(output.decode(output.hostBytes()));
  }

  @Override
  void release(TensorMemory memory) {
    memory.release();
  }
}
