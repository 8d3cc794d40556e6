package dev.millrace.compiler.batching;

import dev.millrace.compiler.analysis.Inference;
import dev.millrace.compiler.analysis.Target;
import dev.millrace.compiler.batching.Extents.Extent;
import dev.millrace.compiler.batching.Layout.Form;
import dev.millrace.compiler.batching.Layout.Group;
import dev.millrace.compiler.batching.Layout.Partition;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.compiler.batching.Layout.Sizes;
import dev.millrace.compiler.batching.Layout.Unproven;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One node as its rule sees it. Each question refuses the node unless its answer is certain. */
final class Step {
  static final String USES_COUNT = "uses the number of rows as a value";
  static final String USES_POSITION = "uses the position of a row in the batch";
  static final String FIXES_COUNT = "demands a fixed number of rows";
  static final String DIFFERS_BY_ROW = "may give each row a different operand, by its position";
  static final String NO_RULE = "is not known to keep rows apart";
  static final String CROSSES_ROWS = "works across the rows of the batch";

  private final Node node;
  private final List<Layout> inputs;
  private final @Nullable Layout[] outputs;
  private final Target target;
  private final Object visit;

  Step(Node node, List<Layout> inputs, Target target, Object visit) {
    this.visit = visit;
    this.node = node;
    this.inputs = inputs;
    this.outputs = new Layout[node.outputs().size()];
    this.target = target;
  }

  Node node() {
    return node;
  }

  Attributes attrs() {
    return node.attrs();
  }

  Target target() {
    return target;
  }

  List<Layout> inputs() {
    return inputs;
  }

  int inputCount() {
    return inputs.size();
  }

  Layout input(int index) {
    return inputs.get(index);
  }

  /** Returns an input's shape for one row. */
  Shape shape(int index) {
    return node.input(index).shape();
  }

  int rank(int index) {
    require(shape(index).hasRank(), "has an input of unknown rank");
    return shape(index).rank();
  }

  Rows rows(int index) {
    Rows rows = asRows(input(index));
    if (rows == null) {
      throw unexpected(index);
    }
    return rows;
  }

  /** Returns where a layout has its rows, or null. The rows' lengths are values like any other. */
  static @Nullable Rows asRows(Layout layout) {
    return switch (layout) {
      case Rows rows -> rows;
      case Partition partition when partition.form() == Form.LENGTHS -> Rows.FIRST;
      default -> null;
    };
  }

  /** Returns the layout of the first input, if that alone holds rows. */
  Rows onlyRows() {
    sameFrom(1);
    return rows(0);
  }

  /** Returns the layout that the inputs in a range have in common. */
  Rows commonRows(int from, int to) {
    Rows rows = rows(from);
    for (int i = from + 1; i < to; i++) {
      match(rows, rows(i));
    }
    return rows;
  }

  /** Requires that equal positions in two tensors belong to the same row. */
  void match(Rows a, Rows b) {
    require(
        a.equals(b) && (a.size() >= 0 || a.group() != null),
        "combines different rows with each other");
  }

  /** Returns the layout of an input that must have the same length for each row. */
  Rows evenRows(int index) {
    require(rows(index).group() == null, "needs rows of equal length");
    return rows(index);
  }

  Group group(Output source, int part) {
    return new Group(visit, Calls.source(source), part, false);
  }

  /** Returns the layout for an output of which each row has its own number of elements. */
  Rows newValues(int output) {
    return Rows.of(group(node.output(output), 0));
  }

  boolean is(int index, Form form) {
    return input(index) instanceof Partition partition && partition.form() == form;
  }

  /** Returns the layout of the values that an input, which must have this form, divides up. */
  Rows partition(int index, Form form) {
    if (input(index) instanceof Partition partition && partition.form() == form) {
      return partition.values();
    }
    throw refuse("may take the values of one row for those of another");
  }

  /** Requires that the op leaves alone the axis of the rows. */
  void avoid(Rows rows, int axis) {
    require(rows.axis() != axis, CROSSES_ROWS);
  }

  void same(int index) {
    if (!input(index).isSame()) {
      throw unexpected(index);
    }
  }

  /** Tells whether an input has no elements in any call. */
  boolean isEmpty(int index) {
    return input(index).isSame() && shape(index).elementCount() == 0;
  }

  void sameFrom(int first) {
    for (int i = first; i < inputs.size(); i++) {
      same(i);
    }
  }

  /** Returns a bit for each element of an input that is multiplied by the number of rows. */
  long scaled(int index) {
    if (input(index) instanceof Sizes sizes) {
      return sizes.scaled();
    }
    same(index);
    return 0;
  }

  /** Returns the integers of an input for one row, as {@link ShapeContext#partialValue} does. */
  long[] partial(int index) {
    long[] values = Inference.partialValue(node.input(index));
    if (values == null) {
      throw unknown(index);
    }
    return values;
  }

  /** Returns an input that is known, and the same in every call. */
  HostTensor constant(int index) {
    same(index);
    HostTensor value = Inference.knownValue(node.input(index));
    if (value == null) {
      throw unknown(index);
    }
    return value;
  }

  /** Tells whether an input has just these integers in every call. */
  boolean isConstant(int index, long... values) {
    HostTensor value = input(index).isSame() ? Inference.knownValue(node.input(index)) : null;
    return value != null && value.dtype().isInteger() && Arrays.equals(value.toLongs(), values);
  }

  /** Tells whether an input is a size or a shape whose first element is the number of rows. */
  boolean startsWithRowCount(int index) {
    return !input(index).isSame()
        && Extents.canDescribe(input(index))
        && Extents.elements(this, index).getFirst().equals(Extent.SCALED)
        && partial(index)[0] == 1;
  }

  /** Reads an input as one axis of a tensor of this rank. */
  int axis(int index, int rank) {
    long[] axes = constant(index).toLongs();
    require(axes.length == 1, "needs exactly one axis");
    return normalized(axes[0], rank);
  }

  int normalized(long axis, int rank) {
    require(axis >= -rank && axis < rank, "has an axis that is out of range");
    return (int) (axis < 0 ? axis + rank : axis);
  }

  /** Gives all outputs one layout. */
  void set(Layout layout) {
    Arrays.fill(outputs, layout);
  }

  void set(int index, Layout layout) {
    outputs[index] = layout;
  }

  /** Adds to what inference knows of an output's shape. */
  void refine(int index, Shape shape) {
    Output output = node.output(index);
    output.setShape(output.shape().merge(shape));
  }

  /** Returns the layout of an output, once the rule has run. */
  Layout output(int index) {
    Layout layout = outputs[index];
    if (layout == null) {
      return new Unproven(Refusal.sentence(node, "has an output that is not divided into rows"));
    }
    if (layout instanceof Partition partition && partition.form() == Form.SPLITS) {
      refine(index, Shape.of(2));
    }
    if (!(layout instanceof Rows rows)) {
      return layout;
    }
    Shape shape = node.output(index).shape();
    require(shape.hasRank() && rows.axis() < shape.rank(), "has an output of unknown rank");
    refine(index, shape.with(rows.axis(), rows.size()));
    return rows.group() != null
        ? rows
        : new Rows(rows.axis(), rows.outer(), node.output(index).shape().size(rows.axis()));
  }

  void require(boolean condition, String problem) {
    if (!condition) {
      throw refuse(problem);
    }
  }

  /** Blames an earlier node if the rows were already mixed there. */
  Refusal refuse(String problem) {
    for (Layout input : inputs) {
      String reason = Refusal.carriedBy(input);
      if (reason != null) {
        return new Refusal(reason);
      }
    }
    return new Refusal(node, problem);
  }

  Refusal unexpected(int index) {
    if (input(index) instanceof Sizes) {
      return refuse(USES_COUNT);
    }
    return refuse(
        input(index).isSame()
            ? "needs its input " + index + " to have one part for each row, but it has not"
            : "lets its input " + index + ", which depends on the rows, affect other rows");
  }

  private Refusal unknown(int index) {
    return refuse("has an input, " + index + ", whose value is not known before the call");
  }
}
