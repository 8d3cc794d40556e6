package dev.millrace.xla.batching;

import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import dev.millrace.xla.batching.Flow.Integers;
import dev.millrace.xla.batching.Flow.Rows;
import dev.millrace.xla.batching.Flow.Same;
import dev.millrace.xla.bytecode.ModuleLimits;
import dev.millrace.xla.bytecode.Operation;
import dev.millrace.xla.bytecode.Program;
import dev.millrace.xla.bytecode.Region;
import dev.millrace.xla.bytecode.Type;
import dev.millrace.xla.bytecode.Variable;
import dev.millrace.xla.lowering.Lowering;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Follows the rows of a batch through a module, whose only symbolic dimension is their number. */
public final class RowFlow {
  private final Program program;
  private final Map<Variable, Flow> flows = new HashMap<>();
  private int depth;
  private int steps;

  private RowFlow(Program program) {
    this.program = program;
  }

  /**
   * Returns the outputs that have a row for each row of these inputs, which depends on no other.
   * The remaining outputs do not depend on the batch. Both are counted as {@link Lowering} does.
   *
   * @throws MillraceException if that cannot be proven
   */
  public static Set<Integer> outputsWithRows(
      Program program, boolean takesPlatform, Set<Integer> inputs) {
    Region main = program.function("main");
    List<Flow> arguments = new ArrayList<>();
    int index = takesPlatform ? -1 : 0;
    for (Variable argument : main.arguments()) {
      boolean hasRows = argument.type() != Type.Plain.TOKEN && inputs.contains(index++);
      arguments.add(hasRows ? Rows.FIRST : Same.ANY);
    }
    List<Flow> results = new RowFlow(program).walk(main, arguments);
    Set<Integer> outputs = new HashSet<>();
    for (int i = 0, output = 0; i < results.size(); i++) {
      if (results.get(i).equals(Rows.FIRST)) {
        outputs.add(output);
      } else if (!results.get(i).isSame()) {
        throw refusal("Its result " + output + " does not have one row for each input row");
      }
      output += main.results().get(i).type() == Type.Plain.TOKEN ? 0 : 1;
    }
    return outputs;
  }

  static MillraceException refusal(String reason) {
    return StatusCode.FAILED_PRECONDITION.error("%s.", reason);
  }

  private List<Flow> walk(Region region, List<Flow> arguments) {
    ModuleLimits.check(++depth, ModuleLimits.DEPTH, "levels of calls and regions");
    bind(region.arguments(), arguments);
    for (Operation op : region.operations()) {
      try {
        bind(op.results(), results(op, read(op.operands())));
      } catch (IndexOutOfBoundsException | ArithmeticException _) {
        throw refusal("Its " + op.name() + " is malformed");
      }
    }
    depth--;
    return read(region.results());
  }

  private List<Flow> read(List<Variable> variables) {
    return variables.stream().map(each -> flows.getOrDefault(each, Same.ANY)).toList();
  }

  /** A run checks each value against its declared shape, so this may rely on those shapes. */
  private void bind(List<Variable> variables, List<Flow> given) {
    steps += 1 + given.size();
    ModuleLimits.check(steps, 2 * ModuleLimits.OPS, "ops and values");
    if (variables.size() != given.size()) {
      throw refusal("It has other values than it declares");
    }
    for (int i = 0; i < given.size(); i++) {
      if (given.get(i) instanceof Rows rows) {
        Shape shape = Flow.shape(variables.get(i));
        if (rows.axis() >= shape.rank()
            || shape.size(rows.axis()) >= 0
            || !shape.with(rows.axis(), 1).isKnown()) {
          throw refusal("The batch is not the one symbolic dimension of a value " + shape);
        }
      }
      flows.put(variables.get(i), given.get(i));
    }
  }

  private List<Flow> results(Operation op, List<Flow> operands) {
    return switch (op.name()) {
      case "call" -> walk(program.function(op.attrs().text("callee")), operands);
      case "composite" -> walk(program.function(op.attrs().text("decomposition")), operands);
      case "case", "if" -> branches(op, operands.getFirst());
      case "while" -> loop(op, operands);
      case "optimization_barrier" -> operands;
      default -> {
        for (Region region : op.regions()) {
          // Its arguments stand for single elements, but it could also read a whole outer value.
          requireSame(op, walk(region, Collections.nCopies(region.arguments().size(), Same.ANY)));
        }
        yield Collections.nCopies(op.results().size(), new RowRules(op, operands).result());
      }
    };
  }

  private List<Flow> branches(Operation op, Flow choice) {
    requireSame(op, List.of(choice));
    List<Flow> results = forget(walk(op.regions().get(0), List.of()));
    for (Region other : op.regions().subList(1, op.regions().size())) {
      requireEqual(op, results, forget(walk(other, List.of())));
    }
    return results;
  }

  private List<Flow> loop(Operation op, List<Flow> operands) {
    Region body = op.regions().get(1);
    List<Flow> state = forget(operands);
    for (int i = 0; i < state.size(); i++) {
      if (body.results().get(i).equals(body.arguments().get(i))) {
        state.set(i, operands.get(i));
      }
    }
    requireSame(op, walk(op.regions().get(0), state));
    requireEqual(op, forget(state), forget(walk(body, state)));
    return state;
  }

  /** Drops the values of constants, which another turn or branch may not share. */
  private static List<Flow> forget(List<Flow> all) {
    List<Flow> rest = new ArrayList<>(all);
    rest.replaceAll(flow -> flow instanceof Integers && flow.isSame() ? Same.ANY : flow);
    return rest;
  }

  private static void requireSame(Operation op, List<Flow> all) {
    if (!all.stream().allMatch(Flow::isSame)) {
      throw refusal("Its " + op.name() + " takes a decision that depends on the batch");
    }
  }

  private static void requireEqual(Operation op, List<Flow> a, List<Flow> b) {
    if (!a.equals(b)) {
      throw refusal("Its " + op.name() + " does not always divide a value into rows in one way");
    }
  }
}
