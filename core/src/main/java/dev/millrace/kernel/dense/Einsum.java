package dev.millrace.kernel.dense;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Dimensions;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.StridedCopy;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Einsum, as one product that reads its operands where they lie. */
final class Einsum {
  private Einsum() {}

  static void register(Kernels kernels) {
    kernels
        .add("Einsum", shapes -> shape(shapes, shapes.inputCount()), Einsum::prepare)
        .only("T", DType::isNumeric);
    Fusion.define(
        kernels, Fusion.EINSUM, "equation: string", shapes -> shape(shapes, 2), Einsum::product);
  }

  private static void shape(ShapeContext shapes, int count) {
    EinsumEquation equation = equation(shapes.attrs());
    if (equation.inputs().size() != count) {
      throw invalid(
          "The equation '%s' has %d inputs, but %d were given.",
          equation, equation.inputs().size(), count);
    }
    List<Shape> inputs = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      String term = equation.inputs().get(i);
      if (!shapes.input(i).hasRank() && term.indexOf(EinsumEquation.ELLIPSIS) >= 0) {
        return;
      }
      inputs.add(shapes.input(i).hasRank() ? shapes.input(i) : Shape.ofRank(term.length()));
    }
    EinsumEquation expanded = equation.expand(inputs);
    shapes.setOutput(0, outputShape(expanded, expanded.sizes(inputs)));
  }

  private static EinsumEquation equation(Attributes attrs) {
    return EinsumEquation.parse(attrs.getString("equation"));
  }

  private static Shape outputShape(EinsumEquation expanded, Map<Character, Long> sizes) {
    long[] dims = new long[expanded.output().length()];
    Arrays.setAll(dims, d -> Objects.requireNonNull(sizes.get(expanded.output().charAt(d))));
    return Shape.of(dims);
  }

  private static Kernel prepare(KernelSetup setup) {
    EinsumEquation equation = equation(setup.attrs());
    String output = equation.output();
    boolean inflates = output.chars().distinct().count() < output.length();
    return setup.inputCount() == 2 && !inflates
        ? product(setup, Fusion.NONE)
        : call -> general(call, equation);
  }

  private static Kernel product(KernelSetup setup, Fusion fusion) {
    EinsumEquation equation = equation(setup.attrs());
    return new ProductKernel(
        setup, (x, y) -> indexes(equation.expand(List.of(x, y)), x, y), fusion, false, false);
  }

  /**
   * For one input, which is multiplied by a scalar one if it has anything to sum, and for outputs
   * that repeat a label, which get their values on a diagonal.
   */
  private static void general(KernelCall call, EinsumEquation equation) {
    HostTensor output = call.zeroedOutput(0);
    HostTensor x = call.input(0);
    HostTensor y =
        call.inputCount() == 2 ? call.input(1) : HostTensor.of(x.dtype(), Shape.scalar(), 1);
    if (x.size() == 0 || y.size() == 0) {
      return;
    }
    List<Shape> shapes = List.of(x.shape(), y.shape());
    List<String> terms =
        call.inputCount() == 2 ? equation.inputs() : List.of(equation.inputs().getFirst(), "");
    EinsumEquation full = new EinsumEquation(terms, equation.output()).expand(shapes);
    var labels = new StringBuilder();
    full.output().chars().distinct().forEach(labels::appendCodePoint);
    var distinct = new EinsumEquation(full.inputs(), labels.toString());
    Map<Character, Long> sizes = full.sizes(shapes);
    Shape shape = outputShape(distinct, sizes);
    HostTensor values = x;
    String layout = full.inputs().getFirst();
    if (call.inputCount() == 2 || sizes.size() > labels.length()) {
      values = HostTensor.zeros(x.dtype(), shape);
      layout = distinct.output();
      ProductLayout.of(indexes(distinct, x.shape(), y.shape()), false)
          .multiply(call.workers(), x, y, values);
    }
    int[] from = new int[shape.rank()];
    int[] to = new int[shape.rank()];
    for (int d = 0; d < from.length; d++) {
      from[d] = stride(layout, values.shape(), labels.charAt(d));
      to[d] = stride(full.output(), output.shape(), labels.charAt(d));
    }
    StridedCopy.copy(shape.dims(), values.array(), 0, from, output.array(), 0, to);
  }

  static List<Index> indexes(EinsumEquation expanded, Shape x, Shape y) {
    Map<Character, Long> sizes = expanded.sizes(List.of(x, y));
    Shape result = outputShape(expanded, sizes);
    List<Index> indexes = new ArrayList<>();
    sizes.forEach((label, size) ->
        indexes.add(
            new Index(
                size.intValue(),
                stride(expanded.inputs().get(0), x, label),
                stride(expanded.inputs().get(1), y, label),
                stride(expanded.output(), result, label))));
    return indexes;
  }

  /** The strides of a repeated label add up to a walk along the diagonal. */
  private static int stride(String term, Shape shape, char label) {
    int[] strides = Dimensions.broadcastStrides(shape, shape.rank());
    int stride = 0;
    for (int d = 0; d < strides.length; d++) {
      stride += term.charAt(d) == label ? strides[d] : 0;
    }
    return stride;
  }
}
