package dev.millrace.accelerator.plugin;

import dev.millrace.graph.ArgSignature;
import dev.millrace.graph.OpSignature;
import dev.millrace.graph.StandardOps;
import dev.millrace.proto.OpDef;
import dev.millrace.types.StatusCode;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The ops that plugins know of: TensorFlow's, and those that any plugin has defined. */
final class OpRegistry {
  private static final Map<String, OpDefinition> DEFINED = new HashMap<>();

  /** Takes the ops of the library that is being loaded, so that they can be removed with it. */
  private static @Nullable List<OpDefinition> recorded;

  private OpRegistry() {}

  /** Also adds the ops that are registered from now on to a list, or with null no longer. */
  static synchronized void recordIn(@Nullable List<OpDefinition> list) {
    recorded = list;
  }

  static synchronized void register(OpDefinition op) {
    if (find(op.name()) != null) {
      throw StatusCode.ALREADY_EXISTS.error("There is already an op named '%s'.", op.name());
    }
    DEFINED.put(op.name(), op);
    if (recorded != null) {
      recorded.add(op);
    }
  }

  static synchronized void removeAll(List<OpDefinition> ops) {
    ops.forEach(op -> DEFINED.remove(op.name()));
  }

  static synchronized @Nullable OpSignature find(String name) {
    OpDefinition op = DEFINED.get(name);
    return op != null ? op.signature() : StandardOps.find(name);
  }

  static OpSignature get(String name) {
    OpSignature signature = find(name);
    if (signature == null) {
      throw StatusCode.NOT_FOUND.error("There is no op named '%s'.", name);
    }
    return signature;
  }

  /** Returns every op, sorted by name. */
  static synchronized List<OpDef> all() {
    return Stream.concat(
            StandardOps.names().stream().map(StandardOps::get).map(OpProtos::encode),
            DEFINED.values().stream().map(OpDefinition::proto))
        .sorted(Comparator.comparing(OpDef::getName))
        .toList();
  }

  /** Tells whether an op takes or gives a reference, which a plugin's kernel never can. */
  static boolean hasReferences(OpSignature op) {
    return Stream.concat(op.inputs().stream(), op.outputs().stream()).anyMatch(ArgSignature::isRef);
  }
}
