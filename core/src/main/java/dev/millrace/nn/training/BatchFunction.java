package dev.millrace.nn.training;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.TracedFunction;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** A function of a batch, traced once for each set of names, dtypes and shapes. */
public final class BatchFunction {
  private final Objective objective;
  private final Function<Roles, List<Tensor>> body;
  private final Map<List<String>, TracedFunction<List<Tensor>>> byNames = new HashMap<>();

  BatchFunction(Objective objective, Function<Roles, List<Tensor>> body) {
    this.objective = objective;
    this.body = body;
  }

  /**
   * Returns the function that gives a batch's scores in inference, as a {@link Tally} adds them.
   */
  public static BatchFunction scoring(Learner learner, Objective objective) {
    return new BatchFunction(
        objective,
        batch ->
            objective
                .compare(batch, learner.function().apply(batch.inputs(), false), false)
                .scores());
  }

  public List<Tensor> call(Columns batch) {
    return byNames.computeIfAbsent(batch.names(), this::traced).call(batch.tensors());
  }

  private TracedFunction<List<Tensor>> traced(List<String> names) {
    return Tf.functionOfList(
        tensors -> body.apply(Roles.of(Columns.named(names, tensors), objective.outputs())));
  }
}
