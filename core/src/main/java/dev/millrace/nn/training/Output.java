package dev.millrace.nn.training;

import dev.millrace.nn.scores.Measure;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An output of a model that has a loss.
 *
 * @param name {@link #OF_LAYER} for a layer's
 * @param factor the weight of the loss in the sum of all
 * @param sampleWeights the name of the batch's tensor that holds them
 * @param classWeights by class, or empty
 */
public record Output(
    String name,
    Measure loss,
    double factor,
    @Nullable String sampleWeights,
    List<Double> classWeights) {
  /** The name of a layer's input and of its output. */
  public static final String OF_LAYER = "";

  public Output(String name, Measure loss) {
    this(name, loss, 1, null, List.of());
  }

  public Output withFactor(double replacement) {
    return new Output(name, loss, replacement, sampleWeights, classWeights);
  }

  public Output withSampleWeights(String replacement) {
    return new Output(name, loss, factor, replacement, classWeights);
  }

  public Output withClassWeights(List<Double> replacement) {
    return new Output(name, loss, factor, sampleWeights, replacement);
  }
}
