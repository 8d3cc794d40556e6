package dev.millrace.runtime;

import dev.millrace.graph.Attributes;
import dev.millrace.types.Shape;
import java.util.List;

/** Watches the steps of runs, for profiles. It is called on the thread that ran the step. */
@FunctionalInterface
public interface StepListener {
  /**
   * One finished step. The steps of a function are reported before the step that called it, whose
   * time includes theirs.
   *
   * @param depth how many function calls enclose it
   */
  record Event(
      String node,
      String op,
      Attributes attrs,
      String device,
      List<Shape> inputs,
      List<Shape> outputs,
      long startNanos,
      long endNanos,
      int depth) {}

  void onStep(Event event);
}
