package dev.millrace.accelerator.lowering;

import static dev.millrace.accelerator.lowering.KernelTable.onHost;

import dev.millrace.ops.Dimensions;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Ops that reduce a tensor over a list of axes. */
final class Reductions {
  static final Source REDUCE = Source.of("lanes.h", "reduce.c");

  /** Neighbouring columns that a work-group reads together, which is enough to be coalesced. */
  private static final int COLUMNS = 32;

  private static final int LEAST_PER_ITEM_IN_A_PART = 32;

  /** In the order of their numbers in {@code lanes.h}. */
  enum Reducer {
    SUM,
    PRODUCT,
    MAXIMUM,
    MINIMUM
  }

  private Reductions() {}

  static void register(KernelTable table) {
    table.addPlain("Sum", call -> reduce(call, Reducer.SUM, false));
    table.addPlain("Mean", call -> reduce(call, Reducer.SUM, true));
    table.addPlain("Prod", call -> reduce(call, Reducer.PRODUCT, false));
    table.addPlain("Max", call -> reduce(call, Reducer.MAXIMUM, false));
    table.addPlain("Min", call -> reduce(call, Reducer.MINIMUM, false));
  }

  private static void reduce(DeviceCall call, Reducer reducer, boolean averages) {
    DeviceTensor x = call.input(0);
    Shape shape = x.shape();
    int[] reduced =
        Arrays.stream(onHost(call, 1).toLongs())
            .mapToInt(axis -> Dimensions.axis(axis, shape.rank()))
            .filter(axis -> shape.size(axis) != 1)
            .sorted()
            .toArray();
    DeviceTensor y = call.output(0);
    int length = x.size() / y.size();
    int inner = 1;
    if (length > 1) {
      int end = reduced[reduced.length - 1] + 1;
      if (Dimensions.product(shape, reduced[0], end) == length) {
        inner = Dimensions.product(shape, end, shape.rank());
      } else {
        // Kept axes lie between the reduced ones, which therefore move to the end first.
        IntStream kept =
            IntStream.range(0, shape.rank()).filter(axis -> Arrays.binarySearch(reduced, axis) < 0);
        x = View.of(x).permute(IntStream.concat(kept, Arrays.stream(reduced)).toArray()).pack(call);
      }
    }
    along(call, reducer, x, inner, averages ? length : 1, y);
  }

  /** Reduces the middle axis of {@code [outer, length, inner]}, and divides the results. */
  @SuppressWarnings("EnumOrdinal") // The order is that of the kernel's numbers.
  static void along(
      DeviceCall call, Reducer reducer, DeviceTensor x, int inner, float divisor, DeviceTensor y) {
    var launch = Launch.of(call, REDUCE, "reduce");
    int length = x.size() / y.size();
    int lanes = lanes(length, launch.groupSize() / Math.min(inner, COLUMNS));
    long items = (long) y.size() * lanes;
    // A long axis is cut into parts, until there are enough items to keep the device busy.
    long enough = (long) KernelStream.of(call).busyGroups() * launch.groupSize();
    int parts = (int) Math.min(length / (lanes * LEAST_PER_ITEM_IN_A_PART), enough / items);
    boolean isLast = parts <= 1;
    DeviceTensor target = isLast ? y : call.allocate(DType.FLOAT32, Shape.of(parts, y.size()));
    launch
        .with(target.size(), length, inner, isLast ? 1 : parts, lanes)
        .with(reducer.ordinal(), isLast ? divisor : 1f, x, target)
        .runItems((long) target.size() * lanes);
    if (!isLast) {
      along(call, reducer, target, inner, divisor, y);
    }
  }

  /** Returns how many items should share {@code length} values: a power of two, within a limit. */
  static int lanes(int length, int limit) {
    return Integer.highestOneBit(Math.max(1, Math.min((length - 1) / 4, limit)));
  }
}
