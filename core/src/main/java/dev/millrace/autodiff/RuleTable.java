package dev.millrace.autodiff;

import static dev.millrace.autodiff.ShapeTerms.unbroadcast;
import static dev.millrace.autodiff.Terms.conj;

import dev.millrace.Tensor;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gradient rules by op, with short ways to write the usual kinds. Names are separated by spaces.
 */
final class RuleTable {
  /** Stands for an input that has no gradient. */
  static final Partial NONE =
      (op, _) -> {
        throw new IllegalStateException(op.name());
      };

  /** The gradient for one input of an op, from the gradient at its first output. */
  interface Partial {
    Tensor apply(Backward op, Tensor dy);
  }

  /** The gradient for any one input of an op. */
  interface ByIndex {
    Tensor apply(Backward op, int index);
  }

  private final Map<String, GradientRule> rules = new HashMap<>();

  @Nullable GradientRule find(String op) {
    return rules.get(op);
  }

  void add(String ops, GradientRule rule) {
    for (String op : ops.split(" ", -1)) {
      if (rules.put(op, rule) != null) {
        throw new IllegalStateException(op + " has two gradient rules");
      }
    }
  }

  /** Adds ops whose outputs do not vary with their inputs, or only in steps. */
  void constant(String... ops) {
    add(String.join(" ", ops), _ -> {});
  }

  void perInput(String ops, Partial... partials) {
    add(
        ops,
        op -> {
          for (int i = 0; i < Math.min(partials.length, op.inputCount()); i++) {
            Partial partial = partials[i];
            if (!partial.equals(NONE)) {
              op.give(i, () -> partial.apply(op, op.upstream(0)));
            }
          }
        });
  }

  void eachInput(String ops, ByIndex rule) {
    add(
        ops,
        op ->
            IntStream.range(0, op.inputCount()).forEach(i -> op.give(i, () -> rule.apply(op, i))));
  }

  /** Adds an element-wise op of one input, by its derivative. */
  void derivative(String ops, Function<Backward, Tensor> derivative) {
    perInput(ops, (op, dy) -> dy.mul(conj(derivative.apply(op))));
  }

  /** Adds an element-wise op of two inputs. Each gradient is summed over what was broadcast. */
  void binary(String ops, Partial first, Partial second) {
    perInput(ops, summed(first, 0), summed(second, 1));
  }

  private static Partial summed(Partial partial, int index) {
    return partial.equals(NONE)
        ? NONE
        : (op, dy) -> unbroadcast(partial.apply(op, dy), op.input(index));
  }
}
