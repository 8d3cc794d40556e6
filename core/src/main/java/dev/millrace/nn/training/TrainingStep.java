package dev.millrace.nn.training;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.autodiff.GradientTape;
import dev.millrace.autodiff.Gradients;
import dev.millrace.bridge.Bridge;
import dev.millrace.bridge.RecordedOp;
import dev.millrace.eager.OpScope;
import dev.millrace.nn.checks.FiniteChecks;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * The model's call, the loss, the gradients and the update, as one traced function. A step that
 * meets a number which is not finite changes nothing.
 */
public final class TrainingStep {
  private static final Set<String> READS =
      Set.of("ReadVariableOp", "ResourceGather", "ResourceGatherNd", "VariableShape");

  /**
   * What came of a step.
   *
   * @param fault why the step was not taken, or an empty string if it was
   */
  public record Outcome(List<Tensor> scores, String fault) {}

  /** An optimizer's step in parts, between which its numbers are checked. */
  public record Update(
      UnaryOperator<Gradients> clip, Supplier<Tensor> rate, BiConsumer<Gradients, Tensor> apply) {}

  private final Learner learner;
  private final Objective objective;
  private final Update update;
  private final Freezing freezing;
  private final BatchFunction function;

  /**
   * The variables that change before the loss is known, such as moving statistics and random
   * states, with their values from before the current step.
   */
  private final Map<Variable, Tensor> before = new LinkedHashMap<>();

  public TrainingStep(Learner learner, Objective objective, Update update, Freezing freezing) {
    this.learner = learner;
    this.objective = objective;
    this.update = update;
    this.freezing = freezing;
    this.function = new BatchFunction(objective, this::trace);
  }

  public Outcome take(Columns batch) {
    before.replaceAll((variable, _) -> variable.value());
    List<Tensor> results = function.call(batch);
    String fault = results.getLast().toText();
    if (!fault.isEmpty()) {
      before.forEach(Variable::assign);
    }
    return new Outcome(results.subList(0, results.size() - 1), fault);
  }

  /** Returns the scores, and then the fault. */
  private List<Tensor> trace(Roles batch) {
    if (!freezing.isEmpty()) {
      createVariables(batch);
    }
    Freezing.Resolved frozen = freezing.resolve();
    var tape = new GradientTape();
    Set<Variable> written = new LinkedHashSet<>();
    OpScope watched =
        OpScope.current().withRecorder(RecordedOp.recorder(op -> addWritten(op, written)));
    Objective.Comparison compared =
        frozen.during(() -> watched.call(() -> tape.record(() -> forward(batch))));
    Tensor value = compared.loss();
    Gradients gradients =
        update.clip.apply(tape.gradients(value, variablesToTrain(tape, value, frozen)));
    Tensor rate = update.rate.get();

    var checks = new FiniteChecks();
    checks.addLoss(value);
    for (Variable variable : written) {
      // Tracing runs nothing, so this is the value from before the step that caused it.
      before.put(variable, Tf.eagerly(variable::value));
      checks.addState(variable);
    }
    checks.addUpdate(gradients, rate);
    Tensor fault = checks.runIfPassed(() -> update.apply.accept(gradients, rate));

    List<Tensor> results = new ArrayList<>(compared.scores());
    results.add(fault);
    return results;
  }

  private Objective.Comparison forward(Roles batch) {
    boolean training = !Freezing.covers(learner.model());
    return objective.compare(batch, learner.function().apply(batch.inputs(), training), true);
  }

  /** What a frozen part holds is known only after its first call, so this traces one to discard. */
  private void createVariables(Roles batch) {
    var _ = Tf.function(() -> forward(batch).loss()).trace();
  }

  /** A loop or a branch is taken to write the variables that it uses, unless they are trainable. */
  private static void addWritten(RecordedOp op, Set<Variable> written) {
    if (READS.contains(op.op())) {
      return;
    }
    boolean runsFunctions = !op.attrs().functions().isEmpty() || op.library().find(op.op()) != null;
    for (Tensor input : op.inputs()) {
      Variable variable = Bridge.variableOf(input);
      if (variable != null && !(runsFunctions && variable.isTrainable())) {
        written.add(variable);
      }
    }
  }

  /** Refuses a variable that the loss depends on, but that would be neither trained nor saved. */
  private List<Variable> variablesToTrain(
      GradientTape tape, Tensor value, Freezing.Resolved frozen) {
    Set<Variable> trained = new LinkedHashSet<>(learner.trainableVariables());
    Set<Variable> listed = new HashSet<>(trained);
    listed.addAll(learner.variables());
    boolean anyIsFrozen = trained.removeIf(frozen::isFrozen);
    List<Variable> others =
        tape.trainableVariables().stream()
            .filter(each -> !listed.contains(each) && !frozen.isFrozen(each))
            .toList();
    Set<Operand> missed =
        others.isEmpty() ? Set.of() : tape.gradients(value, others).asMap().keySet();
    require(
        missed.isEmpty(),
        "The loss depends on the variables %s, which nothing lists, so they would be neither trained"
            + " nor saved. List them in children() of the layer that uses them, or of the loss, which"
            + " then implements Trackable. To keep them fixed, pass their layer to Trainer.withFrozen.",
        others.stream().filter(missed::contains).map(Variable::name).toList());
    require(
        !anyIsFrozen || !trained.isEmpty(),
        "All of the model is frozen, so there is nothing to train. Freeze only a part, or undo it"
            + " for one with withUnfrozen.");
    return List.copyOf(trained);
  }
}
