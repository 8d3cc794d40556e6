package dev.millrace.xla.lowering;

import dev.millrace.Tensor;
import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.xla.bytecode.ModuleLimits;
import dev.millrace.xla.bytecode.Operation;
import dev.millrace.xla.bytecode.Program;
import dev.millrace.xla.bytecode.Region;
import dev.millrace.xla.bytecode.Type;
import dev.millrace.xla.bytecode.Variable;
import dev.millrace.xla.values.Checks;
import dev.millrace.xla.values.Tracer;
import dev.millrace.xla.values.Value;
import dev.millrace.xla.values.View;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** One trace of a module's {@code main}, with every call expanded. */
public final class Lowering {
  private final Program program;
  private final boolean checksShapes;
  private final Cancellation cancellation;
  private final Tracer tracer = new Tracer();
  private final Map<Region, Boolean> elementwise = new HashMap<>();
  private int depth;
  private boolean hasFailed;

  /**
   * Prepares a trace.
   *
   * @param checksShapes whether the module's assertions on symbolic dimensions count
   */
  public Lowering(Program program, boolean checksShapes, Cancellation cancellation) {
    this.program = program;
    this.checksShapes = checksShapes;
    this.cancellation = cancellation;
  }

  /**
   * Adds the module to the trace in progress. Tokens are neither among the inputs nor the results.
   *
   * @param platform the first argument, if the module was written for several platforms
   */
  public List<Tensor> trace(OptionalInt platform, List<Tensor> inputs) {
    Region main = program.function("main");
    long tokens = main.arguments().stream().filter(Lowering::isToken).count();
    long expected = main.arguments().size() - tokens - (platform.isPresent() ? 1 : 0);
    Checks.require(
        expected == inputs.size(),
        "The module takes %d inputs, but got %d.",
        expected,
        inputs.size());
    List<Value> arguments = new ArrayList<>();
    int next = 0;
    for (Variable argument : main.arguments()) {
      if (isToken(argument)) {
        arguments.add(token());
      } else if (platform.isPresent() && arguments.isEmpty()) {
        DType dtype = argument.type() instanceof Type.Array type ? type.dtype() : DType.INT32;
        arguments.add(View.of(tracer.scalar(dtype, platform.getAsInt())));
      } else {
        Checks.require(next < inputs.size(), "The module's first argument is no platform index.");
        arguments.add(View.of(tracer.term(inputs.get(next++))));
      }
    }
    List<Value> results = new Frame(this, new HashMap<>(), false).run(main, arguments);
    List<Tensor> outputs = new ArrayList<>();
    for (int i = 0; i < results.size(); i++) {
      if (!isToken(main.results().get(i))) {
        outputs.add(tracer.tensor(Frame.view(results.get(i)).dense()));
      }
    }
    return outputs;
  }

  /** Returns an op's name, which for a custom call is its target behind an {@code @}. */
  public static String nameOf(Operation op) {
    return Rules.key(op);
  }

  /** Tells whether each element of an op's result follows from that position of its operands. */
  public static boolean isElementwise(Operation op) {
    return Rules.ALL.isElementwise(Rules.key(op))
        && !op.name().equals("reshape")
        && !op.name().equals("broadcast_in_dim");
  }

  static boolean isToken(Variable variable) {
    return variable.type() == Type.Plain.TOKEN;
  }

  View token() {
    return View.of(tracer.zeros(DType.BOOL, 0));
  }

  Program program() {
    return program;
  }

  Tracer tracer() {
    return tracer;
  }

  boolean checksShapes() {
    return checksShapes;
  }

  /** Remembers which regions can be applied to whole tensors. */
  Map<Region, Boolean> elementwise() {
    return elementwise;
  }

  void step() {
    cancellation.throwIfCancelled();
    tracer.step();
  }

  void enter() {
    ModuleLimits.check(++depth, ModuleLimits.DEPTH, "levels of calls and regions");
  }

  void leave() {
    depth--;
  }

  /** Names the innermost op that failed, and not the calls around it. */
  MillraceException located(MillraceException error, Operation op) {
    boolean isInnermost = !hasFailed;
    hasFailed = true;
    return isInnermost ? error.at(Rules.describe(op)) : error;
  }
}
