package dev.millrace.accelerator.lowering;

import static dev.millrace.accelerator.lowering.KernelTable.onHost;

import dev.millrace.bridge.Bridge;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.ops.Dimensions;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.spi.DeviceOp;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The ops at the end of a classifier: cross-entropy, the best class, and one-hot labels. */
final class Classes {
  private static final Source SOURCE = Source.of("lanes.h", "indices.h", "classes.c");
  private static final Set<DType> INDEX_TYPES = Set.of(DType.INT32, DType.INT64);

  private Classes() {}

  static void register(KernelTable table) {
    table.addPlain(
        "SoftmaxCrossEntropyWithLogits",
        call -> crossEntropy(call, asMatrix(call, 0), asMatrix(call, 1), 0));
    table.addPlain("SparseSoftmaxCrossEntropyWithLogits", Classes::sparseCrossEntropy);
    table.addForAnyType("ArgMax", (op, _) -> argExtreme(op, 1));
    table.addForAnyType("ArgMin", (op, _) -> argExtreme(op, -1));
    table.add(
        "OneHot",
        (op, attrs) ->
            INDEX_TYPES.contains(op.inputTypes().getFirst())
                ? call -> oneHot(call, attrs.getLong("axis"))
                : null);
  }

  private static DeviceTensor asMatrix(DeviceCall call, int input) {
    DeviceTensor given = call.input(input);
    Shape shape = call.outputShape(1);
    return given.size() == shape.elementCount() || shape.elementCount() == 0
        ? given
        : View.broadcast(given, shape).pack(call);
  }

  private static void sparseCrossEntropy(DeviceCall call) {
    int classes = call.inputShape(0).dim(1);
    call.check(1, labels -> Indices.below(classes, Bridge.host(labels)));
    crossEntropy(call, call.input(0), call.input(1), call.input(1).dtype().byteSize());
  }

  private static void crossEntropy(
      DeviceCall call, DeviceTensor logits, DeviceTensor labels, int labelBytes) {
    int rows = call.outputShape(1).dim(0);
    int length = call.outputShape(1).dim(1);
    var launch = Launch.of(call, SOURCE, "cross_entropy");
    int lanes = Reductions.lanes(length, launch.groupSize());
    launch
        .with(rows, length, lanes, logits, labels, labelBytes, call.output(0), call.output(1))
        .runItems((long) rows * lanes);
  }

  private static @Nullable DeviceKernel argExtreme(DeviceOp op, float sign) {
    if (op.inputTypes().getFirst() != DType.FLOAT32
        || !INDEX_TYPES.contains(op.outputTypes().getFirst())) {
      return null;
    }
    return call -> {
      DeviceTensor positions = call.output(0);
      if (positions.size() == 0) {
        return;
      }
      Shape shape = call.inputShape(0);
      int axis = Dimensions.axis(onHost(call, 1).asLong(), shape.rank());
      int inner = Dimensions.product(shape, axis + 1, shape.rank());
      var launch = Launch.of(call, SOURCE, "arg_extreme");
      int lanes = Columns.lanes(launch, shape.dim(axis), inner);
      launch
          .with(positions.size(), shape.dim(axis), inner, lanes, sign, call.input(0))
          .with(positions.dtype().byteSize() / Integer.BYTES, positions)
          .runItems((long) positions.size() * lanes);
    };
  }

  private static void oneHot(DeviceCall call, long givenAxis) {
    DeviceTensor indices = call.input(0);
    DeviceTensor output = call.output(0);
    Shape shape = output.shape();
    int axis = Dimensions.axis(givenAxis, shape.rank());
    Launch.of(call, SOURCE, "one_hot")
        .with(output.size(), Divisor.of(shape.dim(axis)))
        .with(Divisor.of(Dimensions.product(shape, axis + 1, shape.rank())))
        .with(indices, indices.dtype().byteSize(), call.input(2), call.input(3), output)
        .runItems(output.size());
  }
}
