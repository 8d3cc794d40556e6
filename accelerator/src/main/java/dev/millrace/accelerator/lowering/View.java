package dev.millrace.accelerator.lowering;

import dev.millrace.ops.Dimensions;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** A strided block of a tensor. Every op that moves data copies one view to another. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record View(DeviceTensor tensor, int[] sizes, int start, int[] strides) {
  private static final Source COPY = Source.of("copy.c");

  /** By the base 2 logarithm of an element's bytes. */
  private static final List<Source> COPIES =
      Stream.of("uchar", "ushort", "uint", "u64").map(word -> COPY.define("WORD", word)).toList();

  /** The elements that an item of {@code copy.c} moves. */
  private static final int SHARE = 4;

  /** A transposition that is narrower than this would leave most of a tile empty. */
  private static final int LEAST_TO_TILE = 8;

  /** Tells whether views can hold elements of a dtype. */
  static boolean canMove(DType dtype) {
    return dtype.byteSize() <= Long.BYTES;
  }

  /** Returns the program that moves the elements of a tensor. */
  static Source copies(DeviceTensor tensor) {
    return COPIES.get(Integer.numberOfTrailingZeros(tensor.dtype().byteSize()));
  }

  /** Sets every element of a float32 tensor. */
  public static void fill(DeviceCall call, DeviceTensor tensor, float value) {
    Launch.of(call, copies(tensor), "fill")
        .with(tensor.size(), value, tensor)
        .runItems(Math.ceilDiv(tensor.size(), SHARE));
  }

  public static View of(DeviceTensor tensor) {
    return broadcast(tensor, tensor.shape());
  }

  static View broadcast(DeviceTensor tensor, Shape shape) {
    return new View(
        tensor, shape.dims(), 0, Dimensions.broadcastStrides(tensor.shape(), shape.rank()));
  }

  /** Returns the part that takes {@code count} steps along one axis, from {@code begin} on. */
  public View narrow(int axis, int begin, int count, int step) {
    var part = new View(tensor, sizes.clone(), start + begin * strides[axis], strides.clone());
    part.sizes[axis] = count;
    part.strides[axis] *= step;
    return part;
  }

  /** Returns the same elements, with axis {@code axes[i]} as axis {@code i}. */
  public View permute(int... axes) {
    return new View(
        tensor,
        Arrays.stream(axes).map(axis -> sizes[axis]).toArray(),
        start,
        Arrays.stream(axes).map(axis -> strides[axis]).toArray());
  }

  /** Returns the elements in a new tensor. */
  public DeviceTensor pack(DeviceCall call) {
    DeviceTensor packed = call.allocate(tensor.dtype(), Shape.of(sizes));
    copyTo(call, of(packed));
    return packed;
  }

  /** Makes the elements, in their order, an output. If they are the whole tensor, nothing moves. */
  void setAsOutput(DeviceCall call, int index) {
    var walk = new Walk(sizes, strides);
    Shape shape = call.outputShape(index);
    boolean isWhole =
        shape.elementCount() == tensor.size()
            && (walk.rank() == 0 || (walk.rank() == 1 && walk.stride(0, 0) == 1));
    call.setOutput(index, (isWhole ? tensor : pack(call)).reshape(shape));
  }

  /** Copies the elements to a view of the same sizes, which must not overlap this one. */
  public void copyTo(DeviceCall call, View target) {
    var walk = new Walk(sizes, strides, target.strides);
    int[] starts = {start, target.start};
    int columns = walk.rank() - 1;
    for (int rows = 0; rows < columns; rows++) {
      if (walk.stride(0, rows) == 1
          && walk.stride(0, columns) > 1
          && walk.stride(1, columns) == 1
          && Math.min(walk.size(rows), walk.size(columns)) >= LEAST_TO_TILE) {
        transpose(call, walk, rows, starts, target.tensor);
        return;
      }
    }
    walk.run(
        starts,
        (count, loops, steps) ->
            Launch.of(call, walk.specialize(copies(tensor)), "copy")
                .with(count, loops, tensor, steps[0], target.tensor, steps[1])
                .runItems(Math.ceilDiv(count, SHARE)));
  }

  private void transpose(DeviceCall call, Walk walk, int rows, int[] starts, DeviceTensor target) {
    int columns = walk.rank() - 1;
    walk.without(rows, columns)
        .run(
            starts,
            (count, loops, steps) -> {
              var launch = Launch.of(call, copies(tensor), "transpose");
              long tile = 2L * launch.side();
              launch
                  .with(walk.size(rows), walk.size(columns), loops)
                  .with(tensor, steps[0], walk.stride(0, columns))
                  .with(target, steps[1], walk.stride(1, rows))
                  .runGroups(
                      count
                          * Math.ceilDiv(walk.size(rows), tile)
                          * Math.ceilDiv(walk.size(columns), tile));
            });
  }
}
