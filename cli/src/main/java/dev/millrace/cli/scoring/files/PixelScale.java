package dev.millrace.cli.scoring.files;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The ranges in which models expect their pixels. Nothing in a model's signature says which. */
public enum PixelScale {
  BYTES("0..255", 1, new float[] {0, 0, 0}, new float[] {1, 1, 1}),
  UNIT("0..1", 255, new float[] {0, 0, 0}, new float[] {1, 1, 1}),
  SIGNED("-1..1", 127.5f, new float[] {1, 1, 1}, new float[] {1, 1, 1}),

  /** Standardized by ImageNet's means and deviations. */
  TORCH("torch", 255, new float[] {0.485f, 0.456f, 0.406f}, new float[] {0.229f, 0.224f, 0.225f}),

  /** Blue, green and red, less ImageNet's means. */
  CAFFE("caffe", 1, new float[] {103.939f, 116.779f, 123.68f}, new float[] {1, 1, 1});

  public static final String CHOICES = "0..255, 0..1, -1..1, torch or caffe";

  private final String word;
  private final float divisor;

  @SuppressWarnings("ImmutableEnumChecker") // Never changed.
  private final float[] means;

  @SuppressWarnings("ImmutableEnumChecker") // Never changed.
  private final float[] deviations;

  PixelScale(String word, float divisor, float[] means, float[] deviations) {
    this.word = word;
    this.divisor = divisor;
    this.means = means;
    this.deviations = deviations;
  }

  public static @Nullable PixelScale named(String word) {
    return Arrays.stream(values())
        .filter(s -> s.word.equalsIgnoreCase(word))
        .findAny()
        .orElse(null);
  }

  boolean needsColour() {
    return this == TORCH || this == CAFFE;
  }

  /** Returns the channel of an RGB image that the model's channel takes. */
  int source(int channel) {
    return this == CAFFE ? 2 - channel : channel;
  }

  /** Scales a value from 0 to 255. Alpha is scaled as the colours are. */
  float apply(float value, int channel) {
    int colour = Math.min(channel, 2);
    return (value / divisor - means[colour]) / deviations[colour];
  }

  @Override
  public String toString() {
    return word;
  }
}
