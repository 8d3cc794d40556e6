package dev.millrace.accelerator.lowering;

import dev.millrace.ops.Window;
import java.util.List;

/** The {@code Window} struct of {@code window.h}. */
final class Windows {
  static final Source SOURCE = Source.of("window.h", "window.c");

  private Windows() {}

  /** Encodes the depth, the height and the width, for images with these numbers of channels. */
  static int[] encode(List<Window> axes, int inChannels, int outChannels, boolean channelsFirst) {
    return encode(axes, List.of(1, 1, 1), inChannels, outChannels, channelsFirst);
  }

  /**
   * Takes what {@link #encode} does, and encodes the window that reads the output's gradient for
   * each position of the input. It moves by one, over elements that are spread by the stride.
   */
  static int[] encodeBackward(
      List<Window> axes, int inChannels, int outChannels, boolean channelsFirst) {
    List<Window> backward =
        axes.stream()
            .map(w -> new Window(w.output(), w.size(), 1, -w.dilation(), -w.before(), w.input()))
            .toList();
    List<Integer> spreads = axes.stream().map(Window::stride).toList();
    return encode(backward, spreads, outChannels, inChannels, channelsFirst);
  }

  private static int[] encode(
      List<Window> axes, List<Integer> spreads, int reads, int writes, boolean channelsFirst) {
    int[] words = {};
    int inputs = 1;
    int outputs = 1;
    for (int i = 0; i < axes.size(); i++) {
      Window axis = axes.get(i);
      words =
          Structs.of(
              words,
              new int[] {axis.input()},
              Divisor.of(axis.output()),
              Divisor.of(axis.size()),
              new int[] {axis.stride(), axis.dilation(), axis.before()},
              Divisor.of(spreads.get(i)));
      inputs *= axis.input();
      outputs *= axis.output();
    }
    return Structs.of(
        words,
        layout(inputs, reads, channelsFirst),
        layout(outputs, writes, channelsFirst),
        Divisor.of(outputs),
        Divisor.of(writes));
  }

  private static int[] layout(int positions, int channels, boolean channelsFirst) {
    return new int[] {
      positions * channels, channelsFirst ? 1 : channels, channelsFirst ? positions : 1
    };
  }
}
