package dev.millrace.internal;

import dev.millrace.host.HostTensor;

/** A value in host memory. */
final class ReadyState extends TensorState {
  private final HostTensor value;

  ReadyState(HostTensor value) {
    super(value.dtype());
    this.value = value;
  }

  @Override
  public HostTensor value() {
    return value;
  }
}
