package dev.millrace.autodiff;

import static dev.millrace.autodiff.Terms.zerosLike;
import static dev.millrace.host.Arguments.invalid;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.Variable;
import dev.millrace.types.MillraceException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** The gradients of one target for some sources. A source that does not affect it has none. */
public final class Gradients {
  private final List<Operand> sources;
  private final Map<Operand, Gradient> found;

  Gradients(List<? extends Operand> sources, Map<Operand, Gradient> found) {
    this.sources = List.copyOf(sources);
    this.found = Collections.unmodifiableMap(found);
  }

  /** Returns these gradients, in the map's order, for an optimizer to apply. */
  public static Gradients of(Map<? extends Operand, ? extends Gradient> gradients) {
    return new Gradients(List.copyOf(gradients.keySet()), new LinkedHashMap<>(gradients));
  }

  /** Returns the sources that were asked for, whether or not they have a gradient. */
  public List<Operand> sources() {
    return sources;
  }

  /** Returns the sources that have a gradient, in order, each with it. */
  public Map<Operand, Gradient> asMap() {
    return found;
  }

  /** Returns a source's gradient, if it has one. */
  public Optional<Gradient> find(Operand source) {
    return Optional.ofNullable(found.get(source));
  }

  /**
   * Returns a source's gradient as a tensor.
   *
   * @throws MillraceException with INVALID_ARGUMENT if it has none
   */
  public Tensor get(Operand source) {
    Gradient gradient = found.get(source);
    if (gradient == null) {
      throw invalid(
          "There is no gradient for %s. Was it asked for, and was the target computed from it by differentiable ops inside record()?",
          source instanceof Variable variable
              ? "variable '" + variable.name() + "'"
              : "this " + source.dtype() + source.shape());
    }
    return gradient.dense();
  }

  /** Returns a source's gradient as a tensor, or zeros if it has none. */
  public Tensor getOrZeros(Operand source) {
    return find(source).map(Gradient::dense).orElseGet(() -> zerosLike(source.asTensor()));
  }

  /** Returns these gradients with each one changed, as clipping does. */
  public Gradients map(UnaryOperator<Gradient> change) {
    Map<Operand, Gradient> changed = new LinkedHashMap<>(found);
    changed.replaceAll((_, gradient) -> change.apply(gradient));
    return new Gradients(sources, changed);
  }
}
