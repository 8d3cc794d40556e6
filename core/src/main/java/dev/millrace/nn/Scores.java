package dev.millrace.nn;

import dev.millrace.Tensor;
import dev.millrace.nn.scores.Measure;
import dev.millrace.nn.scores.Totals;
import java.util.function.BinaryOperator;

/** The two kinds of built-in scores. */
final class Scores {
  private Scores() {}

  /** The mean of a function's values. */
  record Mean(BinaryOperator<Tensor> function) implements Loss {
    @Override
    public Tensor of(Tensor labels, Tensor predictions) {
      return values(labels, predictions).reduceMean();
    }

    @Override
    public Tensor values(Tensor labels, Tensor predictions) {
      return function.apply(labels, predictions);
    }
  }

  /** A score whose totals a trainer adds up over a whole pass. */
  record OfPass(Totals totals, boolean isWeighted) implements Score {
    @Override
    public Tensor of(Tensor labels, Tensor predictions) {
      return totals.score().apply(totals.counter().count(labels, predictions, null));
    }

    @Override
    public Score weighted() {
      return new OfPass(totals, true);
    }
  }

  static Measure measure(Score score) {
    return score instanceof OfPass(Totals totals, boolean isWeighted)
        ? new Measure(score::of, score::values, totals, isWeighted)
        : new Measure(score::of, score::values, null, false);
  }
}
