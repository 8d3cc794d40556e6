package dev.millrace;

import dev.millrace.internal.Bridge;
import dev.millrace.internal.Closure;
import dev.millrace.internal.EagerContext;
import dev.millrace.internal.GraphBuilder;
import dev.millrace.internal.SessionCore;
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

  @Override
  public Context context(EagerContext eager) {
    return new Context(eager);
  }

  @Override
  public EagerContext eager(Context context) {
    return context.eager();
  }

  @Override
  public Variable variable(Tensor handle, TensorSpec spec, boolean trainable) {
    return Variable.over(handle, spec, trainable);
  }

  @Override
  public Closure closure(ConcreteFunction<?> function) {
    return function.closure();
  }

  @Override
  public SessionCore core(Session session) {
    return session.core();
  }

  @Override
  public GraphBuilder builder(Graph graph) {
    return graph.builder();
  }
}
