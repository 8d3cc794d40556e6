package dev.millrace.runtime;

import java.util.List;

/** A part of a plan. It reads and writes the slots of a {@link Frame}; an empty slot is dead. */
sealed interface Instruction
    permits Step, Instruction.Sequence, Instruction.Loop, ConcurrentBlock, DeviceRun {
  void run(Frame frame);

  /** Instructions that run in order, on the calling thread. */
  final class Sequence implements Instruction {
    private final Instruction[] items;

    Sequence(List<? extends Instruction> items) {
      this.items = items.toArray(Instruction[]::new);
    }

    @Override
    public void run(Frame frame) {
      for (Instruction item : items) {
        Run.throwIfInterrupted();
        item.run(frame);
      }
    }
  }

  /** A dataflow loop, which repeats its body for as long as any NextIteration node is live. */
  final class Loop implements Instruction {
    private final long nameHash;
    private final Instruction body;
    private final int[] next;
    private final int[] current;
    private final Slots invariants;

    /** Between iterations, each slot of {@code next} moves to its place in {@code current}. */
    Loop(String name, Instruction body, int[] next, int[] current, Slots invariants) {
      this.nameHash = LoopPosition.hash(name);
      this.body = body;
      this.next = next;
      this.current = current;
      this.invariants = invariants;
    }

    @Override
    public void run(Frame frame) {
      LoopPosition outer = frame.position();
      frame.setPosition(outer.enter(nameHash));
      for (boolean again = true; again; frame.setPosition(frame.position().next())) {
        body.run(frame);
        again = false;
        for (int i = 0; i < next.length; i++) {
          again |= frame.move(next[i], current[i]);
        }
      }
      frame.setPosition(outer);
      invariants.release(frame);
    }
  }
}
