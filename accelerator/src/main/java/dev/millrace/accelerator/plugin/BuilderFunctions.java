package dev.millrace.accelerator.plugin;

import dev.millrace.accelerator.plugin.KernelDefinition.Constraint;
import dev.millrace.types.StatusCode;
import java.util.Set;

/** The host functions by which a plugin describes and registers its kernels. */
final class BuilderFunctions {
  private static final Handles<KernelDefinition> BUILDERS = new Handles<>("TF_KernelBuilder");

  private BuilderFunctions() {}

  static void define(HostFunctions host) {
    host.function("TF_NewKernelBuilder", a -> newBuilder(a, false));
    host.function("TF_NewAsyncKernelBuilder", a -> newBuilder(a, true));
    host.action(
        "TF_KernelBuilder_TypeConstraint",
        a -> builder(a).constraints.add(new Constraint(a.string(1), Set.of(a.integer(2)))));
    host.action("TF_KernelBuilder_HostMemory", a -> builder(a).hostArguments.add(a.string(1)));
    host.action("TF_KernelBuilder_Priority", a -> builder(a).priority = a.integer(1));
    host.action("TF_KernelBuilder_Label", a -> builder(a).label = a.string(1));
    host.action("TF_RegisterKernelBuilder", a -> register(BUILDERS.remove(a.get(0))));
    host.action(
        "TF_RegisterKernelBuilderWithKernelDef",
        a -> {
          KernelDefinition kernel = BUILDERS.remove(a.get(0));
          register(
              a.get(1) == 0 ? kernel : KernelProtos.redefine(kernel, Native.stringBytes(a.get(1))));
        });
    host.action("TF_DeleteKernelBuilder", a -> BUILDERS.delete(a.get(0)));
  }

  private static KernelDefinition builder(Arguments a) {
    return BUILDERS.get(a.get(0));
  }

  private static long newBuilder(Arguments a, boolean isAsync) {
    var kernel = new KernelDefinition(a.get(2), a.get(3), a.get(4), isAsync);
    kernel.op = a.string(0);
    kernel.deviceType = a.string(1);
    return BUILDERS.add(kernel);
  }

  private static void register(KernelDefinition kernel) {
    if (kernel.compute == 0) {
      throw StatusCode.INVALID_ARGUMENT.error(
          "The kernel for %s has no compute function.", kernel.op);
    }
    KernelRegistry.register(kernel);
  }
}
