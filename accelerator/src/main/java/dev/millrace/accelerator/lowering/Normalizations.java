package dev.millrace.accelerator.lowering;

import dev.millrace.ops.Dimensions;
import dev.millrace.ops.FusedSoftmax;
import dev.millrace.ops.LayerNorm;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.spi.DeviceTensor;
import java.util.Arrays;

/** Softmax and layer normalization, which each take a row through several passes in one kernel. */
final class Normalizations {
  /** The softmax, or its logarithm, of {@code mask ? logits * scale + bias : fill}. */
  private record Softmax(
      float scale, boolean biased, boolean masked, float fill, boolean logarithmic)
      implements DeviceKernel {
    @Override
    public void run(DeviceCall call) {
      DeviceTensor x = call.input(0);
      DeviceTensor bias = call.input(biased ? 1 : 0);
      DeviceTensor mask = call.input(call.inputCount() - 1);
      DeviceTensor y = call.output(0);
      int rank = x.shape().rank();
      int length = x.shape().dim(-1);
      var walk =
          new Walk(
              Arrays.copyOf(x.shape().dims(), rank - 1),
              Dimensions.strides(x.shape()),
              Dimensions.broadcastStrides(bias.shape(), rank),
              Dimensions.broadcastStrides(mask.shape(), rank));
      walk.run((rows, sizes, steps) -> {
        var launch = Launch.of(call, walk.specialize(Reductions.REDUCE), "softmax");
        int lanes = Reductions.lanes(length, launch.groupSize());
        launch
            .with(rows, length, lanes, sizes, x, steps[0], scale)
            .with(biased, bias, steps[1], masked, mask, steps[2], fill, logarithmic, y)
            .runItems((long) rows * lanes);
      });
    }
  }

  private Normalizations() {}

  static void register(KernelTable table) {
    table.addPlain("Softmax", new Softmax(1, false, false, 0, false));
    table.addPlain("LogSoftmax", new Softmax(1, false, false, 0, true));
    table.add(
        FusedSoftmax.OP,
        (_, attrs) ->
            new Softmax(
                attrs.getFloat("scale"),
                attrs.getInt("biases") > 0,
                attrs.getInt("masks") > 0,
                attrs.getFloat("fill"),
                false));
    table.add(LayerNorm.OP, (_, attrs) -> call -> layerNorm(call, attrs.getFloat("epsilon")));
  }

  private static void layerNorm(DeviceCall call, float epsilon) {
    int length = call.input(1).size();
    int rows = call.input(0).size() / length;
    var launch = Launch.of(call, Reductions.REDUCE, "layer_norm");
    int lanes = Reductions.lanes(length, launch.groupSize());
    launch
        .with(rows, length, lanes, epsilon, call.input(0), call.input(1), call.input(2))
        .with(call.output(0), call.output(1), call.output(2))
        .runItems((long) rows * lanes);
  }
}
