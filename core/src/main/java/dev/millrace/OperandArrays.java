package dev.millrace;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.Attributes;
import dev.millrace.internal.Dispatch;
import dev.millrace.internal.Literals;
import dev.millrace.types.Shape;
import java.util.List;

/** The part of {@link Operand} that rearranges and picks elements. */
public sealed interface OperandArrays permits Operand {
  /** Returns a tensor itself, or reads a variable. */
  Tensor asTensor();

  /**
   * Returns the same elements in another shape, of which one dimension may be -1 to take the rest.
   */
  default Tensor reshape(long... dims) {
    return reshape(Literals.indices(dims));
  }

  /** Like {@link #reshape(long...)}. */
  default Tensor reshape(Shape shape) {
    return reshape(shape.toArray());
  }

  /** Like {@link #reshape(long...)}, with the dimensions in an integer vector. */
  default Tensor reshape(Operand dims) {
    return Dispatch.one("Reshape", asTensor(), dims.asTensor());
  }

  /** Returns the elements with the axes in the given order, or in reverse if none is given. */
  default Tensor transpose(int... axes) {
    Tensor self = asTensor();
    return Dispatch.one(
        "Transpose", self, axes.length > 0 ? Tf.tensor(axes) : Shapes.reversedAxes(self));
  }

  /** Inserts an axis of size 1. */
  default Tensor expandDims(int axis) {
    return Dispatch.one("ExpandDims", asTensor(), Tf.tensor(axis));
  }

  /** Removes these axes, which have size 1, or all such axes if none is given. */
  default Tensor squeeze(int... axes) {
    return Dispatch.one("Squeeze", Attributes.of("squeeze_dims", axes), asTensor());
  }

  /** Repeats the elements along new axes and those of size 1, to fill a shape. */
  default Tensor broadcastTo(long... dims) {
    return broadcastTo(Literals.indices(dims));
  }

  /** Like {@link #broadcastTo(long...)}, with the dimensions in an integer vector. */
  default Tensor broadcastTo(Operand dims) {
    return Dispatch.one("BroadcastTo", asTensor(), dims.asTensor());
  }

  /** Repeats the whole tensor a number of times along each axis. */
  default Tensor tile(int... multiples) {
    return Dispatch.one("Tile", asTensor(), Tf.tensor(multiples));
  }

  /** Reverses the order of the elements along some axes. */
  default Tensor reverse(int... axes) {
    return Dispatch.one("ReverseV2", asTensor(), Tf.tensor(axes));
  }

  /** Surrounds the elements with zeros: for each axis, how many before and how many after. */
  default Tensor pad(int[][] paddings) {
    return Dispatch.one("Pad", asTensor(), Tf.tensor(paddings));
  }

  /** Takes a part in NumPy's syntax, as in {@code slice("1:, ..., ::2, None, -1")}. */
  default Tensor slice(String indices) {
    return slice(Index.parse(indices));
  }

  /** Takes a part, with an index for each of the leading axes. */
  default Tensor slice(Index... indices) {
    return Index.slice(asTensor(), indices);
  }

  /** Picks the rows at these indices, which may have any shape. */
  default Tensor gather(Operand indices) {
    return gather(indices, 0);
  }

  /** Picks the slices at these indices along an axis. */
  default Tensor gather(Operand indices, int axis) {
    return Dispatch.one("GatherV2", asTensor(), indices.asTensor(), Tf.tensor(axis));
  }

  /** Picks the elements or slices whose coordinates are along the last axis of {@code indices}. */
  default Tensor gatherNd(Operand indices) {
    return Dispatch.one("GatherNd", asTensor(), indices.asTensor());
  }

  /** Cuts an axis into {@code count} equal parts. */
  default List<Tensor> split(int count, int axis) {
    return Raw.split(Tf.tensor(axis), asTensor(), count);
  }

  /** Cuts an axis into parts of these sizes, of which one may be -1 to take the rest. */
  default List<Tensor> split(int[] sizes, int axis) {
    return Raw.splitV(asTensor(), Tf.tensor(sizes), Tf.tensor(axis), sizes.length);
  }

  /** Returns the slices along an axis, whose size must be known, without that axis. */
  default List<Tensor> unstack(int axis) {
    Tensor self = asTensor();
    long count = self.shape().size(axis);
    require(count >= 0, "Axis %d of shape %s must be known to unstack it.", axis, self.shape());
    return Raw.unpack(self, count, o -> o.axis(axis));
  }
}
