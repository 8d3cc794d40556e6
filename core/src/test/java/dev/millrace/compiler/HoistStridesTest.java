package dev.millrace.compiler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.Output;
import dev.millrace.testing.Graphs;
import dev.millrace.testing.Ops;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A residual is thinned by a slice, which shows whether a stride has reached its convolution. */
class HoistStridesTest {
  private final Graphs graph = new Graphs();
  private long seed;

  private static Attributes window(String padding, int stride) {
    return Attributes.of("strides", new long[] {1, stride, stride, 1}).with("padding", padding);
  }

  private Output convolve(Output x, Attributes window, int size) {
    return graph.op("Conv2D", window, x, graph.constant(Ops.random(seed++, size, size, 4, 4)));
  }

  private Output image(int height, int width) {
    return graph.feed(Ops.random(seed++, 2, height, width, 4));
  }

  private Output block(Output x) {
    return graph.op("Relu", graph.op("AddV2", convolve(x, window("SAME", 1), 3), x));
  }

  private long slices(Output... fetches) {
    return graph.assertOptimizesFaithfully(2e-5, fetches).stream()
        .filter("StridedSlice"::equals)
        .count();
  }

  @ParameterizedTest
  @CsvSource({"8, 3, 1, 1, 2", "9, 3, 2, 1, 2", "10, 4, 2, 1, 3", "7, 2, 1, 2, 2", "8, 1, 3, 1, 2"})
  void windowsStayWhereSamePaddingPutThem(
      int side, int size, int stride, int dilation, int readerStride) {
    Attributes window =
        window("SAME", stride).with("dilations", new long[] {1, dilation, dilation, 1});
    Output sums = convolve(image(side, side + 1), window, size);
    Output residual = image(Math.ceilDiv(side, stride), Math.ceilDiv(side + 1, stride));
    Output y = graph.op("AddV2", sums, residual);
    assertThat(slices(convolve(y, window("VALID", readerStride), 1))).isEqualTo(1);
  }

  @Test
  void aStridePassesThroughPointwiseConvolutions() {
    Output y = convolve(block(image(8, 7)), window("SAME", 1), 1);
    assertThat(slices(convolve(y, window("SAME", 2), 1))).isEqualTo(1);
  }

  @Test
  void oneReaderMayBeTheResidualOfAnother() {
    Output y = block(image(8, 7));
    Output first = convolve(y, window("VALID", 2), 1);
    Output second = convolve(y, window("SAME", 2), 1);
    assertThat(slices(graph.op("AddV2", first, second))).isEqualTo(1);
  }

  @Test
  void aResultThatIsFetchedStaysWhole() {
    Output y = block(image(8, 7));
    assertThat(slices(convolve(y, window("VALID", 2), 1), y)).isZero();
  }

  @Test
  void readersWithDifferentStridesGetEveryPixel() {
    Output y = block(image(8, 7));
    assertThat(slices(convolve(y, window("VALID", 2), 1), convolve(y, window("VALID", 3), 1)))
        .isZero();
  }

  @Test
  void aReaderWithAWindowOrPaddingGetsEveryPixel() {
    Attributes padded =
        window("EXPLICIT", 2).with("explicit_paddings", new long[] {0, 0, 1, 0, 1, 0, 0, 0});
    assertThat(
            slices(
                convolve(block(image(8, 7)), window("VALID", 2), 2),
                convolve(block(image(8, 7)), padded, 1)))
        .isZero();
  }
}
