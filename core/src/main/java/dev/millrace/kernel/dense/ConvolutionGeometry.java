package dev.millrace.kernel.dense;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Dimensions;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.StridedCopy;
import dev.millrace.simd.ConvolutionShape;
import dev.millrace.simd.Window;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** A convolution's attributes, checked, and what follows from them for given shapes. */
final class ConvolutionGeometry {
  private final int spatial;
  private final int batchRank;
  private final boolean depthwise;
  private final boolean channelsFirst;
  private final boolean same;
  private final int[] strides;
  private final int[] dilations;

  /** Zeros before and after each spatial dimension, unless the padding is SAME. */
  private final int[] paddings;

  ConvolutionGeometry(Attributes attrs, int spatial, boolean depthwise) {
    require(
        spatial >= 1 && spatial <= 3,
        "A convolution must have 1 to 3 spatial dimensions, not %d.",
        spatial);
    this.spatial = spatial;
    this.depthwise = depthwise;
    batchRank = attrs.has("batch_dims") ? attrs.getInt("batch_dims") : 1;
    require(batchRank >= 0, "batch_dims must not be negative, but is %d.", batchRank);
    String format = attrs.has("data_format") ? attrs.getString("data_format") : "";
    channelsFirst = format.startsWith("NC") || format.equals("CHANNELS_FIRST");
    same = attrs.getString("padding").equals("SAME");
    strides = spatialValues(attrs, "strides", 1, 1);
    dilations =
        attrs.getLongs("dilations").length == 0
            ? IntStream.generate(() -> 1).limit(spatial).toArray()
            : spatialValues(attrs, "dilations", 1, 1);
    boolean explicit = attrs.getString("padding").equals("EXPLICIT");
    require(
        explicit
            || !attrs.has("explicit_paddings")
            || attrs.getLongs("explicit_paddings").length == 0,
        "explicit_paddings must be empty unless padding is EXPLICIT.");
    paddings = explicit ? spatialValues(attrs, "explicit_paddings", 2, 0) : new int[2 * spatial];
  }

  /** Reads a list with {@code each} values a dimension, which are {@code least} outside space. */
  private int[] spatialValues(Attributes attrs, String name, int each, int least) {
    long[] values = attrs.getLongs(name);
    require(
        values.length == each * (spatial + 2),
        "%s must have %d values, but has %d.",
        name,
        each * (spatial + 2),
        values.length);
    int first = each * (channelsFirst ? 2 : 1);
    int[] found = new int[each * spatial];
    for (int i = 0; i < values.length; i++) {
      if (i >= first && i < first + found.length) {
        require(
            values[i] >= least && values[i] <= Integer.MAX_VALUE,
            "%s must be at least %d and fit 32 bits, but has %d.",
            name,
            least,
            values[i]);
        found[i - first] = (int) values[i];
      } else if (values[i] != least) {
        throw invalid(
            "%s must be %d in the batch and channel dimensions, but is %s.",
            name, least, Arrays.toString(values));
      }
    }
    return found;
  }

  int imageRank() {
    return batchRank + spatial + 1;
  }

  int filterRank() {
    return spatial + 2;
  }

  boolean channelsFirst() {
    return channelsFirst;
  }

  private int channelAxis() {
    return channelsFirst ? batchRank : imageRank() - 1;
  }

  private int spatialAxis(int index) {
    return batchRank + index + (channelsFirst ? 1 : 0);
  }

  /** Checks that an input and a filter, of the right ranks, fit each other. */
  Shape output(Shape input, Shape filter) {
    long channels = input.size(channelAxis());
    long filterIn = filter.size(-2);
    long out = filter.size(-1);
    if (depthwise) {
      out =
          Dimensions.multiply(
              Dimensions.merge(channels, filterIn, "The input's channels and the filter's"), out);
    } else if (channels >= 0 && filterIn >= 0) {
      require(
          filterIn > 0 && channels > 0 && channels % filterIn == 0,
          "The input's %d channels must be a positive multiple of the filter's %d.",
          channels,
          filterIn);
      require(
          out < 0 || out % (channels / filterIn) == 0,
          "The filter's %d outputs must be a multiple of its %d groups.",
          out,
          channels / filterIn);
    }
    long[] dims = input.toArray();
    dims[channelAxis()] = out;
    for (int i = 0; i < spatial; i++) {
      dims[spatialAxis(i)] = outputSize(i, input.size(spatialAxis(i)), filter.size(i));
    }
    return Shape.of(dims);
  }

  private long outputSize(int i, long input, long size) {
    if (input < 0 || (size < 0 && !same)) {
      return Shape.UNKNOWN;
    }
    if (same) {
      return Math.ceilDiv(input, strides[i]);
    }
    long padded = input + paddings[2 * i] + paddings[2 * i + 1];
    long output = (padded - span(i, size) + strides[i]) / strides[i];
    require(
        output >= 0,
        "A filter that spans %d does not fit in a padded input of %d.",
        span(i, size),
        padded);
    return output;
  }

  private long span(int i, long size) {
    return (size - 1) * dilations[i] + 1;
  }

  /** Returns the sizes for tensors that have passed {@link #output} and are not empty. */
  ConvolutionShape shape(Shape input, Shape filter) {
    Window[] windows = {Window.ABSENT, Window.ABSENT, Window.ABSENT};
    int channels = input.dim(channelAxis());
    int batch = Dimensions.product(input, 0, batchRank);
    double paddedSize = (double) batch * channels;
    for (int i = 0; i < spatial; i++) {
      int length = input.dim(spatialAxis(i));
      int size = filter.dim(i);
      long output = outputSize(i, length, size);
      long extent = (output - 1) * strides[i] + span(i, size);
      long before = same ? Math.max(0, extent - length) / 2 : paddings[2 * i];
      paddedSize *= (double) extent;
      windows[3 - spatial + i] =
          new Window(
              length,
              size,
              output == 1 ? 1 : strides[i],
              size == 1 ? 1 : dilations[i],
              (int) before,
              (int) output);
    }
    if (paddedSize > Integer.MAX_VALUE - 8) {
      throw StatusCode.RESOURCE_EXHAUSTED.error(
          "With its padding, an input of shape %s has more than 2^31 elements.", input);
    }
    int groups = depthwise ? channels : channels / filter.dim(-2);
    return new ConvolutionShape(
        batch,
        windows[0],
        windows[1],
        windows[2],
        channels,
        filter.dim(-1) * (depthwise ? channels : 1),
        groups);
  }

  /** Returns an image with its channels last: itself, or a copy in scratch. */
  HostTensor channelsLast(KernelCall call, HostTensor image) {
    if (!channelsFirst) {
      return image;
    }
    HostTensor view = image.reshape(threeAxes(image.shape()));
    HostTensor moved = call.scratch(image.dtype(), Shape.of(view.dim(0), view.dim(2), view.dim(1)));
    StridedCopy.transpose(view, new int[] {0, 2, 1}, moved, call.workers());
    return moved;
  }

  /** Fills an image by way of {@code writer}, which writes channels last. */
  void write(KernelCall call, HostTensor image, Consumer<HostTensor> writer) {
    if (!channelsFirst) {
      writer.accept(image);
      return;
    }
    HostTensor view = image.reshape(threeAxes(image.shape()));
    HostTensor moved = call.scratch(image.dtype(), Shape.of(view.dim(0), view.dim(2), view.dim(1)));
    writer.accept(moved);
    StridedCopy.transpose(moved, new int[] {0, 2, 1}, view, call.workers());
  }

  private Shape threeAxes(Shape image) {
    return Shape.of(
        Dimensions.product(image, 0, batchRank),
        image.dim(batchRank),
        Dimensions.product(image, batchRank + 1, image.rank()));
  }
}
