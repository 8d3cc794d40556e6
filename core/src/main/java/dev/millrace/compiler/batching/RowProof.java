package dev.millrace.compiler.batching;

import dev.millrace.compiler.analysis.Target;
import dev.millrace.compiler.batching.Layout.Mark;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.compiler.passes.InlineCalls;
import dev.millrace.graph.Computation;
import dev.millrace.graph.FunctionLibrary;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.host.HostVariable;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The outcome of an attempt to prove that each row of a computation's results depends on the same
 * row of its arguments alone, and that running it changes nothing.
 *
 * @param whyNot the reason if the proof failed, as a sentence
 * @param assumed the variables that must keep their shapes
 */
public record RowProof(Optional<String> whyNot, List<HostVariable> assumed) {
  /**
   * One argument of the computation.
   *
   * @param shape its shape for one row, which may be partly unknown
   * @param hasRows false if it is the same in every call
   * @param value that of an argument without rows, if it is known
   */
  public record Argument(Shape shape, boolean hasRows, @Nullable HostTensor value) {}

  /**
   * Tries the proof. The computation is not changed.
   *
   * @param wanted the results that must have rows. The others need only be harmless.
   */
  public static RowProof attempt(
      Computation source,
      List<Argument> arguments,
      List<String> resultNames,
      Set<String> wanted,
      FunctionLibrary library,
      Target target) {
    var analysis = new Analysis(target, library);
    List<Fact> facts = new ArrayList<>();
    for (Argument argument : arguments) {
      Layout layout = argument.hasRows ? Rows.FIRST : Mark.SAME;
      facts.add(new Fact(layout, argument.shape, Shape.unknown(), argument.value));
    }
    Optional<String> whyNot = Optional.empty();
    try {
      Computation inlined = InlineCalls.copyOf(source, library);
      List<Fact> results = new Walk(analysis, inlined).run(facts);
      for (int i = 0; i < results.size(); i++) {
        if (wanted.contains(resultNames.get(i))) {
          check(resultNames.get(i), inlined.results().get(i), results.get(i).layout());
        }
      }
    } catch (Refusal refusal) {
      whyNot = Optional.of(refusal.reason());
    } catch (MillraceException e) {
      whyNot = Optional.of("The graph cannot run: " + e.getMessage());
    }
    return new RowProof(whyNot, analysis.assumed());
  }

  private static void check(String name, Output result, Layout layout) {
    String reason = Refusal.carriedBy(layout);
    if (reason != null) {
      throw new Refusal(reason);
    } else if (!Rows.FIRST.equals(Step.asRows(layout))) {
      throw new Refusal(
          Calls.source(result).node(),
          "gives the output '" + name + "', which does not have one row for each input row");
    }
  }

  /** Tells whether the outcome still holds. */
  public boolean isCurrent() {
    for (HostVariable variable : assumed) {
      if (!variable.hasFirstShape()) {
        return false;
      }
    }
    return true;
  }
}
