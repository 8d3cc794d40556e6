package dev.millrace.internal;

import dev.millrace.ConcreteFunction;
import dev.millrace.Context;
import dev.millrace.Graph;
import dev.millrace.PlacementPolicy;
import dev.millrace.Session;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Variable;
import dev.millrace.host.HostTensor;
import dev.millrace.host.ResourceHandle;
import dev.millrace.runtime.Engine;
import org.jspecify.annotations.Nullable;

/** Leads from the public types to what is behind them, and back. Nothing here copies data. */
public final class Bridge {
  /** What only the root package can do. */
  public interface Access {
    Tensor tensor(TensorState state);

    TensorState state(Tensor tensor);

    Context context(EagerContext eager);

    EagerContext eager(Context context);

    Variable variable(Tensor handle, TensorSpec spec, boolean trainable);

    Closure closure(ConcreteFunction<?> function);

    GraphBuilder builder(Graph graph);

    SessionCore core(Session session);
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

  /** Wraps a value that is on no loan and will never change. It belongs to no context. */
  public static Tensor tensor(HostTensor value) {
    return tensor(new ReadyState(value, null));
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

  /** Returns the public face of an engine, such as a loaded model's. */
  public static Context context(Engine engine) {
    return ACCESS.context(new EagerContext(engine, PlacementPolicy.SILENT, false));
  }

  public static EagerContext eager(Context context) {
    return ACCESS.eager(context);
  }

  /**
   * Returns the public face of a variable that exists already, such as a loaded model's. Call it
   * once for each, since tapes know a variable by the identity of its handle.
   */
  public static Variable variable(ResourceHandle handle, TensorSpec spec, boolean trainable) {
    return ACCESS.variable(tensor(HostTensor.scalar(handle)), spec, trainable);
  }

  /** Returns the variable whose handle this tensor is, or null. */
  public static @Nullable Variable variableOf(Tensor handle) {
    return state(handle).variable();
  }

  public static Closure closure(ConcreteFunction<?> function) {
    return ACCESS.closure(function);
  }

  public static SessionCore core(Session session) {
    return ACCESS.core(session);
  }

  public static GraphBuilder builder(Graph graph) {
    return ACCESS.builder(graph);
  }
}
