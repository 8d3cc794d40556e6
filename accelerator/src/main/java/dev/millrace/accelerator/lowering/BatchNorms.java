package dev.millrace.accelerator.lowering;

import dev.millrace.graph.Attributes;
import dev.millrace.ops.SlidingWindow;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.function.Consumer;

/** Batch normalization and its gradients. The kernels take data whose channels come last. */
final class BatchNorms {
  private static final Source SOURCE = Source.of("lanes.h", "columns.h", "batch_norm.c");

  /** The {@code BATCH} of {@code batch_norm.c}. */
  private static final int ELEMENTS_PER_ITEM = 8;

  private static final int MOMENTS_WORDS = 3;
  private static final int SUMS_WORDS = 2;
  private static final int COEFFICIENTS_WORDS = 4;
  private static final int RESERVE_OUTPUT = 5;

  private final boolean channelsFirst;
  private final boolean training;
  private final float epsilon;

  private BatchNorms(Attributes attrs) {
    channelsFirst = SlidingWindow.isChannelsFirst(attrs);
    training = attrs.getBoolean("is_training");
    epsilon = attrs.getFloat("epsilon");
  }

  static void register(KernelTable table) {
    table.add(
        "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
        (_, attrs) -> {
          var norm = new BatchNorms(attrs);
          float factor = attrs.getFloat("exponential_avg_factor");
          return call -> norm.forward(call, factor);
        });
    table.add(
        "FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3",
        (_, attrs) -> new BatchNorms(attrs)::backward);
  }

  private void forward(DeviceCall call, float factor) {
    DeviceTensor x = channelsLast(call, 0);
    int channels = call.input(1).size();
    DeviceTensor mean = training ? call.output(3) : call.input(3);
    DeviceTensor variance = training ? call.output(4) : call.input(4);
    if (training) {
      statistics(call, factor, x, mean, variance);
    } else {
      for (int i = 1; i < RESERVE_OUTPUT; i++) {
        call.setOutput(i, i % 2 == 1 ? mean : variance);
      }
    }
    DeviceTensor reserve =
        call.outputCount() > RESERVE_OUTPUT ? call.output(RESERVE_OUTPUT) : floats(call, 1);
    setData(
        call,
        x,
        y ->
            Launch.of(call, SOURCE, "standardize")
                .with(x.size(), Divisor.of(Math.max(1, channels)), epsilon, x)
                .with(call.input(1), call.input(2), mean, variance, y, reserve)
                .runItems(Math.max(1, Math.ceilDiv(x.size(), ELEMENTS_PER_ITEM))));
  }

  private static void statistics(
      DeviceCall call, float factor, DeviceTensor x, DeviceTensor mean, DeviceTensor variance) {
    DeviceTensor newMean = call.output(1);
    DeviceTensor newVariance = call.output(2);
    int channels = mean.size();
    if (channels == 0) {
      return;
    }
    var first = Launch.of(call, SOURCE, "part_moments");
    var columns = Columns.inParts(call, first, x.size() / channels, channels);
    DeviceTensor parts = floats(call, columns.parts(), channels, MOMENTS_WORDS);
    columns.run(first.with(x, parts));
    var second =
        Launch.of(call, SOURCE, "batch_statistics")
            .with(parts, factor)
            .with(factor == 1 ? parts : call.input(3), factor == 1 ? parts : call.input(4))
            .with(newMean, newVariance, mean, variance);
    columns.ofParts(second).run(second);
  }

  private void backward(DeviceCall call) {
    int channels = call.input(2).size();
    DeviceTensor gainGradient = call.output(1);
    DeviceTensor biasGradient = call.output(2);
    call.output(3);
    call.output(4);
    if (channels == 0) {
      call.output(0);
      return;
    }
    DeviceTensor dy = channelsLast(call, 0);
    DeviceTensor x = channelsLast(call, 1);
    var first = Launch.of(call, SOURCE, "part_sums");
    var columns = Columns.inParts(call, first, x.size() / channels, channels);
    DeviceTensor parts = floats(call, columns.parts(), channels, SUMS_WORDS);
    columns.run(first.with(dy, x, call.input(3), parts));
    DeviceTensor coefficients = floats(call, channels, COEFFICIENTS_WORDS);
    var second =
        Launch.of(call, SOURCE, "channel_gradients")
            .with(parts, (float) columns.rows(), epsilon)
            .with(call.input(2), call.input(3), call.input(4))
            .with(gainGradient, biasGradient, coefficients);
    columns.ofParts(second).run(second);
    setData(
        call,
        x,
        dx ->
            Launch.of(call, SOURCE, "input_gradient")
                .with(x.size(), Divisor.of(channels), training, dy, x, coefficients, dx)
                .runItems(Math.ceilDiv(x.size(), ELEMENTS_PER_ITEM)));
  }

  private DeviceTensor channelsLast(DeviceCall call, int input) {
    DeviceTensor data = call.input(input);
    if (!channelsFirst || data.size() == 0) {
      return data;
    }
    Shape shape = data.shape();
    Shape flat = Shape.of(shape.dim(0), shape.dim(1), data.size() / shape.dim(0) / shape.dim(1));
    return View.of(data.reshape(flat)).permute(0, 2, 1).pack(call);
  }

  /** Sets the first output to what a kernel writes in the layout of a {@link #channelsLast}. */
  private void setData(DeviceCall call, DeviceTensor like, Consumer<DeviceTensor> kernel) {
    if (!channelsFirst || like.size() == 0) {
      kernel.accept(call.output(0));
      return;
    }
    DeviceTensor result = call.allocate(DType.FLOAT32, like.shape());
    kernel.accept(result);
    View.of(result).permute(0, 2, 1).setAsOutput(call, 0);
  }

  private static DeviceTensor floats(DeviceCall call, long... dims) {
    return call.allocate(DType.FLOAT32, Shape.of(dims));
  }
}
