package dev.millrace.accelerator.cuda;

import dev.millrace.accelerator.cuda.Cudnn.Descriptor;
import dev.millrace.accelerator.lowering.Convolution.Target;
import dev.millrace.ops.ConvolutionShape;
import dev.millrace.ops.Window;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;

/**
 * A convolution, or its filter's gradient, as cuDNN takes it. The padding after each axis is the
 * same as before it. The filter has its outputs first, and then its inputs and taps in the order of
 * an image's.
 */
record CudnnProblem(ConvolutionShape shape, boolean channelsFirst, Target target) {
  /** The numbers that name the image, the filter and the output. */
  static final List<Long> IDS = List.of(1L, 2L, 3L);

  // The kinds of descriptors.
  private static final int CONVOLUTION = 1;
  private static final int FORWARD = 10;
  private static final int BACKWARD_FILTER = 11;
  private static final int GRAPH = 15;
  private static final int TENSOR = 17;

  // Their attributes.
  private static final int COMPUTE_TYPE = 100;
  private static final int MODE = 101;
  private static final int DILATIONS = 102;
  private static final int FILTER_STRIDES = 103;
  private static final int PADDING_AFTER = 104;
  private static final int PADDING_BEFORE = 105;
  private static final int SPATIAL_RANK = 106;
  private static final int GRAPH_HANDLE = 800;
  private static final int GRAPH_OPERATIONS = 801;
  private static final int ALIGNMENT = 900;
  private static final int ELEMENT_TYPE = 901;
  private static final int DIMENSIONS = 902;
  private static final int STRIDES = 903;
  private static final int ID = 906;

  private static final int FLOAT32 = 0;
  private static final int CROSS_CORRELATION = 1;

  /**
   * A kind of operation. Its attributes are numbered from {@code first}: alpha, beta, the
   * convolution, the filter, the image and the output.
   */
  private record Operation(int kind, int first) {}

  /** cuDNN has more engines for images than for volumes of depth 1. */
  private List<Window> axes() {
    return shape.depth().equals(Window.ABSENT)
        ? List.of(shape.height(), shape.width())
        : List.of(shape.depth(), shape.height(), shape.width());
  }

  private long[] each(ToLongFunction<Window> size) {
    return axes().stream().mapToLong(size).toArray();
  }

  /** Returns the graph of this one operation. */
  Descriptor describe(Cudnn cudnn, Arena arena) {
    Descriptor convolution =
        cudnn
            .descriptor(CONVOLUTION, arena)
            .choice(COMPUTE_TYPE, Cudnn.DATA_TYPE, FLOAT32)
            .choice(MODE, Cudnn.CONVOLUTION_MODE, CROSS_CORRELATION)
            .longs(SPATIAL_RANK, axes().size())
            .longs(DILATIONS, each(Window::dilation))
            .longs(FILTER_STRIDES, each(Window::stride))
            .longs(PADDING_BEFORE, each(Window::before))
            .longs(PADDING_AFTER, each(Window::before))
            .finish();
    Descriptor image = cudnn.descriptor(TENSOR, arena).longs(ID, IDS.get(0));
    Descriptor filter = cudnn.descriptor(TENSOR, arena).longs(ID, IDS.get(1));
    Descriptor output = cudnn.descriptor(TENSOR, arena).longs(ID, IDS.get(2));
    lay(image, shape.batch(), shape.inChannels(), each(Window::input));
    lay(filter, shape.outChannels(), shape.groupIn(), each(Window::size));
    lay(output, shape.batch(), shape.outChannels(), each(Window::output));
    Operation op =
        target == Target.OUTPUT ? new Operation(FORWARD, 700) : new Operation(BACKWARD_FILTER, 712);
    Descriptor operation =
        cudnn
            .descriptor(op.kind, arena)
            .real(op.first, 1)
            .real(op.first + 1, 0)
            .part(op.first + 2, convolution)
            .part(op.first + 3, filter)
            .part(op.first + 4, image)
            .part(op.first + 5, output)
            .finish();
    return cudnn
        .descriptor(GRAPH, arena)
        .handle(GRAPH_HANDLE)
        .part(GRAPH_OPERATIONS, operation)
        .finish();
  }

  /** Dimensions are listed with the channels second, and only the strides tell the layout. */
  private void lay(Descriptor tensor, long count, long channels, long[] positions) {
    long[] dimensions =
        LongStream.concat(LongStream.of(count, channels), LongStream.of(positions)).toArray();
    long[] strides = new long[dimensions.length];
    long stride = channelsFirst ? 1 : channels;
    for (int i = dimensions.length - 1; i > 1; i--) {
      strides[i] = stride;
      stride *= dimensions[i];
    }
    strides[1] = channelsFirst ? stride : 1;
    strides[0] = channelsFirst ? stride * channels : stride;
    tensor
        .choice(ELEMENT_TYPE, Cudnn.DATA_TYPE, FLOAT32)
        .longs(ALIGNMENT, 16)
        .longs(DIMENSIONS, dimensions)
        .longs(STRIDES, strides)
        .finish();
  }
}
