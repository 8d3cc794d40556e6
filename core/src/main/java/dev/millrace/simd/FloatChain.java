package dev.millrace.simd;

import static dev.millrace.host.Arguments.require;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Several {@link FloatOp}s that run in one pass over memory. Values are numbered: first the inputs,
 * then the result of each step. Equal chains share their generated code.
 *
 * @param outputs the numbers of distinct steps' results, in ascending order
 */
public record FloatChain(int inputCount, List<Step> steps, List<Integer> outputs)
    implements ElementFunction {
  /** Sets of inputs are the bits of an {@code int}. */
  public static final int MAX_INPUTS = 30;

  private static final int MAX_SHARED_LOOPS = 1024;
  private static final Map<String, Loop> LOOPS = new LinkedHashMap<>();

  /** One op, on values that come before it. */
  public record Step(FloatOp op, List<Integer> operands) {}

  /** Reads what {@link #encode} wrote. */
  public static FloatChain decode(int inputCount, List<String> ops, int[] operands, int[] outputs) {
    require(inputCount <= MAX_INPUTS, "A chain has %d inputs, above the limit.", inputCount);
    List<Step> steps = new ArrayList<>();
    int next = 0;
    for (String name : ops) {
      FloatOp op = FloatOp.valueOf(name);
      require(next + op.arity() <= operands.length, "Step %s lacks operands.", name);
      steps.add(new Step(op, numbers(operands, next, op.arity(), inputCount + steps.size())));
      next += op.arity();
    }
    return new FloatChain(
        inputCount, steps, numbers(outputs, 0, outputs.length, inputCount + steps.size()));
  }

  private static List<Integer> numbers(int[] all, int from, int count, int limit) {
    List<Integer> numbers = new ArrayList<>();
    for (int i = from; i < from + count; i++) {
      require(all[i] >= 0 && all[i] < limit, "A chain uses value %d before it exists.", all[i]);
      numbers.add(all[i]);
    }
    return numbers;
  }

  /** Returns the operands of all steps in one list. */
  public List<Integer> encode() {
    List<Integer> operands = new ArrayList<>();
    for (Step step : steps) {
      operands.addAll(step.operands);
    }
    return operands;
  }

  /** Returns roughly the machine instructions for one element. */
  public int cost() {
    int cost = 0;
    for (Step step : steps) {
      cost += step.op.cost();
    }
    return cost;
  }

  @Override
  public Loop loop(int uniform) {
    var key = new StringBuilder().append(inputCount).append('/').append(uniform).append(outputs);
    for (Step step : steps) {
      key.append(step.op).append(step.operands);
    }
    synchronized (LOOPS) {
      Loop loop = LOOPS.remove(key.toString());
      if (loop == null) {
        loop = new BlockLoop(this, uniform);
        loop = VectorSupport.enabled() ? new TieredLoop(formula(uniform), loop) : loop;
      }
      LOOPS.put(key.toString(), loop);
      if (LOOPS.size() > MAX_SHARED_LOOPS) {
        LOOPS.remove(LOOPS.keySet().iterator().next());
      }
      return loop;
    }
  }

  Formula formula(int uniform) {
    boolean[] isBoolean = new boolean[inputCount + steps.size()];
    for (Step step : steps) {
      for (int i = 0; i < step.operands.size(); i++) {
        isBoolean[step.operands.get(i)] = step.op.takesBoolean(i);
      }
    }
    List<Term> values = new ArrayList<>();
    for (int i = 0; i < inputCount; i++) {
      values.add(Term.input(i, isBoolean[i]));
    }
    for (Step step : steps) {
      values.add(step.op.define(pick(values, step.operands)));
    }
    String name = steps.size() + "_steps_to_" + steps.getLast().op;
    return new Formula(name, values.subList(0, inputCount), uniform, pick(values, outputs), false);
  }

  private static List<Term> pick(List<Term> values, List<Integer> numbers) {
    List<Term> picked = new ArrayList<>();
    for (int number : numbers) {
      picked.add(values.get(number));
    }
    return picked;
  }
}
