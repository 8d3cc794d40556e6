package dev.millrace.accelerator.plugin;

import dev.millrace.graph.Attributes;
import dev.millrace.types.DType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A {@code TF_KernelBuilder}: a kernel's C functions, and when it applies. Registering ends its
 * changes.
 */
final class KernelDefinition {
  /** The dtype numbers that one attribute may have. A plugin may name dtypes that we lack. */
  record Constraint(String attr, Set<Integer> allowed) {
    boolean holdsFor(Attributes attrs) {
      Object value = attrs.asMap().get(attr);
      return value instanceof List<?> items ? items.stream().allMatch(this::allows) : allows(value);
    }

    private boolean allows(@Nullable Object value) {
      return value instanceof DType dtype && allowed.contains(dtype.number());
    }
  }

  final long create;
  final long compute;
  final long destroy;
  final boolean isAsync;
  final List<Constraint> constraints = new ArrayList<>();
  final Set<String> hostArguments = new HashSet<>();
  String op = "";
  String deviceType = "";
  String label = "";
  int priority;

  KernelDefinition(long create, long compute, long destroy, boolean isAsync) {
    this.create = create;
    this.compute = compute;
    this.destroy = destroy;
    this.isAsync = isAsync;
  }

  boolean appliesTo(Attributes attrs) {
    return label.equals(attrs.has("_kernel") ? attrs.getString("_kernel") : "")
        && constraints.stream().allMatch(constraint -> constraint.holdsFor(attrs));
  }
}
