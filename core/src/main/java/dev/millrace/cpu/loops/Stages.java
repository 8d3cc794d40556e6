package dev.millrace.cpu.loops;

import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.INT32;

import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.expr.Masks;
import dev.millrace.expr.Primitive;
import dev.millrace.types.DType;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A formula, cut into loops that C2 vectorizes, which pass values on in {@link StageRows}. Such a
 * loop is short, and does not take floats as bits, so that is done by a copy between two loops.
 */
final class Stages {
  /** C2 vectorizes only a loop of up to 60 nodes. The rest go to counting and to range checks. */
  private static final int MAX_NODES = 30;

  private static final int NODES_OF_ACCESS = 3;

  private interface Stage {
    void run(StageRows rows, int count);
  }

  private final LoopSource source;
  private final List<Stage> stages = new ArrayList<>();
  private final int[] outputRows;
  private final @Nullable Loop whole;
  private int rowCount;

  /** The values that are computed for each element, in order. */
  private final List<Expr> steps = new ArrayList<>();

  /** For each value, the last of the steps that reads it, or their number for an output. */
  private final Map<Expr, Integer> lastUse = new HashMap<>();

  /** The rows of the varying inputs, and of the steps that the stages so far have stored. */
  private final Map<Expr, Integer> rows = new HashMap<>();

  private final BitSet busy = new BitSet();

  /** Cuts a formula that {@link #suits}. */
  Stages(Formula formula, int uniform) {
    source = new LoopSource(Masks.lower(formula), uniform, false);
    rowCount = inputRow(formula.inputCount());
    for (int i = 0; i < formula.inputCount(); i++) {
      busy.set(inputRow(i));
    }
    listSteps();
    for (int from = 0, to; from < steps.size(); from = to) {
      to = from + 1;
      while (to < steps.size() && mayShareLoop(from, to + 1)) {
        to++;
      }
      stages.add(isCopy(steps.get(from)) ? copyStage(from) : loopStage(from, to));
    }
    outputRows = source.formula().stored().stream().mapToInt(this::row).toArray();
    boolean isOneLoop = stages.size() == 1 && !formula.operandTypes().contains(DType.BOOL);
    whole = isOneLoop ? LoopGenerator.scalar(source) : null;
  }

  /** Returns the formula as one loop, if C2 vectorizes that where its operands share an index. */
  @Nullable Loop whole() {
    return whole;
  }

  /** Tells whether a formula can be cut. A stage may read all its inputs, and some rows too. */
  static boolean suits(Formula formula) {
    return formula.inputCount() + MAX_NODES / NODES_OF_ACCESS <= Formula.MAX_INPUTS
        && Masks.suits(formula);
  }

  static int inputRow(int input) {
    return 2 * input;
  }

  int outputRow(int output) {
    return outputRows[output];
  }

  int rowCount() {
    return rowCount;
  }

  /** Computes the first elements of the outputs' rows from those of the inputs' rows. */
  void run(StageRows working, int count) {
    for (int i = 0; i < stages.size(); i++) {
      stages.get(i).run(working, count);
    }
  }

  /** Orders the steps by how many copies lead to them, so that there are few loops. */
  private void listSteps() {
    Map<Expr, Integer> depths = new HashMap<>();
    Set<Expr> values = new LinkedHashSet<>(source.varying());
    values.addAll(source.formula().stored()); // A uniform output must still fill its row.
    for (Expr value : values) {
      int depth = 0;
      for (Expr operand : value.operands()) {
        depth = Math.max(depth, depths.getOrDefault(operand, 0));
      }
      // Copies are at odd depths, and loops at even ones.
      depths.put(
          value, value.primitive() == Primitive.REINTERPRET ? (depth + 1) | 1 : (depth + 1) & -2);
      if (isInput(value) && !source.isUniform((int) value.immediate())) {
        rows.put(value, inputRow((int) value.immediate()));
      } else {
        steps.add(value);
      }
    }
    steps.sort(Comparator.comparing(step -> depths.getOrDefault(step, 0)));
    for (int i = 0; i < steps.size(); i++) {
      for (Expr operand : steps.get(i).operands()) {
        lastUse.put(operand, i);
      }
    }
    source.formula().stored().forEach(output -> lastUse.put(output, steps.size()));
  }

  private static boolean isInput(Expr value) {
    return value.primitive() == Primitive.INPUT;
  }

  private boolean isCopy(Expr step) {
    return step.primitive() == Primitive.REINTERPRET
        && (rows.containsKey(step.operand(0)) || steps.contains(step.operand(0)));
  }

  private int row(Expr value) {
    return Objects.requireNonNull(rows.get(value));
  }

  private boolean isNeededFrom(int step, Expr value) {
    return lastUse.getOrDefault(value, 0) >= step;
  }

  private boolean mayShareLoop(int from, int to) {
    int accesses = reads(from, to).size() + writes(from, to).size();
    return !isCopy(steps.get(from))
        && !isCopy(steps.get(to - 1))
        && to - from + NODES_OF_ACCESS * accesses <= MAX_NODES;
  }

  private Set<Expr> reads(int from, int to) {
    Set<Expr> read = new LinkedHashSet<>();
    steps.subList(from, to).forEach(step -> read.addAll(step.operands()));
    read.retainAll(rows.keySet());
    return read;
  }

  private List<Expr> writes(int from, int to) {
    return steps.subList(from, to).stream().filter(step -> isNeededFrom(to, step)).toList();
  }

  /** Frees the rows that these steps are the last to read, and gives rows to what they store. */
  private void assignRows(int from, int to) {
    for (Expr value : reads(from, to)) {
      // A formula may have several values for one input, so the rows of inputs are never reused.
      if (!isNeededFrom(to, value) && !isInput(value)) {
        busy.clear(row(value));
      }
    }
    for (Expr value : writes(from, to)) {
      int row = value.dtype() == FLOAT32 ? 0 : 1;
      while (busy.get(row)) {
        row += 2;
      }
      busy.set(row);
      rows.put(value, row);
      rowCount = Math.max(rowCount, row + 1);
    }
  }

  private Stage copyStage(int step) {
    assignRows(step, step + 1);
    int from = row(steps.get(step).operand(0));
    int to = row(steps.get(step));
    return (working, count) -> working.copyBits(from, to, count);
  }

  private Stage loopStage(int from, int to) {
    List<Integer> operands = new ArrayList<>();
    Map<Expr, Expr> known = new HashMap<>();
    List<Expr> stored = writes(from, to).stream().map(x -> fromRows(x, operands, known)).toList();
    int uniform = 0;
    for (int i = 0; i < operands.size(); i++) {
      int row = operands.get(i);
      uniform |= row % 2 == 0 && source.isUniform(row / 2) ? 1 << i : 0;
    }
    assignRows(from, to);
    writes(from, to).forEach(value -> operands.add(row(value)));
    List<DType> types = operands.stream().map(row -> row % 2 == 0 ? FLOAT32 : INT32).toList();
    var formula = new Formula(source.formula().name(), types, stored);
    Loop loop = LoopGenerator.scalar(new LoopSource(formula, uniform, false));
    int[] which = operands.stream().mapToInt(row -> row).toArray();
    return (working, count) -> working.run(loop, which, count);
  }

  /** Returns a value in terms of the rows that exist so far, which it adds to {@code operands}. */
  private Expr fromRows(Expr value, List<Integer> operands, Map<Expr, Expr> known) {
    Expr result = known.get(value);
    if (result == null) {
      if (isInput(value) || rows.containsKey(value)) {
        int row = isInput(value) ? inputRow((int) value.immediate()) : row(value);
        if (!operands.contains(row)) {
          operands.add(row);
        }
        result = Expr.input(operands.indexOf(row), value.dtype());
      } else {
        result =
            value.with(value.operands().stream().map(x -> fromRows(x, operands, known)).toList());
      }
      known.put(value, result);
    }
    return result;
  }
}
