package dev.millrace.nn.training;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.nn.scores.Measure;
import dev.millrace.nn.scores.Totals;
import dev.millrace.nn.scores.Weights;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a trainer minimises and reports: the sum of the losses, each if several, and the scores. */
public record Objective(List<Output> outputs, List<Reported> scores) {
  public static final String LOSS = "loss";

  /** A score of an output, under the name that it is reported by. */
  public record Reported(String name, String output, Measure measure) {}

  /** Returns the name of the only output, for a method that has a form which names one. */
  public String onlyOutput(String method) {
    require(
        outputs.size() == 1,
        "Several outputs have a loss, so give %s one of %s as its first argument.",
        method,
        outputNames());
    return outputs.getFirst().name();
  }

  private List<String> outputNames() {
    return outputs.stream().map(Output::name).toList();
  }

  private void requireOutput(String name) {
    List<String> names = outputNames();
    require(
        names.contains(name),
        "There is no output '%s' with a loss. %s",
        name,
        names.contains(Output.OF_LAYER)
            ? "A layer's output has no name, so leave the name out."
            : "Choose one of " + names + ".");
  }

  public Objective withEach(UnaryOperator<Output> change) {
    return new Objective(outputs.stream().map(change).toList(), scores);
  }

  public Objective with(String name, UnaryOperator<Output> change) {
    requireOutput(name);
    return withEach(output -> output.name().equals(name) ? change.apply(output) : output);
  }

  public Objective withScore(String output, String name, Measure measure) {
    requireOutput(output);
    var added = new Reported(outputs.size() == 1 ? name : output + "_" + name, output, measure);
    require(!names().contains(added.name), "There is a score named '%s' already.", added.name);
    return new Objective(outputs, Stream.concat(scores.stream(), Stream.of(added)).toList());
  }

  public List<String> names() {
    List<String> names = new ArrayList<>(List.of(LOSS));
    if (outputs.size() > 1) {
      outputs.forEach(output -> names.add(output.name() + "_" + LOSS));
    }
    scores.forEach(score -> names.add(score.name));
    return names;
  }

  /** Returns an empty tally of what {@link Comparison#scores} gives. */
  public Tally tally() {
    var tally = new Tally(names());
    for (Reported score : scores) {
      if (score.measure.totals() != null) {
        tally.keepTotals(score.name, score.measure.totals());
      }
    }
    return tally;
  }

  /** Computes a batch's losses. Class weights count only in training. */
  Comparison compare(Roles batch, Map<String, Tensor> predictions, boolean training) {
    return new Comparison(this, batch, predictions, training);
  }

  /** One batch's predictions beside its labels. */
  static final class Comparison {
    private record Target(Tensor labels, Tensor predictions, @Nullable Tensor weights) {}

    private final Objective objective;
    private final List<Target> targets = new ArrayList<>();
    private final List<Tensor> losses = new ArrayList<>();
    private final Tensor loss;

    private Comparison(
        Objective objective, Roles batch, Map<String, Tensor> predictions, boolean training) {
      this.objective = objective;
      Tensor sum = null;
      for (Output output : objective.outputs) {
        targets.add(target(output, batch, predictions, training));
        Tensor own = loss(output, targets.getLast());
        losses.add(own);
        Tensor part = output.factor() == 1 ? own : own.mul(output.factor());
        sum =
            sum == null
                ? part
                : sum.add(part.dtype() == sum.dtype() ? part : part.cast(sum.dtype()));
      }
      this.loss = Objects.requireNonNull(sum);
    }

    private static Target target(
        Output output, Roles batch, Map<String, Tensor> predictions, boolean training) {
      Tensor predicted = predictions.get(output.name());
      if (predicted == null) {
        throw invalid(
            "There is a loss for the output '%s', but the model gives %s.",
            output.name(), predictions.keySet());
      }
      Tensor labels = Objects.requireNonNull(batch.labels().get(output.name()));
      Tensor weights = batch.weights().get(output.name());
      if (training && !output.classWeights().isEmpty()) {
        Tensor ofClasses = Weights.ofClasses(output.classWeights(), labels, predicted);
        weights = weights == null ? ofClasses : Weights.product(weights, ofClasses);
      }
      return new Target(labels, predicted, weights);
    }

    private static Tensor loss(Output output, Target target) {
      if (target.weights == null) {
        return scalar(LOSS, output.loss().ofBatch().apply(target.labels, target.predictions));
      }
      Tensor values = output.loss().values().apply(target.labels, target.predictions);
      return values.mul(Weights.alignedWith(target.weights, values)).reduceMean();
    }

    Tensor loss() {
      return loss;
    }

    /** Returns the batch's scores in the order of their names, and then the totals of some. */
    List<Tensor> scores() {
      List<Tensor> values = new ArrayList<>(List.of(loss));
      if (losses.size() > 1) {
        values.addAll(losses);
      }
      List<Tensor> sums = new ArrayList<>();
      for (Reported score : objective.scores) {
        Target target = targets.get(objective.outputNames().indexOf(score.output));
        Totals totals = score.measure.totals();
        if (totals == null) {
          values.add(
              scalar(score.name, score.measure.ofBatch().apply(target.labels, target.predictions)));
        } else {
          Tensor weights = score.measure.isWeighted() ? target.weights : null;
          sums.add(totals.counter().count(target.labels, target.predictions, weights));
          values.add(totals.score().apply(sums.getLast()));
        }
      }
      values.addAll(sums);
      return values;
    }

    private static Tensor scalar(String name, Tensor value) {
      require(
          value.rank() <= 0,
          "The score '%s' must be a scalar, but has shape %s.",
          name,
          value.shape());
      return value;
    }
  }
}
