package dev.millrace.kernel.list;

import dev.millrace.host.HostTensor;
import dev.millrace.host.PooledBuffer;
import dev.millrace.kernel.KernelCall;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.BitSet;
import java.util.Objects;

/**
 * The reference count of a list whose elements are in a run's pooled arrays, as the inputs and
 * outputs of a loop over a sequence are. It holds those elements until the list is dropped, and
 * keeps them for good if the list is kept.
 *
 * <p>The executor lists the few ops that respect this count, and keeps the list before any other op
 * sees it.
 */
final class PooledList extends PooledBuffer {
  /** Elements from here on are kept at once, so that the pool, which is searched, stays short. */
  private static final int MAX_HELD = 1 << 12;

  /** The array of the list's tensor. */
  private final Object[] cell;

  /** The indexes of the elements that this holds. */
  private final BitSet held = new BitSet();

  PooledList(TensorList list) {
    cell = new Object[] {list};
  }

  /** Makes the list of the first input the first output, in a form that may be changed. */
  static PooledList forward(KernelCall call) {
    if (call.outputOver(0, 0).buffer() instanceof PooledList unshared) {
      return unshared;
    }
    var copy = new PooledList(call.input(0).kept().asVariant(TensorList.class));
    call.setOutput(0, copy.tensor());
    return copy;
  }

  HostTensor tensor() {
    return HostTensor.pooled(DType.VARIANT, Shape.scalar(), cell, this);
  }

  TensorList list() {
    return (TensorList) cell[0];
  }

  /** Replaces an element, after extending the list to it if {@code grows}. */
  void set(int index, HostTensor element, boolean grows) {
    TensorList list = grows ? list().reaching(index) : list();
    // Kernels copy variants out of a list's elements, and would not hold what those refer to.
    boolean holds =
        element.buffer() != null && element.dtype() != DType.VARIANT && index < MAX_HELD;
    cell[0] = list.withAsIs(index, holds ? element : element.kept());
    if (holds) {
      element.hold();
    }
    if (held.get(index)) {
      element(list, index).drop();
    }
    held.set(index, holds);
  }

  private static HostTensor element(TensorList list, int index) {
    return Objects.requireNonNull(list.get(index));
  }

  @Override
  protected void giveBack() {
    for (int index = held.nextSetBit(0); index >= 0; index = held.nextSetBit(index + 1)) {
      element(list(), index).drop();
    }
  }

  @Override
  protected void onKept() {
    for (int index = held.nextSetBit(0); index >= 0; index = held.nextSetBit(index + 1)) {
      set(index, element(list(), index).kept(), false);
    }
  }

  @Override
  public boolean isWritable() {
    return true;
  }
}
