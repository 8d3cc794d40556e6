package dev.millrace.nn.training;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.Tensor;
import dev.millrace.Variable;
import dev.millrace.model.Trackable;
import dev.millrace.types.DType;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Finds the variables under an object, in an order that is the same from run to run. */
public final class VariablePaths {
  private final Map<String, Variable> found = new LinkedHashMap<>();
  private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());

  /** A variable that a function captures keeps the path by which a layer lists it, if one does. */
  private final Deque<Runnable> postponed = new ArrayDeque<>();

  private VariablePaths() {}

  public static Map<String, Variable> of(Trackable root) {
    return Collections.unmodifiableMap(walk(root).found);
  }

  /** Returns an object and all that it holds, by identity. */
  static Set<Object> parts(Trackable root) {
    return walk(root).seen;
  }

  private static VariablePaths walk(Trackable root) {
    var paths = new VariablePaths();
    paths.visit("", root);
    while (!paths.postponed.isEmpty()) {
      paths.postponed.remove().run();
    }
    return paths;
  }

  private void visit(String path, Object part) {
    if (!seen.add(part)) {
      return;
    }
    String folder = path.isEmpty() ? "" : path + "/";
    switch (part) {
      case Variable variable -> found.put(path, variable);
      case OptionalChildren captured -> postponed.add(() -> visit(path, captured.children()));
      case Trackable holder -> visit(path, holder.children());
      case List<?> items ->
          IntStream.range(0, items.size()).forEach(i -> visit(folder + i, items.get(i)));
      case Map<?, ?> named ->
          new TreeMap<>(named).forEach((name, child) -> visit(folder + name, child));
      case Tensor table when table.dtype() == DType.RESOURCE -> {}
      default ->
          throw invalid(
              "A layer holds variables, Trackables, and lists and maps of them, but '%s' is a %s.",
              path, part.getClass().getSimpleName());
    }
  }
}
