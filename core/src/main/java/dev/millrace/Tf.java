package dev.millrace;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.internal.ControlFlow;
import dev.millrace.internal.OpScope;
import dev.millrace.types.Cancellation;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * TensorFlow's everyday functions, for {@code import static dev.millrace.Tf.*;}. What has one main
 * operand is a method of {@link Operand}, and {@link Raw} has every op under its registered name.
 * The same calls work eagerly and while a function is traced.
 *
 * {@snippet :
 * Tensor x = range(12).cast(FLOAT32).reshape(3, 4);
 * var halve = function((Tensor in) -> whileLoop(in, t -> t.reduceMax().greater(1), t -> t.div(2)));
 * IO.println(halve.call(x));
 * }
 */
public final class Tf extends TfMath {
  private Tf() {}

  /**
   * Code that takes three tensors.
   *
   * @param <R> what it returns
   */
  @FunctionalInterface
  public interface TernaryFunction<R> {
    /** Computes the result. */
    R apply(Tensor first, Tensor second, Tensor third);
  }

  /** Returns a new trainable variable. */
  public static Variable variable(Operand initial) {
    return variable("variable", initial);
  }

  /** Returns a new trainable variable with a name. */
  public static Variable variable(String name, Operand initial) {
    return variable(name, initial, true);
  }

  /**
   * Returns a new variable. While a function is traced, the first value is computed at once, so it
   * cannot depend on the function's arguments.
   */
  public static Variable variable(String name, Operand initial, boolean trainable) {
    return Variable.create(name, initial, trainable);
  }

  /** Returns code without arguments as a function that runs as a compiled graph. */
  public static <R> TracedFunction<R> function(Supplier<R> body) {
    return new TracedFunction<>(0, _ -> body.get());
  }

  /** Returns code of one tensor as a function that runs as a compiled graph. */
  public static <R> TracedFunction<R> function(Function<Tensor, R> body) {
    return new TracedFunction<>(1, in -> body.apply(in.get(0)));
  }

  /** Returns code of two tensors as a function that runs as a compiled graph. */
  public static <R> TracedFunction<R> function(BiFunction<Tensor, Tensor, R> body) {
    return new TracedFunction<>(2, in -> body.apply(in.get(0), in.get(1)));
  }

  /** Returns code of three tensors as a function that runs as a compiled graph. */
  public static <R> TracedFunction<R> function(TernaryFunction<R> body) {
    return new TracedFunction<>(3, in -> body.apply(in.get(0), in.get(1), in.get(2)));
  }

  /** Returns code of any number of tensors as a function that runs as a compiled graph. */
  public static <R> TracedFunction<R> functionOfList(Function<List<Tensor>, R> body) {
    return new TracedFunction<>(-1, body);
  }

  /**
   * Runs one of two branches. While a function is traced both are, and each call runs one.
   *
   * @param predicate a bool scalar
   * @param <R> a tensor, or a list, map or record of tensors, with the same dtypes in both branches
   */
  @CanIgnoreReturnValue
  public static <R> R cond(Operand predicate, Supplier<R> whenTrue, Supplier<R> whenFalse) {
    Tensor condition = ControlFlow.checked(predicate.asTensor());
    if (isTracing()) {
      return ControlFlow.cond(condition, whenTrue, whenFalse);
    }
    return condition.toBoolean() ? whenTrue.get() : whenFalse.get();
  }

  /**
   * Applies {@code body} to a state for as long as {@code condition} holds, and returns the last
   * state. The body may change shapes, but not dtypes.
   *
   * @param condition gives a bool scalar
   * @param <S> a tensor, or a list, map or record of tensors
   */
  @CanIgnoreReturnValue
  public static <S> S whileLoop(S initial, Function<S, Tensor> condition, UnaryOperator<S> body) {
    if (isTracing()) {
      return ControlFlow.loop(initial, condition, body);
    }
    S state = initial;
    while (ControlFlow.checked(condition.apply(state)).toBoolean()) {
      state = body.apply(state);
    }
    return state;
  }

  /** Tells whether this thread's ops are added to a function or a graph instead of being run. */
  public static boolean isTracing() {
    return OpScope.currentGraph() != null;
  }

  /** Runs the ops of {@code body} now, even while a function is traced. No tape records them. */
  @CanIgnoreReturnValue
  public static <T> T eagerly(Supplier<T> body) {
    return OpScope.current().eager().call(body);
  }

  /**
   * Runs {@code body} so that cancelling {@code scope}, from any thread, ends its ops with
   * CANCELLED: those that are blocked, those that are queued and those to come. It takes the place
   * of an enclosing scope.
   */
  @CanIgnoreReturnValue
  public static <T> T cancellable(Cancellation scope, Supplier<T> body) {
    return OpScope.current().withCancellation(scope).call(body);
  }

  /** Like {@link #cancellable(Cancellation, Supplier)}, for code without a result. */
  public static void cancellable(Cancellation scope, Runnable body) {
    OpScope.current().withCancellation(scope).run(body);
  }
}
