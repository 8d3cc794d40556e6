package dev.millrace.accelerator.plugin;

import dev.millrace.Tensor;
import dev.millrace.graph.OpSignature;
import dev.millrace.spi.CustomKernel;
import dev.millrace.spi.OpAttributes;
import dev.millrace.types.StatusCode;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;

/**
 * The kernels that run a plugin's own ops on the CPU. A kernel may have state, so each node gets
 * one. A node is known by its {@link OpAttributes} object, which is the same in all its runs.
 */
final class CpuKernels {
  private final Map<OpAttributes, PluginKernel> byNode = new WeakHashMap<>();

  /** The kernels that have yet to be destroyed, each under a reference that says when. */
  private final Map<Reference<OpAttributes>, PluginKernel> open = new HashMap<>();

  private final ReferenceQueue<OpAttributes> unused = new ReferenceQueue<>();

  List<Tensor> run(OpSignature op, CustomKernel.Call call) {
    try {
      return CpuRun.outputsOf(kernel(op, call.attrs()), call.inputs());
    } finally {
      Reference.reachabilityFence(call);
    }
  }

  private synchronized PluginKernel kernel(OpSignature op, OpAttributes attrs) {
    PluginKernel kernel = byNode.get(attrs);
    if (kernel == null) {
      closeUnused();
      kernel = PluginKernel.choose("CPU", 0, PluginNode.of(op.name(), op, attrs));
      if (kernel == null) {
        throw StatusCode.UNIMPLEMENTED.error(
            "No plugin has a kernel for %s on the CPU with the attributes %s.", op.name(), attrs);
      }
      byNode.put(attrs, kernel);
      open.put(new WeakReference<>(attrs, unused), kernel);
    }
    return kernel;
  }

  private void closeUnused() {
    for (Reference<?> node = unused.poll(); node != null; node = unused.poll()) {
      Objects.requireNonNull(open.remove(node)).close();
    }
  }

  /** Destroys the kernels. None may be running, and none is asked for afterwards. */
  synchronized void close() {
    open.values().forEach(PluginKernel::close);
    open.clear();
    byNode.clear();
  }
}
