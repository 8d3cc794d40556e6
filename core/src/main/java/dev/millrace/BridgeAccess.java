package dev.millrace;

import dev.millrace.internal.Bridge;
import dev.millrace.internal.TensorState;

/** Opens this package to {@link Bridge}, which finds this class by its name. */
final class BridgeAccess implements Bridge.Access {
  @Override
  public Tensor tensor(TensorState state) {
    return new Tensor(state);
  }

  @Override
  public TensorState state(Tensor tensor) {
    return tensor.state();
  }
}
