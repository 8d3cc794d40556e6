package dev.millrace.kernel.list;

import dev.millrace.graph.ShapeContext;
import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelFactory;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.kernel.array.index.ShapeRules;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;

/** Ops that make a new tensor list. */
final class ListCreation {
  private ListCreation() {}

  static void register(Kernels kernels) {
    add(
        kernels,
        "EmptyTensorList",
        0,
        (shapes, _) -> shapes.input(1, 0),
        (empty, call) ->
            HostTensor.scalar(
                TensorList.empty(empty.dtype(), empty.elementShape(), call.input(1).asInt())));
    add(
        kernels,
        "TensorListReserve",
        0,
        (shapes, _) -> Indices.size(shapes, 1, "The number of elements"),
        (empty, call) -> HostTensor.scalar(empty.resized(call.input(1).asInt())));
    add(
        kernels,
        "TensorListFromTensor",
        1,
        (shapes, element) -> element.merge(Elements.row(shapes.input(0))),
        ListCreation::fromTensor);
    add(
        kernels,
        "TensorListSplit",
        1,
        ListCreation::splitRule,
        (empty, call) -> pushAll(empty, Elements.split(call.input(0), call.input(2))));
    add(kernels, "TensorListScatter", 2, ListCreation::scatterRule, ListCreation::scatter);
    add(kernels, "TensorListScatterV2", 2, ListCreation::scatterRule, ListCreation::scatter);
  }

  /**
   * Adds an op that takes the shape of its elements as input {@code shapeInput}. The kernel is
   * given an empty list of such elements.
   */
  private static void add(
      Kernels kernels,
      String op,
      int shapeInput,
      BiConsumer<ShapeContext, Shape> check,
      BiFunction<TensorList, KernelCall, HostTensor> fill) {
    ShapeRule rule =
        shapes -> {
          Shape element = Elements.shape(shapes, shapeInput);
          check.accept(shapes, element);
          shapes.setOutput(0, Shape.scalar());
          shapes.setContentShape(0, element);
        };
    KernelFactory factory =
        setup -> {
          DType dtype = setup.attrs().getType("element_dtype");
          return call -> {
            Shape element = Elements.shape(call.input(shapeInput));
            var empty = TensorList.empty(dtype, element, TensorList.UNLIMITED);
            call.setOutput(0, fill.apply(empty, call));
          };
        };
    kernels.add(op, rule, factory).borrowsInputs();
  }

  private static void splitRule(ShapeContext shapes, Shape element) {
    Elements.row(element).merge(Elements.row(shapes.input(0)));
    shapes.input(2, 1);
  }

  private static void scatterRule(ShapeContext shapes, Shape element) {
    Elements.checkScatter(shapes, 0, 1);
    element.merge(Elements.row(shapes.input(0)));
    ShapeRules.scalarsFrom(shapes, 3);
  }

  private static HostTensor fromTensor(TensorList empty, KernelCall call) {
    HostTensor whole = call.input(0);
    Shape shape = Elements.row(whole.shape());
    var list = new PooledList(empty.resized(whole.dim(0)));
    for (int i = 0; i < whole.dim(0); i++) {
      HostTensor row = call.scratch(whole.dtype(), shape);
      System.arraycopy(whole.array(), i * row.size(), row.array(), 0, row.size());
      list.set(i, row, /* grows= */ false);
    }
    return list.tensor();
  }

  private static HostTensor pushAll(TensorList empty, List<HostTensor> elements) {
    TensorList list = empty;
    for (HostTensor element : elements) {
      list = list.pushed(element);
    }
    return HostTensor.scalar(list);
  }

  private static HostTensor scatter(TensorList empty, KernelCall call) {
    int size = call.inputCount() > 3 ? call.input(3).asInt() : -1;
    return HostTensor.scalar(
        ListUpdates.scatter(
            size == -1 ? empty : empty.resized(size), call.input(0), call.input(1), size == -1));
  }
}
