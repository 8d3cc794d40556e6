package dev.millrace.internal;

import dev.millrace.Tensor;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;

/** What is behind a {@link Tensor}. */
public abstract class TensorState {
  private final DType dtype;

  protected TensorState(DType dtype) {
    this.dtype = dtype;
  }

  public final DType dtype() {
    return dtype;
  }

  /** Waits for the value, or throws why there is none. */
  public abstract HostTensor value();
}
