package dev.millrace.xla.batching;

import dev.millrace.Tf;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.xla.batching.Flow.Integers;
import dev.millrace.xla.batching.Flow.Rows;
import dev.millrace.xla.batching.Flow.Same;
import dev.millrace.xla.batching.Flow.Size;
import dev.millrace.xla.bytecode.Literal;
import dev.millrace.xla.bytecode.Operation;
import dev.millrace.xla.bytecode.Type;
import dev.millrace.xla.lowering.Lowering;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Says how the results of one op depend on the batch. An op without a rule is refused. */
record RowRules(Operation op, List<Flow> operands) {
  private static final int MAX_INTEGERS = 64;

  /** The values of {@code comparison_direction}. */
  private static final int EQUAL = 0;

  private static final int AT_LEAST = 2;
  private static final int LESS = 5;

  Flow result() {
    require(!op.name().equals("rng"));
    if (name().equals("@shape_assertion")) {
      require(operands.get(0).isSame());
      return Same.ANY;
    }
    Flow integers = operands.stream().noneMatch(Rows.class::isInstance) ? onIntegers() : null;
    if (integers instanceof Integers(List<Size> all)) {
      require(all.size() == Flow.shape(op.results().getFirst()).elementCount());
    }
    if (integers != null) {
      return integers;
    }
    return operands.stream().allMatch(Flow::isSame) ? Same.ANY : onRows();
  }

  private String name() {
    return Lowering.nameOf(op);
  }

  private @Nullable Flow onIntegers() {
    if (op.name().equals("compare") && !operands.stream().allMatch(Flow::isSame)) {
      return compare();
    }
    if (op.results().size() != 1
        || !(op.results().getFirst().type() instanceof Type.Array type)
        || (type.dtype() != DType.INT32 && type.dtype() != DType.INT64)
        || !isSmall(type.shape())) {
      return null;
    }
    return switch (op.name()) {
      case "constant" -> constant(type.shape());
      case "convert", "reshape" -> operands.get(0) instanceof Integers all ? all : null;
      case "multiply" -> type.shape().rank() == 0 ? multiply(size(0, 0), size(1, 0)) : null;
      case "add", "subtract", "clamp" ->
          new Integers(
              IntStream.range(0, (int) type.shape().elementCount()).mapToObj(this::bound).toList());
      case "concatenate" ->
          type.shape().rank() == 1 && operands.size() <= MAX_INTEGERS
              ? new Integers(
                  IntStream.range(0, operands.size())
                      .boxed()
                      .flatMap(i -> sizes(i).stream())
                      .toList())
              : null;
      default -> null;
    };
  }

  private static boolean isSmall(Shape shape) {
    return shape.isKnown() && shape.elementCount() <= MAX_INTEGERS;
  }

  private Flow constant(Shape shape) {
    Literal literal = op.attrs().get("value", Literal.class);
    require(literal.type().shape().equals(shape) && literal.type().dtype().isInteger());
    long[] stored = Tf.eagerly(() -> literal.stored().cast(DType.INT64)).toLongArray();
    return new Integers(
        IntStream.range(0, (int) shape.elementCount())
            .mapToObj(i -> new Size(stored[i % stored.length], false))
            .toList());
  }

  private @Nullable Flow multiply(Size a, Size b) {
    // The bound keeps the product within 32 bits for one row, as a dimension must be.
    boolean fits = a.value() > 0 && b.value() > 0 && a.value() <= Integer.MAX_VALUE / b.value();
    return fits && !(a.isPerRow() && b.isPerRow())
        ? new Integers(List.of(new Size(a.value() * b.value(), a.isPerRow() || b.isPerRow())))
        : null;
  }

  /** A slice at a computed place clamps its start to {@code size - length}, and adds the length. */
  private Size bound(int index) {
    List<Size> all =
        IntStream.range(0, operands.size())
            .mapToObj(i -> size(i, shape(i).rank() == 0 ? 0 : index))
            .toList();
    Size first = all.getFirst();
    Size last = all.getLast();
    if (op.name().equals("add") && first.equals(Size.ZERO)) {
      return last;
    } else if (op.name().equals("subtract") && first.equals(last) && !first.equals(Size.UNKNOWN)) {
      return Size.ZERO;
    }
    require(all.stream().noneMatch(Size::isPerRow));
    return first.equals(Size.ZERO) && last.equals(Size.ZERO) ? Size.ZERO : Size.UNKNOWN;
  }

  /** The exporter asserts that there is a row, and that all inputs have equally many. */
  private Flow compare() {
    long direction = op.attrs().number("comparison_direction");
    Size left = size(0, 0);
    Size right = size(1, 0);
    boolean isReached = !right.isPerRow() && !right.equals(Size.UNKNOWN) && right.value() <= 1;
    require(
        shape(0).rank() == 0
            && left.equals(new Size(1, true))
            && (direction == EQUAL
                ? left.equals(right)
                : (direction == AT_LEAST || direction == LESS) && isReached));
    return Same.ANY;
  }

  private Flow onRows() {
    return switch (name()) {
      case "get_dimension_size" -> dimension();
      case "dynamic_broadcast_in_dim" -> broadcast();
      case "dynamic_iota" -> avoiding(rowsOfShape(0), op.attrs().number("iota_dimension"));
      case "dynamic_reshape" -> reshape();
      case "transpose" -> rows(0).at(indexOf(numbers("permutation"), rows(0).axis()));
      case "reverse" -> avoiding(rows(0), numbers("dimensions"));
      case "concatenate" -> avoiding(common(operands.size()), op.attrs().number("dimension"));
      case "sort" ->
          avoiding(
              common(operands.size()),
              Math.floorMod(op.attrs().number("dimension"), shape(0).rank()));
      case "@mhlo.topk", "@stablehlo.dynamic_top_k" -> avoiding(first(1), shape(0).rank() - 1L);
      case "pad" -> pad();
      case "real_dynamic_slice" -> slice();
      case "dynamic_update_slice" -> first(2); // The start is clamped, so all rows are replaced.
      case "reduce" -> reduce();
      case "reduce_window" -> window();
      case "dot_general" -> product();
      case "convolution", "dynamic_conv" -> convolution();
      case "gather", "dynamic_gather" -> gather();
      default -> elementwise();
    };
  }

  private Flow dimension() {
    Rows rows = rows(0);
    return op.attrs().number("dimension") == rows.axis()
        ? new Integers(List.of(new Size(rows.size(), true)))
        : Same.ANY;
  }

  private Rows elementwise() {
    require(Lowering.isElementwise(op));
    List<Flow> arrays = new ArrayList<>();
    for (int i = 0; i < operands.size(); i++) {
      if (shape(i).rank() != 0 || !operands.get(i).isSame()) {
        require(shape(i).rank() == Flow.shape(op.results().get(0)).rank());
        arrays.add(rows(i));
      }
    }
    require(arrays.stream().distinct().count() == 1);
    return (Rows) arrays.get(0);
  }

  private Rows broadcast() {
    Rows result = rowsOfShape(1);
    int source = indexOf(numbers("broadcast_dimensions"), result.axis());
    require(
        operands.get(0).isSame()
            ? source < 0 || shape(0).size(source) == 1
            : rows(0).equals(result.at(source)));
    return result;
  }

  /** The rows stay apart if as many elements lie before their axis as did. */
  private Rows reshape() {
    Rows result = rowsOfShape(1);
    long before = shape(0).slice(0, rows(0).axis()).elementCount();
    require(before == Flow.shape(op.results().get(0)).slice(0, result.axis()).elementCount());
    return result;
  }

  private Rows pad() {
    Rows rows = first(1);
    for (String side : List.of("edge_padding_low", "edge_padding_high", "interior_padding")) {
      require(numbers(side)[rows.axis()] == 0);
    }
    return rows;
  }

  private Rows slice() {
    Rows rows = rows(0);
    require(
        operands.get(1).isSame()
            && operands.get(3).isSame()
            && size(1, rows.axis()).value() == 0
            && size(3, rows.axis()).value() == 1
            && rowsOfShape(2).equals(rows));
    return rows;
  }

  private Rows reduce() {
    long[] axes = numbers("dimensions");
    Rows rows = avoiding(first(op.results().size()), axes);
    return rows.at(rows.axis() - below(axes, rows.axis()));
  }

  private Rows window() {
    Rows rows = first(op.results().size());
    for (String size :
        List.of("window_dimensions", "window_strides", "base_dilations", "window_dilations")) {
      require(numbers(size)[rows.axis()] == 1);
    }
    long[] padding = numbers("padding");
    require(padding[2 * rows.axis()] == 0 && padding[2 * rows.axis() + 1] == 0);
    return rows;
  }

  /** The result has the batching axes, and then the free ones of each operand. */
  private Rows product() {
    int side = operands.get(0).isSame() ? 1 : 0;
    String own = side == 0 ? "lhs" : "rhs";
    long[] contracted = numbers(own + "_contracting_dimensions");
    long[] batching = numbers(own + "_batching_dimensions");
    Rows rows = avoiding(rows(side), contracted);
    int shared = indexOf(batching, rows.axis());
    if (shared >= 0) {
      require(
          side == 0 && rows(1).equals(rows.at((int) numbers("rhs_batching_dimensions")[shared])));
      return rows.at(shared);
    }
    require(operands.get(1 - side).isSame());
    int before = side == 0 ? batching.length : shape(0).rank() - contracted.length;
    return rows.at(
        before + rows.axis() - below(contracted, rows.axis()) - below(batching, rows.axis()));
  }

  private Rows convolution() {
    Rows rows = first(1);
    require(
        op.attrs().number("input_batch_dimension") == rows.axis()
            && op.attrs().number("batch_group_count") == 1);
    return rows.at((int) op.attrs().number("output_batch_dimension"));
  }

  /** Either the indices have the rows, as in an embedding, or each slice takes all of them. */
  private Rows gather() {
    long[] offsets = numbers("offset_dims");
    long[] batching = optional("operand_batching_dims");
    if (operands.get(1).isSame()) {
      Rows rows = avoiding(avoiding(rows(0), numbers("start_index_map")), batching);
      require(operands.size() == 3 && rowsOfShape(2).equals(rows));
      long[] collapsed = numbers("collapsed_slice_dims");
      int dropped =
          below(collapsed, avoiding(rows, collapsed).axis()) + below(batching, rows.axis());
      return rows.at((int) offsets[rows.axis() - dropped]);
    }
    long vector = op.attrs().number("index_vector_dim");
    Rows rows = avoiding(rows(1), vector);
    int paired = indexOf(optional("start_indices_batching_dims"), rows.axis());
    require(
        (paired < 0 ? operands.get(0).isSame() : rows(0).equals(rows.at((int) batching[paired])))
            && operands.stream().skip(2).allMatch(Flow::isSame));
    int[] others =
        IntStream.range(0, Flow.shape(op.results().get(0)).rank())
            .filter(axis -> indexOf(offsets, axis) < 0)
            .toArray();
    return rows.at(others[rows.axis() - (vector < rows.axis() ? 1 : 0)]);
  }

  private Shape shape(int operand) {
    Shape shape = Flow.shape(op.operands().get(operand));
    require(shape.hasRank());
    return shape;
  }

  private Rows rows(int operand) {
    if (operands.get(operand) instanceof Rows rows) {
      return rows;
    }
    throw refusal();
  }

  /** Returns the rows that the first few operands have in common. */
  private Rows common(int count) {
    require(operands.subList(0, count).stream().distinct().count() == 1);
    return rows(0);
  }

  /** Like {@link #common}, where the other operands must not depend on the batch. */
  private Rows first(int count) {
    require(operands.stream().skip(count).allMatch(Flow::isSame));
    return common(count);
  }

  private List<Size> sizes(int operand) {
    if (operands.get(operand) instanceof Integers(List<Size> all)) {
      return all;
    }
    require(operands.get(operand).isSame() && isSmall(shape(operand)));
    return Collections.nCopies((int) shape(operand).elementCount(), Size.UNKNOWN);
  }

  private Size size(int operand, int index) {
    return sizes(operand).get(index);
  }

  /** Returns the rows of a tensor whose shape is this operand. */
  private Rows rowsOfShape(int operand) {
    List<Size> all = sizes(operand);
    int[] axes = IntStream.range(0, all.size()).filter(i -> all.get(i).isPerRow()).toArray();
    require(axes.length == 1);
    return new Rows(axes[0], all.get(axes[0]).value());
  }

  private Rows avoiding(Rows rows, long... axes) {
    require(Arrays.stream(axes).allMatch(axis -> axis >= 0 && axis != rows.axis()));
    return rows;
  }

  private long[] numbers(String attribute) {
    return op.attrs().numbers(attribute);
  }

  private long[] optional(String attribute) {
    return op.attrs().has(attribute, Literal.class) ? numbers(attribute) : new long[0];
  }

  private static int indexOf(long[] axes, int axis) {
    return LongStream.of(axes).boxed().toList().indexOf((long) axis);
  }

  private static int below(long[] axes, int axis) {
    return (int) LongStream.of(axes).filter(other -> other < axis).count();
  }

  private void require(boolean condition) {
    if (!condition) {
      throw refusal();
    }
  }

  private MillraceException refusal() {
    String name = name();
    return RowFlow.refusal(
        "Its " + name.substring(0, Math.min(name.length(), 100)) + " may work across the rows");
  }
}
