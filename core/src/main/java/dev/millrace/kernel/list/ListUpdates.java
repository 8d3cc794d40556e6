package dev.millrace.kernel.list;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.types.DType;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Ops that make a changed copy of a tensor list. */
final class ListUpdates {
  private ListUpdates() {}

  static void register(Kernels kernels) {
    add(
        kernels,
        "TensorListPushBack",
        ShapeRule.UNKNOWN,
        _ -> (list, call) -> list.pushed(call.input(1)));
    add(
        kernels,
        "TensorListSetItem",
        shapes -> shapes.input(1, 0),
        attrs -> {
          boolean grows = attrs.getBoolean("resize_if_index_out_of_bounds");
          return (list, call) -> set(list, call.input(1).asInt(), call.input(2), grows);
        });
    add(
        kernels,
        "TensorListResize",
        shapes -> shapes.input(1, 0),
        _ -> (list, call) -> list.resized(call.input(1).asInt()));
    add(
        kernels,
        "TensorListScatterIntoExistingList",
        shapes -> Elements.checkScatter(shapes, 1, 2),
        _ -> (list, call) -> scatter(list, call.input(1), call.input(2), true));
    kernels
        .addPlain("TensorListPushBackBatch", ListUpdates::batchRule, ListUpdates::pushBatch)
        .borrowsInputs();
    kernels.add("TensorListConcatLists", ListUpdates::joinRule, ListUpdates::join).borrowsInputs();
  }

  private static void add(
      Kernels kernels,
      String op,
      ShapeRule check,
      Function<Attributes, BiFunction<TensorList, KernelCall, TensorList>> prepare) {
    ShapeRule rule =
        shapes -> {
          check.apply(shapes);
          shapes.setOutput(0, shapes.input(0, 0));
          shapes.setContentShape(0, shapes.contentShape(0));
        };
    kernels
        .add(
            op,
            rule,
            setup -> {
              BiFunction<TensorList, KernelCall, TensorList> change = prepare.apply(setup.attrs());
              return call ->
                  call.setOutput(
                      0,
                      HostTensor.scalar(
                          change.apply(call.input(0).asVariant(TensorList.class), call)));
            })
        .borrowsInputs();
  }

  private static TensorList set(TensorList list, int index, HostTensor element, boolean grows) {
    return (grows && index >= list.size() ? list.resized(index + 1) : list).with(index, element);
  }

  /** Returns the list with the rows of a tensor at the given indices. */
  static TensorList scatter(TensorList list, HostTensor rows, HostTensor indices, boolean grows) {
    list.requireType(rows.dtype());
    List<HostTensor> elements = Elements.unstack(rows);
    TensorList result = list;
    for (int i = 0; i < elements.size(); i++) {
      result = set(result, indices.ints()[i], elements.get(i), grows);
    }
    return result;
  }

  private static void batchRule(ShapeContext shapes) {
    Elements.checkScatter(shapes, 1, 0);
    shapes.setOutput(0, shapes.input(0, 1));
    shapes.setContentShape(0, shapes.contentShape(0));
  }

  private static void pushBatch(KernelCall call) {
    List<HostTensor> rows = Elements.unstack(call.input(1));
    Object[] lists = call.output(0).objects();
    for (int i = 0; i < rows.size(); i++) {
      lists[i] = listAt(call.input(0), i).pushed(rows.get(i));
    }
  }

  private static void joinRule(ShapeContext shapes) {
    shapes.setOutput(0, shapes.input(0).merge(shapes.input(1)));
    shapes.setContentShape(0, shapes.contentShape(0).merge(shapes.contentShape(1)));
  }

  private static Kernel join(KernelSetup setup) {
    DType dtype = setup.attrs().getType("element_dtype");
    return call -> {
      HostTensor output = call.output(0);
      for (int i = 0; i < output.size(); i++) {
        TensorList first = listAt(call.input(0), i);
        first.requireType(dtype);
        output.objects()[i] = first.followedBy(listAt(call.input(1), i));
      }
    };
  }

  private static TensorList listAt(HostTensor lists, int index) {
    if (lists.objects()[index] instanceof TensorList list) {
      return list;
    }
    throw invalid("Element %d of %s is not a list.", index, lists);
  }
}
