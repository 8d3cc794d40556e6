package dev.millrace.nn;

import static dev.millrace.host.Arguments.require;

import dev.millrace.nn.checks.Arguments;
import dev.millrace.nn.training.BestEpoch;

/**
 * When a {@link Trainer} ends a fit early: once a score has not improved for some epochs in a row.
 *
 * {@snippet :
 * trainer.withValidation(validation).withEarlyStopping(EarlyStopping.lowest("val_loss", 3));
 * }
 */
public final class EarlyStopping {
  private final BestEpoch.Rule rule;

  private EarlyStopping(String score, boolean seeksHighest, int patience, double minChange) {
    require(patience >= 0, "The patience is %d, but must not be negative.", patience);
    Arguments.notNegative("least change", minChange);
    this.rule = new BestEpoch.Rule(score, seeksHighest, patience, minChange);
  }

  /**
   * Seeks the lowest value of a score, such as a loss.
   *
   * @param score its name in {@link Progress#means}
   * @param patience how many epochs in a row without an improvement end the fit
   */
  public static EarlyStopping lowest(String score, int patience) {
    return new EarlyStopping(score, false, patience, 0);
  }

  /** Like {@link #lowest}, for a score such as an accuracy or an AUC. */
  public static EarlyStopping highest(String score, int patience) {
    return new EarlyStopping(score, true, patience, 0);
  }

  /** Counts only a change of more than this as an improvement. */
  public EarlyStopping withMinChange(double change) {
    return new EarlyStopping(rule.score(), rule.seeksHighest(), rule.patience(), change);
  }

  BestEpoch.Rule rule() {
    return rule;
  }
}
