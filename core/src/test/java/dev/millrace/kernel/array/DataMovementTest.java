package dev.millrace.kernel.array;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.ToDoubleFunction;
import org.junit.jupiter.api.Test;

/** Compares each op with its definition, element by element, on tensors that threads share. */
class DataMovementTest {
  private static final Ops OPS = Ops.withThreads(3);
  private static final HostTensor X = Ops.random(1, 6, 50, 36, 40);

  private static HostTensor run(String op, Attributes attrs, HostTensor... inputs) {
    return OPS.call(op, attrs, inputs)[0];
  }

  private static HostTensor run(String op, HostTensor... inputs) {
    return run(op, Attributes.NONE, inputs);
  }

  private static HostTensor pairs(long... amounts) {
    return HostTensor.ofLongs(DType.INT32, Shape.of(amounts.length / 2, 2), amounts);
  }

  /** Returns an element of the input, or zero outside it. */
  private static float at(int... index) {
    int offset = 0;
    for (int axis = 0; axis < index.length; axis++) {
      if (index[axis] < 0 || index[axis] >= X.dim(axis)) {
        return 0;
      }
      offset = offset * X.dim(axis) + index[axis];
    }
    return X.floats()[offset];
  }

  private static void assertDefinedBy(
      HostTensor actual, Shape shape, ToDoubleFunction<int[]> definition) {
    HostTensor expected = HostTensor.zeros(DType.FLOAT32, shape);
    int[] index = new int[shape.rank()];
    for (int i = 0; i < expected.size(); i++) {
      for (int axis = index.length - 1, rest = i; axis >= 0; axis--) {
        index[axis] = rest % shape.dim(axis);
        rest /= shape.dim(axis);
      }
      expected.floats()[i] = (float) definition.applyAsDouble(index);
    }
    Ops.assertClose(actual, expected, 0);
  }

  @Test
  void transpose() {
    assertDefinedBy(
        run("Transpose", X, HostTensor.vector(0, 3, 1, 2)),
        Shape.of(6, 40, 50, 36),
        i -> at(i[0], i[2], i[3], i[1]));
  }

  @Test
  void stridedSlice() {
    // x[-2, ..., None, 30:2:-3, ::2]
    Attributes masks =
        Attributes.of(
            Map.of(
                "shrink_axis_mask",
                1,
                "ellipsis_mask",
                2,
                "new_axis_mask",
                4,
                "begin_mask",
                16,
                "end_mask",
                16));
    HostTensor slice =
        run(
            "StridedSlice",
            masks,
            X,
            HostTensor.vector(-2, 0, 0, 30, 0),
            HostTensor.vector(-1, 0, 0, 2, 0),
            HostTensor.vector(1, 1, 1, -3, 2));
    assertDefinedBy(slice, Shape.of(50, 1, 10, 20), i -> at(4, i[0], 30 - 3 * i[2], 2 * i[3]));
  }

  @Test
  void theLeastLongIsAnEndLikeAnyOther() {
    HostTensor slice =
        run(
            "StridedSlice",
            X,
            HostTensor.vector(Long.MAX_VALUE),
            HostTensor.vector(Long.MIN_VALUE),
            HostTensor.vector(-1L));
    assertDefinedBy(slice, X.shape(), i -> at(5 - i[0], i[1], i[2], i[3]));
  }

  @Test
  void pads() {
    HostTensor amounts = pairs(0, 1, 3, 0, 0, 0, 2, 2);
    Shape shape = Shape.of(7, 53, 36, 44);
    assertDefinedBy(run("Pad", X, amounts), shape, i -> at(i[0], i[1] - 3, i[2], i[3] - 2));
    assertDefinedBy(
        run("MirrorPad", Attributes.of("mode", "REFLECT"), X, amounts),
        shape,
        i ->
            at(
                5 - Math.abs(5 - i[0]),
                Math.abs(i[1] - 3),
                i[2],
                39 - Math.abs(39 - Math.abs(i[3] - 2))));
  }

  @Test
  void tileAndRoll() {
    assertDefinedBy(
        run("Tile", X, HostTensor.vector(1, 2, 1, 2)),
        Shape.of(6, 100, 36, 80),
        i -> at(i[0], i[1] % 50, i[2], i[3] % 40));
    assertDefinedBy(
        run("Roll", X, HostTensor.vector(7, -3), HostTensor.vector(1, -1)),
        X.shape(),
        i -> at(i[0], (i[1] + 43) % 50, i[2], (i[3] + 3) % 40));
  }

  @Test
  void gatherWithBatchAxes() {
    int[] picks = new SplittableRandom(2).ints(6 * 30, 0, 36).toArray();
    HostTensor indices = HostTensor.vector(picks).reshape(Shape.of(6, 30));
    assertDefinedBy(
        run("GatherV2", Attributes.of("batch_dims", 1), X, indices, HostTensor.scalar(2)),
        Shape.of(6, 50, 30, 40),
        i -> at(i[0], i[1], picks[i[0] * 30 + i[2]], i[3]));
  }

  @Test
  void concatUndoesSplit() {
    HostTensor axis = HostTensor.scalar(-1);
    HostTensor[] parts =
        OPS.call("SplitV", Attributes.of("num_split", 3), X, HostTensor.vector(1, -1, 0), axis);
    assertDefinedBy(parts[1], Shape.of(6, 50, 36, 39), i -> at(i[0], i[1], i[2], i[3] + 1));
    Ops.assertClose(run("ConcatV2", parts[0], parts[1], parts[2], axis), X, 0);
  }

  @Test
  void packUndoesUnpack() {
    Attributes axis = Attributes.of("axis", 2);
    Ops.assertClose(run("Pack", axis, OPS.call("Unpack", axis.with("num", 36), X)), X, 0);
  }

  @Test
  void spaceToBatchAndBack() {
    HostTensor block = HostTensor.vector(3, 2);
    HostTensor amounts = pairs(1, 0, 0, 2);
    HostTensor batched = run("SpaceToBatchND", X, block, amounts);
    assertDefinedBy(
        batched,
        Shape.of(36, 17, 19, 40),
        i -> at(i[0] % 6, 3 * i[1] + i[0] / 12 - 1, 2 * i[2] + i[0] / 6 % 2, i[3]));
    Ops.assertClose(run("BatchToSpaceND", batched, block, amounts), X, 0);
  }

  @Test
  void spaceToDepthAndBackWithChannelsFirst() {
    Attributes attrs = Attributes.of("block_size", 2).with("data_format", "NCHW");
    HostTensor deep = run("SpaceToDepth", attrs, X);
    assertDefinedBy(
        deep,
        Shape.of(6, 200, 18, 20),
        i -> at(i[0], i[1] % 50, 2 * i[2] + i[1] / 100, 2 * i[3] + i[1] / 50 % 2));
    Ops.assertClose(run("DepthToSpace", attrs, deep), X, 0);
  }

  @Test
  void bandsAndDiagonals() {
    assertDefinedBy(
        run("MatrixBandPart", X, HostTensor.scalar(2L), HostTensor.scalar(-1L)),
        X.shape(),
        i -> i[2] - i[3] <= 2 ? at(i) : 0);
    HostTensor k = HostTensor.vector(-2, 7);
    HostTensor zero = HostTensor.scalar(0f);
    HostTensor packed = run("MatrixDiagPartV3", X, k, zero);
    assertDefinedBy(
        run("MatrixDiagV3", packed, k, HostTensor.scalar(36), HostTensor.scalar(40), zero),
        X.shape(),
        i -> i[3] - i[2] >= -2 && i[3] - i[2] <= 7 ? at(i) : 0);
  }
}
