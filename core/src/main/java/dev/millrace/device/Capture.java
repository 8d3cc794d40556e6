package dev.millrace.device;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.host.HostTensor;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The blocks that captured work names, and the checks that its kernels ask for. It holds a
 * reference to each block, so that none has another use while the work may be launched. The
 * device's lock guards it.
 */
final class Capture {
  private record Check(int input, Shape shape, Consumer<Tensor> action) {}

  private final ManagedDevice device;
  private final Set<DeviceBlock> held = new HashSet<>();

  /** The blocks that the work fills. Those of inputs are not among them, and so stay intact. */
  private final List<DeviceBlock> reusable = new ArrayList<>();

  private final List<DeviceBlock> inputs = new ArrayList<>();
  private final List<Check> checks = new ArrayList<>();

  Capture(ManagedDevice device) {
    this.device = device;
  }

  /** Returns a tensor like the next input, in a block of its own. */
  HostTensor addInput(HostTensor like) {
    inputs.add(newBlock(ManagedDevice.bytes(like)));
    return DeviceValue.in(inputs.getLast(), like.dtype(), like.shape());
  }

  DeviceBlock input(int index) {
    return inputs.get(index);
  }

  /**
   * Returns the smallest block that the work is done with and that fits well, or else a new one.
   */
  DeviceBlock allocate(long bytes) {
    DeviceBlock best = null;
    for (DeviceBlock block : reusable) {
      long size = block.lease.bytes();
      if (block.hasOneReference()
          && MemoryPool.suits(size, bytes)
          && (best == null || size < best.lease.bytes())) {
        best = block;
      }
    }
    if (best == null) {
      best = newBlock(bytes);
      reusable.add(best);
    }
    return best;
  }

  private DeviceBlock newBlock(long bytes) {
    var block = new DeviceBlock(device, owner -> device.pool.takeAtOnce(bytes, owner));
    hold(block);
    return block;
  }

  void hold(DeviceBlock block) {
    if (held.add(block)) {
      block.retain();
    }
  }

  /** Puts off the check of a tensor from {@link #addInput} until there are values for it. */
  void addCheck(HostTensor standIn, Consumer<Tensor> action) {
    int input = inputs.indexOf(DeviceValue.of(standIn).block);
    if (input < 0) {
      throw StatusCode.ABORTED.error("A kernel checks a value that the captured work computes.");
    }
    checks.add(new Check(input, standIn.shape(), action));
  }

  void check(HostTensor[] values) {
    for (Check check : checks) {
      check.action.accept(Bridge.tensor(values[check.input].reshape(check.shape).fetched()));
    }
  }

  void release() {
    held.forEach(DeviceBlock::release);
    held.clear();
    reusable.clear();
    inputs.clear();
    checks.clear();
  }
}
