package dev.millrace.accelerator.plugin;

import dev.millrace.graph.OpSignature;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The kernels of all plugins. One library may bring kernels for the device of another. */
final class KernelRegistry {
  /** The device type of a kernel that serves any device which has no kernel of its own. */
  private static final String ANY_DEVICE = "DEFAULT";

  private static final List<KernelDefinition> ALL = new ArrayList<>();

  /** By device type, then by op. */
  private static final Map<String, Map<String, List<KernelDefinition>>> INDEX = new HashMap<>();

  /** Takes the kernels of the library that is being loaded, which may yet be refused. */
  private static @Nullable List<KernelDefinition> staged;

  private KernelRegistry() {}

  /** Sends the kernels that are registered from now on to a list, or with null no longer. */
  static synchronized void stageIn(@Nullable List<KernelDefinition> list) {
    staged = list;
  }

  static synchronized void register(KernelDefinition kernel) {
    if (staged != null) {
      staged.add(kernel);
    } else {
      addAll(List.of(kernel));
    }
  }

  static synchronized void addAll(List<KernelDefinition> kernels) {
    ALL.addAll(kernels);
    INDEX.clear();
  }

  static synchronized void removeAll(List<KernelDefinition> kernels) {
    ALL.removeAll(Set.copyOf(kernels));
    INDEX.clear();
  }

  /** Returns every kernel, with those of the library that is being loaded. */
  static synchronized List<KernelDefinition> all() {
    return Stream.concat(ALL.stream(), staged == null ? Stream.empty() : staged.stream()).toList();
  }

  static Set<String> ops(String deviceType) {
    return byOp(deviceType).keySet();
  }

  /** Returns the kernel of the highest priority that applies; of equals, the first registered. */
  static @Nullable KernelDefinition choose(String deviceType, PluginNode node) {
    return byOp(deviceType).getOrDefault(node.op(), List.of()).stream()
        .filter(kernel -> kernel.appliesTo(node.attrs()))
        .findFirst()
        .orElse(null);
  }

  private static synchronized Map<String, List<KernelDefinition>> byOp(String deviceType) {
    return INDEX.computeIfAbsent(
        deviceType,
        _ ->
            Map.copyOf(
                Stream.of(deviceType, ANY_DEVICE)
                    .flatMap(KernelRegistry::ranked)
                    .collect(Collectors.groupingBy(kernel -> kernel.op))));
  }

  private static Stream<KernelDefinition> ranked(String deviceType) {
    return ALL.stream()
        .filter(kernel -> kernel.deviceType.equals(deviceType) && canRun(kernel.op))
        .sorted(Comparator.<KernelDefinition>comparingInt(kernel -> kernel.priority).reversed());
  }

  private static boolean canRun(String op) {
    OpSignature signature = OpRegistry.find(op);
    return signature != null && !OpRegistry.hasReferences(signature);
  }
}
