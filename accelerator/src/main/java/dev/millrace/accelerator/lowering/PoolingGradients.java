package dev.millrace.accelerator.lowering;

import dev.millrace.graph.Attributes;
import dev.millrace.ops.SlidingWindow;
import dev.millrace.ops.Window;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import java.util.List;

/** The gradients of max and average pooling. */
final class PoolingGradients {
  static final Source SOURCE = Source.of("window.h", "lanes.h", "columns.h", "window_gradient.c");

  /** Which of a window's elements get its gradient, in the order of {@code window_gradient.c}. */
  private enum Rule {
    TO_ALL_EVENLY,
    TO_WINNER,
    TO_ALL_MAXIMA
  }

  private PoolingGradients() {}

  static void register(KernelTable table) {
    add(table, "AvgPoolGrad AvgPool3DGrad", Rule.TO_ALL_EVENLY);
    add(table, "MaxPoolGrad MaxPoolGradV2", Rule.TO_WINNER);
    add(table, "MaxPool3DGrad", Rule.TO_ALL_MAXIMA);
  }

  private static void add(KernelTable table, String ops, Rule rule) {
    table.add(ops, (_, attrs) -> call -> run(call, attrs, rule));
  }

  @SuppressWarnings("EnumOrdinal") // The order is that of the kernel's numbers.
  private static void run(DeviceCall call, Attributes attrs, Rule rule) {
    DeviceTensor dy = call.input(rule == Rule.TO_ALL_EVENLY ? 1 : 2);
    DeviceTensor dx = call.output(0);
    if (dy.size() == 0) {
      View.fill(call, dx, 0);
      return;
    }
    List<Window> axes = Pooling.axes(call, attrs, dx.shape());
    boolean channelsFirst = SlidingWindow.isChannelsFirst(attrs);
    int channels = dx.shape().dim(channelsFirst ? 1 : -1);
    // What a rule does not read is given the gradient in its place.
    DeviceTensor image = rule == Rule.TO_ALL_EVENLY ? dy : call.input(0);
    DeviceTensor maxima = rule == Rule.TO_ALL_MAXIMA ? call.input(1) : dy;
    if (rule == Rule.TO_WINNER) {
      maxima = call.allocate(DType.INT32, dy.shape());
      Launch.of(call, SOURCE, "pool_winners")
          .with(dy.size(), Windows.encode(axes, channels, channels, channelsFirst), image, maxima)
          .runItems(dy.size());
    }
    Launch.of(call, SOURCE, "pool_gradient")
        .with(dx.size(), rule.ordinal())
        .with(Windows.encodeBackward(axes, channels, channels, channelsFirst))
        .with(image, maxima, dy, dx)
        .runItems(dx.size());
  }
}
