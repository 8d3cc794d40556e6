package dev.millrace.kernel.control;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.ShapeContext;
import dev.millrace.graph.ShapeRule;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.types.Shape;
import java.util.List;

/**
 * The ops of dataflow control flow. An output that is left unset is dead. What makes a loop of them
 * is in the executor, which also gives a Merge only its live input.
 */
final class Branching {
  private Branching() {}

  static void register(Kernels kernels) {
    for (String kind : List.of("", "Ref")) {
      kernels
          .addPlain(
              kind + "Switch",
              Branching::switchShapes,
              call -> call.setOutput(call.input(1).asBoolean() ? 1 : 0, call.input(0)))
          .borrowsInputs();
      kernels
          .addPlain(
              kind + "Merge",
              Branching::mergeShapes,
              _ -> {
                throw invalid("Merge runs only as part of a graph.");
              })
          .borrowsInputs();
      for (String op : List.of("Enter", "Exit", "NextIteration")) {
        kernels.addPlain(kind + op, ShapeRule.UNCHANGED, Identities::forward).borrowsInputs();
      }
    }
    kernels
        .addPlain("_SwitchN", Branching::switchShapes, Branching::switchByIndexOf)
        .borrowsInputs();
    kernels.addPlain(
        "LoopCond", shapes -> shapes.setOutput(0, shapes.input(0, 0)), Identities::forward);
    kernels.addPlain("ControlTrigger", ShapeRule.UNKNOWN, _ -> {});
  }

  private static void switchShapes(ShapeContext shapes) {
    shapes.input(1, 0);
    for (int i = 0; i < shapes.outputCount(); i++) {
      shapes.setOutput(i, shapes.input(0));
      shapes.setContentShape(i, shapes.contentShape(0));
    }
  }

  private static void switchByIndexOf(KernelCall call) {
    call.setOutput(Calls.branchIndex(call.input(1), call.outputCount()), call.input(0));
  }

  private static void mergeShapes(ShapeContext shapes) {
    Shape shape = shapes.input(0);
    for (int i = 1; i < shapes.inputCount(); i++) {
      shape = shape.generalize(shapes.input(i));
    }
    shapes.setOutput(0, shape);
    shapes.setOutput(1, Shape.scalar());
  }
}
