package dev.millrace.accelerator.plugin;

import dev.millrace.proto.OpList;
import java.util.function.Predicate;

/** The host functions that tell a plugin which ops and kernels exist. */
final class ListingFunctions {
  private ListingFunctions() {}

  static void define(HostFunctions host) {
    host.function(
        "TF_GetAllOpList",
        _ ->
            HostLibrary.newBuffer(
                OpList.newBuilder().addAllOp(OpRegistry.all()).build().toByteArray()));
    host.predicate("TF_OpIsStateful", a -> OpRegistry.get(a.string(0)).isStateful());
    host.function("TF_GetAllRegisteredKernels", _ -> kernels(_ -> true));
    host.function("TF_GetRegisteredKernelsForOp", a -> kernels(a.string(0)::equals));
  }

  private static long kernels(Predicate<String> ops) {
    var kernels = KernelRegistry.all().stream().filter(kernel -> ops.test(kernel.op)).toList();
    return HostLibrary.newBuffer(KernelProtos.list(kernels));
  }
}
