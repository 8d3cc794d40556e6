package dev.millrace.runtime;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.compiler.Pipeline;
import dev.millrace.graph.Computation;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Rendezvous;
import dev.millrace.runtime.events.Span;
import dev.millrace.threads.Workers;
import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * A computation that can be run, from any number of threads. It is compiled when first needed,
 * again for new argument shapes, and again if a variable that was folded into it changes.
 */
public final class Program {
  private final Scope scope;
  private final Computation source;
  private final List<@Nullable HostTensor> constants;
  private final DType[] argumentTypes;
  private final String deviceName;
  private final Map<String, Program> elsewhere = new ConcurrentHashMap<>();

  /** A field keeps this action alive, since variables refer to it only weakly. */
  @SuppressWarnings("UnnecessaryLambda")
  private final Runnable dropPlans = () -> this.plans = null;

  private volatile @Nullable PlanCache plans;

  Program(Scope scope, Computation source, List<@Nullable HostTensor> constants) {
    this.scope = scope;
    this.source = source;
    this.deviceName = scope.site().name().toString();
    this.constants = new ArrayList<>(constants);
    this.argumentTypes = source.arguments().stream().map(Output::dtype).toArray(DType[]::new);
  }

  /**
   * Returns the same program, with the nodes that request no device on the one of this full name.
   * Each device's nodes have their own state.
   */
  public Program on(String device) {
    if (device.equals(deviceName)) {
      return this;
    }
    Engine engine = scope.engine();
    return elsewhere.computeIfAbsent(
        device,
        _ ->
            new Program(
                new Scope(engine, scope.library(), new NodeStates(), engine.place(device)),
                source,
                constants));
  }

  /** Runs the program. The arguments must never change, and the results never do. */
  public HostTensor[] run(HostTensor... arguments) {
    return run(arguments, Run.NEVER_CANCELLED);
  }

  /** Runs the program; once {@code cancellation} is cancelled, it ends with that reason. */
  public HostTensor[] run(HostTensor[] arguments, Cancellation cancellation) {
    return run(arguments, cancellation, scope.engine().listener());
  }

  /** Runs the program, and reports the steps of this run alone to {@code listener}. */
  public HostTensor[] run(
      HostTensor[] arguments, Cancellation cancellation, @Nullable StepListener listener) {
    return run(arguments, cancellation, scope.engine().rendezvous(), listener, true);
  }

  /** Runs the program, and leaves on an accelerator the results that it computed. */
  public HostTensor[] runWithoutFetching(HostTensor[] arguments, Cancellation cancellation) {
    Engine engine = scope.engine();
    return run(arguments, cancellation, engine.rendezvous(), engine.listener(), false);
  }

  /** Runs one part of a partitioned function, which meets the others at {@code rendezvous}. */
  public HostTensor[] runPart(
      HostTensor[] arguments, Cancellation cancellation, Rendezvous rendezvous) {
    return run(arguments, cancellation, rendezvous, scope.engine().listener(), true);
  }

  private HostTensor[] run(
      HostTensor[] arguments,
      Cancellation cancellation,
      Rendezvous rendezvous,
      @Nullable StepListener listener,
      boolean fetches) {
    checkTypes(arguments);
    cancellation.throwIfCancelled();
    Run.throwIfInterrupted();
    Engine engine = scope.engine();
    Queue<Runnable> atEnd = new ConcurrentLinkedQueue<>();
    Arena arena = engine.arenas().take();
    try (Workers workers = engine.options().workers().forCall()) {
      var run = new Run(engine, arena, workers, cancellation, rendezvous, listener, 0, atEnd);
      return kept(execute(run, arguments, true), fetches);
    } catch (OutOfMemoryError e) {
      throw Run.outOfMemory(e);
    } catch (StackOverflowError e) {
      throw Run.outOfStack(e);
    } finally {
      engine.arenas().give(arena);
      atEnd.forEach(Runnable::run);
    }
  }

  /** Does the compiling that needs no shapes, and returns its result, which must not be changed. */
  public Computation compile() {
    try {
      return currentPlans().general();
    } catch (OutOfMemoryError e) {
      throw Run.outOfMemory(e);
    }
  }

  private void checkTypes(HostTensor[] arguments) {
    boolean fits = arguments.length == argumentTypes.length;
    for (int i = 0; fits && i < arguments.length; i++) {
      fits = arguments[i].dtype() == argumentTypes[i];
    }
    if (!fits) {
      throw invalid(
          "Expected arguments of types %s, but got %s.",
          Arrays.toString(argumentTypes), Arrays.toString(arguments));
    }
  }

  /** Consumes one reference to each argument, and returns one reference to each result. */
  HostTensor[] execute(Run run, HostTensor[] arguments, boolean resultsEscape) {
    return currentPlans().planFor(arguments).execute(run, arguments, resultsEscape);
  }

  /** Replaces tensors in pooled buffers by ones that outlive the run. */
  static HostTensor[] kept(HostTensor[] held, boolean fetches) {
    for (int i = 0; i < held.length; i++) {
      HostTensor value = held[i];
      held[i] = fetches ? value.fetched() : value.kept();
      Frame.drop(value);
    }
    return held;
  }

  private PlanCache currentPlans() {
    PlanCache cache = plans;
    return cache != null && cache.isCurrent() ? cache : recompile();
  }

  private synchronized PlanCache recompile() {
    PlanCache cache = plans;
    if (cache == null || !cache.isCurrent()) {
      Engine engine = scope.engine();
      var pipeline = new Pipeline(engine, scope.library(), engine.options().optimizes());
      Pipeline.Result general;
      try (Span span = Span.generalCompilation()) {
        general = pipeline.general(source, constants, this::checkDevice);
        span.succeed(general.computation().graph().nodes().size());
      }
      cache = new PlanCache(scope, pipeline, general);
      plans = cache;
      // Stale plans hold the old weights, and their packed forms, even if no call ever follows.
      general.assumed().forEach(variable -> variable.onFirstChange(dropPlans));
    }
    return cache;
  }

  private void checkDevice(Node node) {
    try {
      scope.engine().place(node.device());
    } catch (MillraceException e) {
      throw e.atNode(node.name(), node.op());
    }
  }
}
