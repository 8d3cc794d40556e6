package dev.millrace.kernel;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The accelerators that a node may use. They know nothing of resources, so the kernel of an op on a
 * variable gives them the variable's value, as the input of an op without state.
 */
public interface Offloader {
  /** An input of an op, with its value if that is the same in every run. */
  record Input(DType dtype, @Nullable HostTensor constant) {
    public static Input varying(DType dtype) {
      return new Input(dtype, null);
    }

    public static Input of(HostTensor constant) {
      return new Input(constant.dtype(), constant);
    }

    /** Returns one of the node's own inputs. */
    public static Input of(KernelSetup setup, int index) {
      return new Input(setup.inputType(index), setup.constant(index));
    }
  }

  /** An op without state, prepared on an accelerator. */
  interface PureOp {
    /** Queues the op. Like scratch, its results last until the calling kernel returns. */
    HostTensor[] run(KernelCall caller, HostTensor... inputs);
  }

  /** Tells whether a value is in the memory of one of the accelerators. */
  boolean holds(HostTensor value);

  /**
   * Returns null if no accelerator has a kernel for the op.
   *
   * @param attrs those that have no default and do not follow from the inputs
   */
  @Nullable PureOp prepare(String op, Attributes attrs, List<Input> inputs);
}
