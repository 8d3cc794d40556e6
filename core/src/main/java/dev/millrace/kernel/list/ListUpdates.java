package dev.millrace.kernel.list;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.ShapeContext;
import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelFactory;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.types.DType;
import java.util.List;

/** Ops that make a changed copy of a tensor list. */
final class ListUpdates {
  private ListUpdates() {}

  static void register(Kernels kernels) {
    ShapeRule scalar = shapes -> shapes.input(1, 0);
    ShapeRule rows = shapes -> Elements.checkScatter(shapes, 1, 2);
    add(kernels, "TensorListPushBack", ShapeRule.UNKNOWN, _ -> ListUpdates::push);
    add(kernels, "TensorListSetItem", scalar, ListUpdates::setItem);
    add(kernels, "TensorListResize", scalar, _ -> ListUpdates::resize);
    add(kernels, "TensorListScatterIntoExistingList", rows, _ -> ListUpdates::scatterInto);
    kernels
        .addPlain("TensorListPushBackBatch", ListUpdates::batchRule, ListUpdates::pushBatch)
        .borrowsInputs();
    kernels.add("TensorListConcatLists", ListUpdates::joinRule, ListUpdates::join).borrowsInputs();
  }

  private static void add(Kernels kernels, String op, ShapeRule check, KernelFactory factory) {
    ShapeRule rule =
        shapes -> {
          check.apply(shapes);
          shapes.setOutput(0, shapes.input(0, 0));
          shapes.setContentShape(0, shapes.contentShape(0));
        };
    kernels.add(op, rule, factory).borrowsInputs();
  }

  private static TensorList list(KernelCall call) {
    return call.input(0).asVariant(TensorList.class);
  }

  private static void push(KernelCall call) {
    call.setOutput(0, HostTensor.scalar(list(call).pushed(call.input(1))));
  }

  private static void resize(KernelCall call) {
    call.setOutput(0, HostTensor.scalar(list(call).resized(call.input(1).asInt())));
  }

  private static void scatterInto(KernelCall call) {
    call.setOutput(0, HostTensor.scalar(scatter(list(call), call.input(1), call.input(2), true)));
  }

  private static Kernel setItem(KernelSetup setup) {
    boolean grows = setup.attrs().getBoolean("resize_if_index_out_of_bounds");
    return call -> PooledList.forward(call).set(call.input(1).asInt(), call.input(2), grows);
  }

  /** Returns the list with the rows of a tensor at the given indices. */
  static TensorList scatter(TensorList list, HostTensor rows, HostTensor indices, boolean grows) {
    list.requireType(rows.dtype());
    List<HostTensor> elements = Elements.unstack(rows);
    TensorList result = list;
    for (int i = 0; i < elements.size(); i++) {
      int index = indices.ints()[i];
      result = (grows ? result.reaching(index) : result).with(index, elements.get(i));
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
