package dev.millrace.accelerator.lowering;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.graph.Attributes;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.kernel.array.index.NdIndices;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * Scatters, sums of segments, and the gather that is their gradient. The updates of one element are
 * applied in their order, so the results are the same in every run.
 */
final class Scatters {
  private static final Source SOURCE = Source.of("indices.h", "scatter.c");
  private static final Set<DType> INDEX_TYPES = Set.of(DType.INT16, DType.INT32, DType.INT64);

  /** In the order of their numbers in {@code scatter.c}. */
  private enum Rule {
    REPLACE,
    ADD,
    SUBTRACT
  }

  private Scatters() {}

  static void register(KernelTable table) {
    add(table, "TensorScatterUpdate", 1, (call, attrs) -> update(call, attrs, Rule.REPLACE));
    add(table, "TensorScatterAdd", 1, (call, attrs) -> update(call, attrs, Rule.ADD));
    add(table, "TensorScatterSub", 1, (call, attrs) -> update(call, attrs, Rule.SUBTRACT));
    add(table, "ScatterNd", 0, Scatters::fromZeros);
    add(table, "UnsortedSegmentSum", 1, (call, _) -> sumSegments(call));
    add(table, "GatherNd", 1, Scatters::gather);
  }

  /** Unlike {@link KernelTable#add}, this has the indices checked even if the result is empty. */
  private static void add(
      KernelTable table, String op, int indicesInput, BiConsumer<DeviceCall, Attributes> body) {
    table.addForAnyType(
        op,
        (use, attrs) -> {
          DeviceKernel kernel = call -> body.accept(call, attrs);
          boolean suits =
              KernelTable.areFloats(use.outputTypes())
                  && INDEX_TYPES.contains(use.inputTypes().get(indicesInput));
          return suits ? kernel : null;
        });
  }

  private static void update(DeviceCall call, Attributes attrs, Rule rule) {
    DeviceTensor target = call.output(0);
    if (target.size() > 0) {
      View.of(call.input(0)).copyTo(call, View.of(target));
    }
    scatterSlices(call, attrs, 1, rule, target);
  }

  private static void fromZeros(DeviceCall call, Attributes attrs) {
    DeviceTensor target = call.output(0);
    View.fill(call, target, 0);
    scatterSlices(call, attrs, 0, Rule.ADD, target);
  }

  /** The updates are the input after the indices. */
  private static void scatterSlices(
      DeviceCall call, Attributes attrs, int indicesInput, Rule rule, DeviceTensor target) {
    DeviceTensor updates = call.input(indicesInput + 1);
    if (updates.size() > 0 || call.inputShape(indicesInput).elementCount() > 0) {
      scatter(call, rule, rowsOfSlices(call, attrs, indicesInput, target.shape()), updates, target);
    }
  }

  private static void sumSegments(DeviceCall call) {
    DeviceTensor sums = call.output(0);
    int segments = sums.shape().dim(0);
    call.check(1, ids -> requireSegments(ids, segments));
    View.fill(call, sums, 0);
    DeviceTensor ids = call.input(1);
    scatter(call, Rule.ADD, rows(call, ids, ids.size(), 1, sums.shape()), call.input(0), sums);
  }

  /** A negative id is no error: it drops its row. */
  private static void requireSegments(Tensor given, int segments) {
    long[] ids = Indices.longs(Bridge.host(given));
    for (int i = 0; i < ids.length; i++) {
      if (ids[i] >= segments) {
        throw invalid("Segment id %d, at position %d, is not in [0, %d).", ids[i], i, segments);
      }
    }
  }

  private static void gather(DeviceCall call, Attributes attrs) {
    DeviceTensor rows = rowsOfSlices(call, attrs, 1, call.inputShape(0));
    DeviceTensor output = call.output(0);
    if (output.size() > 0) {
      Launch.of(call, SOURCE, "gather_rows")
          .with(output.size(), Divisor.of(output.size() / rows.size()), rows, call.input(0), output)
          .runItems(output.size());
    }
  }

  /** Checks an input of tuples of coordinates, and returns their {@link #rows}. */
  private static DeviceTensor rowsOfSlices(
      DeviceCall call, Attributes attrs, int input, Shape whole) {
    if (!NdIndices.ignoresBadIndices(attrs)) {
      call.check(input, indices -> NdIndices.rows(whole, Bridge.host(indices), false));
    }
    Shape shape = call.inputShape(input);
    int count = Math.toIntExact(shape.slice(0, shape.rank() - 1).elementCount());
    return rows(call, call.input(input), count, shape.dim(-1), whole);
  }

  /**
   * Returns the row that each of {@code count} tuples names, or -1 for one that is out of range.
   * The first {@code depth} axes of {@code whole} together count the rows.
   */
  private static DeviceTensor rows(
      DeviceCall call, DeviceTensor indices, int count, int depth, Shape whole) {
    DeviceTensor rows = call.allocate(DType.INT32, Shape.of(count));
    if (depth == 0) {
      View.fill(call, rows, 0);
    }
    for (int axis = 0; axis < depth; axis++) {
      Launch.of(call, SOURCE, "number_rows")
          .with(count, depth, axis, whole.dim(axis), indices, indices.dtype().byteSize(), rows)
          .runItems(count);
    }
    return rows;
  }

  @SuppressWarnings("EnumOrdinal") // The order is that of the kernel's numbers.
  private static void scatter(
      DeviceCall call, Rule rule, DeviceTensor rows, DeviceTensor updates, DeviceTensor target) {
    if (updates.size() == 0) {
      return;
    }
    DeviceTensor keys = sortedKeys(call, rows);
    Launch.of(call, SOURCE, "scatter_rows")
        .with(updates.size(), rows.size(), Divisor.of(updates.size() / rows.size()))
        .with(rule.ordinal(), keys, updates, target)
        .runItems(updates.size());
  }

  private static DeviceTensor sortedKeys(DeviceCall call, DeviceTensor rows) {
    int count = rows.size();
    DeviceTensor keys = call.allocate(DType.UINT64, rows.shape());
    DeviceTensor spare = call.allocate(DType.UINT64, rows.shape());
    var first = Launch.of(call, SOURCE, "sort_runs");
    first.with(count, rows, keys).runItems(count);
    for (long run = first.groupSize(); run < count; run *= 2) {
      Launch.of(call, SOURCE, "merge_runs").with(count, (int) run, keys, spare).runItems(count);
      DeviceTensor merged = spare;
      spare = keys;
      keys = merged;
    }
    return keys;
  }
}
