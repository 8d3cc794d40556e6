package dev.millrace.internal;

import dev.millrace.Tensor;
import dev.millrace.host.HostTensor;

/** Leads from the public types to what is behind them, and back. Nothing here copies data. */
public final class Bridge {
  /** What only the root package can do. */
  public interface Access {
    Tensor tensor(TensorState state);

    TensorState state(Tensor tensor);
  }

  private static final Access ACCESS = load();

  private Bridge() {}

  private static Access load() {
    try {
      var constructor = Class.forName("dev.millrace.BridgeAccess").getDeclaredConstructor();
      constructor.setAccessible(true);
      return (Access) constructor.newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("The root package is incomplete.", e);
    }
  }

  /** Wraps a value that is on no loan and will never change. */
  public static Tensor tensor(HostTensor value) {
    return tensor(new ReadyState(value));
  }

  public static Tensor tensor(TensorState state) {
    return ACCESS.tensor(state);
  }

  /** Waits for a tensor's value, which must not be changed. */
  public static HostTensor host(Tensor tensor) {
    return state(tensor).value();
  }

  public static TensorState state(Tensor tensor) {
    return ACCESS.state(tensor);
  }
}
