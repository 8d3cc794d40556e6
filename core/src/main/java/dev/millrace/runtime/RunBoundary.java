package dev.millrace.runtime;

import dev.millrace.host.HostTensor;
import java.util.BitSet;
import java.util.List;

/** The slots through which consecutive steps meet the rest of their plan. */
final class RunBoundary {
  /** What the steps read from outside, apart from constants. */
  final int[] inputs;

  private final int[] constants;
  private final int[] outputs;

  /** What comes from outside, and is used for the last time. */
  private final int[] consumed;

  private final BitSet computed = new BitSet();

  RunBoundary(List<Step> steps) {
    var varying = new BitSet();
    var fixed = new BitSet();
    var released = new BitSet();
    for (Step step : steps) {
      int[] read = step.wiring.inputs;
      for (int i = 0; i < read.length; i++) {
        (step.shapes.isConstant(i) ? fixed : varying).set(read[i]);
      }
      for (int slot : step.wiring.outputs) {
        computed.set(slot);
      }
      step.wiring.releases.forEach(released::set);
    }
    this.inputs = without(varying, computed);
    this.constants = without(fixed, computed);
    this.outputs = without(computed, released);
    this.consumed = without(released, computed);
  }

  private static int[] without(BitSet slots, BitSet excluded) {
    return slots.stream().filter(slot -> !excluded.get(slot)).toArray();
  }

  boolean isComputed(int slot) {
    return computed.get(slot);
  }

  /**
   * Runs the steps on other inputs, and leaves the frame alone. Nothing holds the outputs, so the
   * caller has to keep their memory from being reused.
   */
  HostTensor[] apply(Instruction steps, Frame frame, HostTensor[] values) {
    Frame apart = frame.emptyCopy();
    try {
      putAll(apart, constants, frame.getAll(constants));
      putAll(apart, inputs, values);
      steps.run(apart);
      return apart.getAll(outputs);
    } finally {
      apart.releaseAll();
    }
  }

  /** Leaves the frame as if the steps had run and given these outputs. */
  void finish(Frame frame, HostTensor[] values) {
    putAll(frame, outputs, values);
    for (int slot : consumed) {
      frame.release(slot);
    }
  }

  private static void putAll(Frame frame, int[] slots, HostTensor[] values) {
    for (int i = 0; i < slots.length; i++) {
      frame.put(slots[i], values[i]);
    }
  }
}
