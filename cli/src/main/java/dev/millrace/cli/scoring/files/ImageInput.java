package dev.millrace.cli.scoring.files;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.bridge.Bridge;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Limits;
import dev.millrace.rows.RowValue;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Turns an image file into the value of a numeric input. Any number of threads may use it. */
public final class ImageInput {
  private final DType dtype;
  private final PixelScale scale;
  private final Shape declared;
  private final boolean channelsFirst;
  private final int channels;

  /** The height and the width. One that is -1 stays as each image has it. */
  private final Shape size;

  /**
   * @param input the input, with the shape of one row's value
   * @param givenSize the height and the width, if the user has named them
   */
  public ImageInput(TensorSpec input, @Nullable PixelScale givenScale, @Nullable Shape givenSize) {
    this.dtype = input.dtype();
    this.declared = input.shape();
    Shape image = asImage(input, givenSize);
    this.channelsFirst =
        !isChannels(image.size(2))
            || (image.size(2) < 0 && image.size(0) > 0 && isChannels(image.size(0)));
    long depth = image.size(channelsFirst ? 0 : 2);
    this.channels = depth < 0 ? 3 : (int) depth;
    Shape own = channelsFirst ? image.slice(1, 3) : image.slice(0, 2);
    require(
        givenSize == null || own.isCompatibleWith(givenSize),
        "Input '%s' takes images of %s, so --image-size does not fit it.",
        input.name(),
        own);
    this.size = givenSize == null ? own : givenSize;
    this.scale = scale(input, givenScale);
    require(
        channels == 3 || !scale.needsColour(),
        "--pixels %s is for three channels, but input '%s' has %d.",
        scale,
        input.name(),
        channels);
  }

  /** Tells whether an input's whole shape is an open height and width, and then the channels. */
  public static boolean isOneImage(TensorSpec input) {
    Shape shape = input.shape();
    return input.dtype() != DType.STRING
        && shape.rank() == 3
        && shape.slice(0, 2).equals(Shape.ofRank(2))
        && shape.size(2) > 0
        && isChannels(shape.size(2));
  }

  private static boolean isChannels(long count) {
    return count == 1 || count == 3 || count == 4 || count == Shape.UNKNOWN;
  }

  /** Returns three dimensions, of which the first or the last is the channels. */
  private static Shape asImage(TensorSpec input, @Nullable Shape givenSize) {
    Shape shape = input.shape();
    long count = shape.elementCount();
    Shape image =
        switch (shape.rank()) {
          case Shape.UNKNOWN -> Shape.ofRank(3);
          case 1 ->
              givenSize != null && count > 0 && count % givenSize.elementCount() == 0
                  ? givenSize.concat(Shape.of(count / givenSize.elementCount()))
                  : null;
          case 2 -> shape.concat(Shape.of(1));
          case 3 -> shape;
          default -> null;
        };
    if (image == null
        || count == 0
        || !(isChannels(image.size(2)) || (shape.rank() == 3 && isChannels(image.size(0))))) {
      throw invalid(
          "Input '%s' takes %s for each row, which is no image of 1, 3 or 4 channels.%s",
          input.name(),
          RowValue.describe(shape),
          shape.rank() == 1 ? " If they are pixels, give --image-size HEIGHTxWIDTH." : "");
    }
    return image;
  }

  private static PixelScale scale(TensorSpec input, @Nullable PixelScale given) {
    DType dtype = input.dtype();
    if (dtype.isFloating()) {
      if (given == null) {
        throw invalid(
            "Input '%s' takes pixels as %s, and a model does not say in which range. Give the one that it was trained with: --pixels %s. A model that rescales them itself takes 0..255.",
            input.name(), dtype, PixelScale.CHOICES);
      }
      return given;
    }
    require(
        dtype.isInteger() && dtype != DType.INT8 && (given == null || given == PixelScale.BYTES),
        "Input '%s' has dtype %s, which cannot hold pixels as %s.",
        input.name(),
        dtype,
        Objects.requireNonNullElse(given, PixelScale.BYTES));
    return PixelScale.BYTES;
  }

  public HostTensor read(byte[] file) {
    HostTensor stored = Photo.decode(file, channels);
    Orientation turn = Orientation.of(file);
    // Resizing first leaves few pixels to turn.
    int rows = wanted(turn.transposed() ? 1 : 0, stored.dim(0));
    int columns = wanted(turn.transposed() ? 0 : 1, stored.dim(1));
    Limits.requireHeap("The image", 2L * Float.BYTES * rows * columns * channels);
    Tensor batch = Bridge.tensor(stored.reshape(Shape.of(1).concat(stored.shape())));
    Tensor resized =
        Raw.resizeBilinear(
            batch, Tf.tensor(rows, columns), options -> options.halfPixelCenters(true));
    HostTensor image = arranged(Bridge.host(resized).floats(), rows, columns, turn);
    Shape shape =
        switch (declared.rank()) {
          case 1 -> declared;
          case 2 -> image.shape().slice(0, 2);
          default -> image.shape();
        };
    return image.reshape(shape).cast(dtype);
  }

  private int wanted(int axis, int own) {
    return size.size(axis) < 0 ? own : size.dim(axis);
  }

  /** Turns and scales pixels, and puts their channels where the model has them. */
  private HostTensor arranged(float[] pixels, int rows, int columns, Orientation turn) {
    int height = turn.transposed() ? columns : rows;
    int width = turn.transposed() ? rows : columns;
    HostTensor image =
        HostTensor.zeros(
            DType.FLOAT32,
            channelsFirst ? Shape.of(channels, height, width) : Shape.of(height, width, channels));
    float[] out = image.floats();
    boolean rounds = !dtype.isFloating();
    for (int y = 0, shown = 0; y < height; y++) {
      for (int x = 0; x < width; x++, shown++) {
        int row = turn.transposed() ? x : y;
        int column = turn.transposed() ? y : x;
        int from =
            (turn.rowsReversed() ? rows - 1 - row : row) * columns
                + (turn.columnsReversed() ? columns - 1 - column : column);
        for (int c = 0; c < channels; c++) {
          float value = scale.apply(pixels[from * channels + scale.source(c)], c);
          out[channelsFirst ? c * height * width + shown : shown * channels + c] =
              rounds ? Math.round(value) : value;
        }
      }
    }
    return image;
  }

  /** Returns words such as "RGB pixels as 0..1, stretched to 224x224". */
  @Override
  public String toString() {
    return (channels == 1 ? "grey" : channels == 3 ? "RGB" : "RGBA")
        + " pixels as "
        + scale
        + (size.isKnown() ? ", stretched to " + size.size(0) + "x" + size.size(1) : "");
  }
}
