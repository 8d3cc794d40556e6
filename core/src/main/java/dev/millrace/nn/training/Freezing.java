package dev.millrace.nn.training;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.Variable;
import dev.millrace.model.Trackable;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Which parts of a model a trainer keeps as they are. A later rule overrides an earlier one. Layers
 * hold no such mark themselves, since trainers share them: they ask {@link #covers} while a step is
 * traced.
 */
public final class Freezing {
  public static final Freezing NONE = new Freezing(List.of());

  private static final ScopedValue<Resolved> CURRENT = ScopedValue.newInstance();

  private record Rule(Trackable part, boolean freezes) {}

  /** The rules applied to the variables and layers that exist now. */
  public static final class Resolved {
    private final Set<Object> frozen = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Set<Object> unfrozen = Collections.newSetFromMap(new IdentityHashMap<>());

    public boolean isFrozen(Variable variable) {
      return frozen.contains(variable);
    }

    /** Runs code in which {@link #covers} refers to this. */
    @CanIgnoreReturnValue
    public <T> T during(Supplier<T> code) {
      return ScopedValue.where(CURRENT, this).call(code::get);
    }

    private boolean covers(Trackable layer) {
      Set<Object> parts = VariablePaths.parts(layer);
      List<Object> variables = parts.stream().filter(Variable.class::isInstance).toList();
      return (frozen.contains(layer) || !variables.isEmpty())
          && frozen.containsAll(variables)
          && parts.stream().noneMatch(unfrozen::contains);
    }
  }

  private final List<Rule> rules;

  private Freezing(List<Rule> rules) {
    this.rules = rules;
  }

  public Freezing with(Trackable part, boolean freezes) {
    return new Freezing(Stream.concat(rules.stream(), Stream.of(new Rule(part, freezes))).toList());
  }

  public boolean isEmpty() {
    return rules.isEmpty();
  }

  public Resolved resolve() {
    var resolved = new Resolved();
    for (Rule rule : rules) {
      for (Object part : VariablePaths.parts(rule.part)) {
        if (part instanceof Variable || part instanceof Trackable) {
          (rule.freezes ? resolved.frozen : resolved.unfrozen).add(part);
          (rule.freezes ? resolved.unfrozen : resolved.frozen).remove(part);
        }
      }
    }
    return resolved;
  }

  /**
   * Tells whether the step that is being traced has frozen a layer or any variable of it. A layer
   * that cannot update only some of its statistics must then update none.
   */
  public static boolean touches(Trackable layer) {
    return CURRENT.isBound()
        && !CURRENT.get().frozen.isEmpty()
        && (covers(layer)
            || VariablePaths.of(layer).values().stream().anyMatch(CURRENT.get()::isFrozen));
  }

  /** Tells whether the step that is being traced has frozen all of a layer. */
  public static boolean covers(Trackable layer) {
    return CURRENT.isBound() && !CURRENT.get().frozen.isEmpty() && CURRENT.get().covers(layer);
  }
}
