package dev.millrace.runtime;

import dev.millrace.graph.Computation;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Callee;
import dev.millrace.kernel.KernelCall;
import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

/** Runs a function's program as part of its caller's run, on the same buffers. */
record FunctionCallee(Computation body, Program program) implements Callee {
  @Override
  public List<DType> argumentTypes() {
    return body.arguments().stream().map(Output::dtype).toList();
  }

  @Override
  public List<DType> resultTypes() {
    return body.sink().inputTypes();
  }

  @Override
  public void callInto(KernelCall caller, HostTensor[] arguments) {
    setOutputs(caller, inside(caller, run -> execute(run, arguments)));
  }

  @Override
  public HostTensor[] call(KernelCall caller, HostTensor[] arguments) {
    return Program.kept(inside(caller, run -> execute(run, arguments)), false);
  }

  @Override
  public HostTensor[] run(HostTensor[] arguments, Cancellation cancellation) {
    return program.run(arguments, cancellation, null);
  }

  @Override
  public void loopInto(
      KernelCall caller, HostTensor[] initial, Callee condition, Predicate<HostTensor> holds) {
    setOutputs(
        caller, inside(caller, run -> loop(run, initial, (FunctionCallee) condition, holds)));
  }

  private HostTensor[] loop(
      Run run, HostTensor[] initial, FunctionCallee condition, Predicate<HostTensor> holds) {
    HostTensor[] values = held(initial);
    while (true) {
      run.cancellation().throwIfCancelled();
      Run.throwIfInterrupted();
      HostTensor verdict = condition.execute(run, values)[0];
      boolean again = holds.test(verdict);
      Frame.drop(verdict);
      if (!again) {
        return values;
      }
      values = program.execute(run, values, false);
    }
  }

  @Override
  public boolean passesThrough(int index) {
    return body.passesThrough(index);
  }

  private HostTensor[] execute(Run run, HostTensor[] arguments) {
    return program.execute(run, held(arguments), false);
  }

  /** If the caller has no arena, one is taken from the pool for the length of the call. */
  private static HostTensor[] inside(KernelCall caller, Function<Run, HostTensor[]> work) {
    Run run = ((Frame) caller).run().nested();
    if (run.arena() != null) {
      return work.apply(run);
    }
    ArenaPool pool = run.engine().arenas();
    Arena arena = pool.take();
    try {
      return Program.kept(work.apply(run.with(arena, run.cancellation())), false);
    } finally {
      pool.give(arena);
    }
  }

  private static HostTensor[] held(HostTensor[] values) {
    for (HostTensor value : values) {
      value.hold();
    }
    return values;
  }

  private static void setOutputs(KernelCall caller, HostTensor[] results) {
    for (int i = 0; i < results.length; i++) {
      caller.setOutput(i, results[i]);
      Frame.drop(results[i]);
    }
  }
}
