package dev.millrace.accelerator.plugin;

import dev.millrace.graph.ArgSignature;
import dev.millrace.types.StatusCode;
import java.lang.foreign.ValueLayout;

/** The host functions that a kernel calls while it runs. */
final class ContextFunctions {
  /** The offset of {@code on_host} in {@code TF_AllocatorAttributes}. */
  private static final int ON_HOST = 8;

  private ContextFunctions() {}

  static void define(HostFunctions host) {
    defineInputs(host);
    defineOutputs(host);
    host.function("TF_GetStream", a -> run(a).streamHandle());
    host.function(
        "TF_AllocateTemp",
        a -> TensorFunctions.give(run(a).allocate(a.dtype(1), a.shape(2), isOnHost(a.get(4)))));
    host.action("TF_OpKernelContext_Failure", a -> run(a).fail(Status.failure(a.get(1))));
    host.action("TF_RunAsyncOpKernelDoneCallback", a -> run(a).signalDone());
    // Each run is a step of its own.
    host.function("TF_StepId", a -> a.get(0));
    host.function("TF_GetDeviceId", a -> run(a).kernel.ordinal);
    host.function("TF_GetDeviceName", a -> run(a).kernel.deviceName.address());
    host.function("TF_GetOpKernelName", a -> run(a).kernel.name.address());
  }

  private static void defineInputs(HostFunctions host) {
    host.function("TF_NumInputs", a -> run(a).inputCount());
    host.function("TF_InputDatatype", a -> run(a).input(a.integer(1)).dtype().number());
    host.predicate("TF_IsHostMemoryInput", a -> run(a).isHostInput(a.integer(1)));
    host.action("TF_IsRefInput", a -> run(a).input(a.integer(1))); // Checks the index, and says no.
    host.action("TF_GetInput", a -> giveInput(a, a.integer(1)));
    host.action(
        "TF_GetInputByName",
        a -> {
          if (argument(a).isList()) {
            throw StatusCode.INVALID_ARGUMENT.error("Input '%s' is a list.", a.string(1));
          }
          giveInput(a, start(a));
        });
    host.action(
        "TF_InputRange",
        a -> {
          Native.putInt(a.get(2), start(a));
          Native.putInt(a.get(3), start(a) + argument(a).count(run(a).kernel.node.attrs()));
        });
  }

  private static void defineOutputs(HostFunctions host) {
    host.function("TF_NumOutputs", a -> run(a).outputCount());
    host.function("TF_ExpectedOutputDataType", a -> run(a).outputType(a.integer(1)).number());
    host.predicate("TF_IsHostMemoryOutput", a -> run(a).isHostOutput(a.integer(1)));
    host.function(
        "TF_AllocateOutput",
        a -> {
          KernelRun run = run(a);
          int index = a.integer(1);
          var output = run.allocate(run.outputType(index), a.shape(2), run.isHostOutput(index));
          run.setOutput(index, output);
          return TensorFunctions.give(output);
        });
    host.action("TF_SetOutput", a -> run(a).setOutput(a.integer(1), TensorFunctions.get(a.get(2))));
    host.function("TF_GetMutableOutput", a -> TensorFunctions.give(run(a).output(a.integer(1))));
  }

  private static KernelRun run(Arguments a) {
    return KernelRun.RUNNING.get(a.get(0));
  }

  private static void giveInput(Arguments a, int index) {
    Native.putLong(a.get(2), TensorFunctions.give(run(a).input(index)));
  }

  private static int start(Arguments a) {
    PluginNode node = run(a).kernel.node;
    return node.signature().inputIndex(a.string(1), node.attrs());
  }

  private static ArgSignature argument(Arguments a) {
    String name = a.string(1);
    return run(a).kernel.node.signature().inputs().stream()
        .filter(input -> input.name().equals(name))
        .findFirst()
        .orElseThrow(() -> StatusCode.INVALID_ARGUMENT.error("There is no input '%s'.", name));
  }

  private static boolean isOnHost(long attributes) {
    if (attributes == 0) {
      return false;
    }
    if (Native.longs(attributes, 1)[0] <= ON_HOST) {
      throw StatusCode.INVALID_ARGUMENT.error("TF_AllocatorAttributes.struct_size must be set.");
    }
    return Native.memory(attributes + ON_HOST, 1).get(ValueLayout.JAVA_BYTE, 0) != 0;
  }
}
