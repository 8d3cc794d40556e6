package dev.millrace.nn;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.model.Trackable;
import dev.millrace.nn.training.BatchFunction;
import dev.millrace.nn.training.BatchSource;
import dev.millrace.nn.training.BestEpoch;
import dev.millrace.nn.training.Columns;
import dev.millrace.nn.training.DataPosition;
import dev.millrace.nn.training.Epoch;
import dev.millrace.nn.training.EpochLogs;
import dev.millrace.nn.training.Freezing;
import dev.millrace.nn.training.Learner;
import dev.millrace.nn.training.Objective;
import dev.millrace.nn.training.OptionalChildren;
import dev.millrace.nn.training.Output;
import dev.millrace.nn.training.Tally;
import dev.millrace.nn.training.TrainingStep;
import dev.millrace.types.MillraceException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The epochs and evaluations of a {@link Trainer}. That changes the settings only in a fresh {@link
 * #copy}, before any step is traced.
 */
final class TrainingLoop {
  private static final String VALIDATION = "val_";

  /** What all trainers share that come from one call of {@code Trainer.of}. */
  private record Run(Learner learner, Variable epochs, DataPosition position, BestEpoch best) {}

  private final Run run;
  Objective objective;
  Optimizer optimizer;
  Freezing frozen = Freezing.NONE;
  Consumer<Progress> listener = new ProgressPrinter();
  @Nullable Iterable<Columns> validation;
  BestEpoch.@Nullable Rule stopping;
  @Nullable Path logs;

  private @Nullable TrainingStep trainStep;
  private @Nullable BatchFunction testStep;

  private TrainingLoop(Run run, Objective objective, Optimizer optimizer) {
    this.run = run;
    this.objective = objective;
    this.optimizer = optimizer;
  }

  static TrainingLoop of(Layer layer, Loss loss, Optimizer optimizer) {
    Map<String, Loss> losses = Map.of(Output.OF_LAYER, loss);
    var learner =
        new Learner(
            layer,
            (inputs, training) ->
                Map.of(
                    Output.OF_LAYER,
                    layer.call(Objects.requireNonNull(inputs.get(Output.OF_LAYER)), training)),
            layer::trainableVariables,
            withVariables(losses));
    return of(learner, losses, optimizer);
  }

  static TrainingLoop of(Model model, Map<String, ? extends Loss> losses, Optimizer optimizer) {
    require(!losses.containsKey(Output.OF_LAYER), "The name of an output must not be empty.");
    var learner = new Learner(model, model::call, model::trainableVariables, withVariables(losses));
    return of(learner, losses, optimizer);
  }

  private static TrainingLoop of(
      Learner learner, Map<String, ? extends Loss> losses, Optimizer optimizer) {
    // The order of a sum decides its last bits, and that of Map.of differs between processes.
    List<Output> outputs = new ArrayList<>();
    new TreeMap<>(losses)
        .forEach((name, loss) -> outputs.add(new Output(name, Scores.measure(loss))));
    Variable epochs = Tf.variable("epochs", Tf.tensor(0), false);
    var run = new Run(learner, epochs, new DataPosition(), new BestEpoch());
    return new TrainingLoop(run, new Objective(List.copyOf(outputs), List.of()), optimizer);
  }

  private static Map<String, Trackable> withVariables(Map<String, ? extends Loss> losses) {
    Map<String, Trackable> holders = new TreeMap<>();
    losses.forEach((name, loss) -> {
      if (loss instanceof Trackable holder) {
        holders.put(name, holder);
      }
    });
    return holders;
  }

  TrainingLoop copy() {
    var copy = new TrainingLoop(run, objective, optimizer);
    copy.frozen = frozen;
    copy.listener = listener;
    copy.validation = validation;
    copy.stopping = stopping;
    copy.logs = logs;
    return copy;
  }

  List<Progress> fit(Iterable<Columns> batches, int count) {
    require(count >= 0, "The number of epochs is %d, but must not be negative.", count);
    checkNames();
    BestEpoch.Rule rule = stopping;
    List<Progress> history = new ArrayList<>();
    try (var log = new EpochLogs(logs)) {
      while (history.size() < count
          && (rule == null || !run.best.isOutOfPatience(rule, epochs()))) {
        history.add(fitEpoch(batches, log));
      }
    }
    if (rule != null) {
      run.best.finish(rule, epochs(), changing());
    }
    return List.copyOf(history);
  }

  private void checkNames() {
    List<String> names = new ArrayList<>(objective.names());
    for (String name : validation == null ? List.<String>of() : objective.names()) {
      require(!names.contains(VALIDATION + name), "Two scores are named '%s'.", VALIDATION + name);
      names.add(VALIDATION + name);
    }
    if (stopping != null) {
      require(
          names.contains(stopping.score()),
          "Early stopping watches '%s', but the scores are %s.%s",
          stopping.score(),
          names,
          validation == null ? " For those of validation data, call withValidation." : "");
    }
  }

  private List<Variable> changing() {
    Freezing.Resolved now = frozen.resolve();
    return run.learner.variables().stream().filter(each -> !now.isFrozen(each)).toList();
  }

  private Progress fitEpoch(Iterable<Columns> batches, EpochLogs log) {
    int number = epochs() + 1;
    long start = System.nanoTime();
    Tally tally = objective.tally();
    var source = BatchSource.of(batches, each -> each instanceof Batch b ? b.columns() : each);
    var epoch = new Epoch(run.position, source, tally);
    epoch.run(batch -> {
      if (batch.size() > 0) {
        step(epoch, tally, batch);
        listener.accept(progress(number, start, tally, tally.means(), false));
      }
    });
    requireExamples(tally);
    Map<String, Double> validated = validate();
    Map<String, Double> means = new LinkedHashMap<>(tally.means());
    validated.forEach((name, value) -> means.put(VALIDATION + name, value));
    if (logs != null) {
      log.add(number, tally.means(), validated, optimizer.learningRate().toDouble());
    }

    epoch.finish();
    run.epochs.assignAdd(1);
    if (stopping != null) {
      double value = Objects.requireNonNull(means.get(stopping.score()));
      run.best.judge(stopping, number, value, changing());
    }
    Progress done = progress(number, start, tally, Collections.unmodifiableMap(means), true);
    listener.accept(done);
    return done;
  }

  private Map<String, Double> validate() {
    try {
      return validation == null ? Map.of() : evaluate(validation);
    } catch (MillraceException e) {
      throw e.at("Validation data");
    }
  }

  private void step(Epoch epoch, Tally tally, Columns batch) {
    if (trainStep == null) {
      var update =
          new TrainingStep.Update(optimizer::clipped, optimizer::learningRate, optimizer::update);
      trainStep = new TrainingStep(run.learner, objective, update, frozen);
    }
    TrainingStep.Outcome outcome = trainStep.take(batch);
    if (!outcome.fault().isEmpty()) {
      epoch.abandon();
      throw invalid(
          "Training stopped at step %d, on batch %d of epoch %d: %s. The model and the optimizer are"
              + " as they were before that step. Look for NaN or huge values in the batch, lower the"
              + " learning rate, or clip the gradients.",
          optimizer.steps().toLong() + 1, epoch.batchesRead(), epochs() + 1, outcome.fault());
    }
    tally.add(outcome.scores(), batch.size());
    epoch.stepDone();
  }

  private Progress progress(
      int epoch, long start, Tally tally, Map<String, Double> means, boolean done) {
    return new Progress(
        epoch,
        optimizer.steps().toLong(),
        tally.examples(),
        Duration.ofNanos(System.nanoTime() - start),
        means,
        tally.latest(),
        done);
  }

  Map<String, Double> evaluate(Iterable<Columns> batches) {
    BatchFunction scoring =
        testStep != null ? testStep : BatchFunction.scoring(run.learner, objective);
    testStep = scoring;
    Tally tally = objective.tally();
    batches.forEach(batch -> {
      if (batch.size() > 0) {
        tally.add(scoring.call(batch), batch.size());
      }
    });
    requireExamples(tally);
    return tally.means();
  }

  int epochs() {
    return run.epochs.value().toInt();
  }

  private static void requireExamples(Tally tally) {
    require(
        tally.examples() > 0,
        "The batches hold no example. Each pass over them must start from the beginning.");
  }

  Map<String, ?> children() {
    Map<String, Object> parts = new HashMap<>();
    parts.put("model", run.learner.model());
    parts.put("optimizer", optimizer);
    parts.put("epochs", run.epochs);
    parts.put("position", run.position.saved());
    parts.put("early_stopping", run.best);
    run.learner
        .losses()
        .forEach((output, loss) ->
            parts.put(
                output.equals(Output.OF_LAYER) ? "loss" : output + "_loss",
                new OptionalChildren(loss.children())));
    return parts;
  }
}
