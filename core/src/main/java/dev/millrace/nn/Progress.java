package dev.millrace.nn;

import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Where training stands. Scores are under their names, with {@code loss} first, and are those from
 * before each step's update.
 *
 * @param epoch the number of this pass over the data, from 1
 * @param step how many steps the optimizer has taken in all
 * @param examples how many examples this epoch has seen
 * @param elapsed how long this epoch has taken
 * @param means the scores over those examples; once the epoch is done, also those of the validation
 *     data, as {@code val_NAME}
 * @param latest the scores of the last batch
 * @param isEpochDone whether this is the extra report that follows an epoch's last step
 */
public record Progress(
    int epoch,
    long step,
    long examples,
    Duration elapsed,
    Map<String, Double> means,
    Map<String, Double> latest,
    boolean isEpochDone) {
  /** Returns one line, such as {@code epoch 2, step 600: loss 0.3012 (16768 examples, 4.2 s)}. */
  @Override
  public String toString() {
    String scores =
        means.entrySet().stream()
            .map(score -> String.format(Locale.ROOT, "%s %.4g", score.getKey(), score.getValue()))
            .collect(Collectors.joining(", "));
    return String.format(
        Locale.ROOT,
        "epoch %d%s, step %d: %s (%d examples, %.1f s)",
        epoch,
        isEpochDone ? " done" : "",
        step,
        scores,
        examples,
        elapsed.toMillis() / 1e3);
  }
}
