package dev.millrace.kernel.nn;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.StridedCopy;
import dev.millrace.kernel.math.Conversion;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * Lets a kernel that is written for channels-last data, with float32 as its narrowest
 * floating-point type, serve channels-first and 16-bit tensors too.
 *
 * @param transposed whether the op's own tensors have their channels first
 */
record ChannelsLast(KernelCall call, boolean transposed) {
  HostTensor input(int index) {
    HostTensor input = call.input(index);
    HostTensor wide = input;
    if (widened(input.dtype()) != input.dtype()) {
      wide = call.scratch(widened(input.dtype()), input.shape());
      Conversion.run(call.workers(), input, wide);
    }
    if (!transposed) {
      return wide;
    }
    HostTensor moved = call.scratch(wide.dtype(), shape(wide.shape()));
    StridedCopy.transpose(wide, rotation(wide.rank(), 1), moved, call.workers());
    return moved;
  }

  /** Has {@code fill} write the first output, unless that is empty. */
  void output(Consumer<HostTensor> fill) {
    HostTensor output = call.output(0);
    DType wide = widened(output.dtype());
    if (output.size() == 0) {
      return;
    }
    HostTensor target = wide == output.dtype() ? output : call.scratch(wide, output.shape());
    if (transposed) {
      HostTensor moved = call.scratch(wide, shape(output.shape()));
      fill.accept(moved);
      StridedCopy.transpose(moved, rotation(output.rank(), -1), target, call.workers());
    } else {
      fill.accept(target);
    }
    if (wide != output.dtype()) {
      Conversion.run(call.workers(), target, output);
    }
  }

  private static Shape shape(Shape channelsFirst) {
    int[] axes = rotation(channelsFirst.rank(), 1);
    return Shape.of(Arrays.stream(axes).mapToLong(channelsFirst::size).toArray());
  }

  /** Returns the permutation that rotates all axes but the batch. */
  private static int[] rotation(int rank, int distance) {
    int[] axes = new int[rank];
    Arrays.setAll(axes, i -> i == 0 ? 0 : 1 + Math.floorMod(i - 1 + distance, rank - 1));
    return axes;
  }

  static DType widened(DType dtype) {
    return dtype.isFloating() && dtype.byteSize() == 2 ? DType.FLOAT32 : dtype;
  }
}
