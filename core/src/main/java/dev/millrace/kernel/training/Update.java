package dev.millrace.kernel.training;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.expr.Elementary;
import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.graph.Attributes;
import dev.millrace.types.DType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.DoublePredicate;
import java.util.stream.Stream;

/** The formula by which one optimizer op changes each element of its variables. */
final class Update {
  /** A condition that a scalar input must meet. */
  record Limit(int input, String name, String expected, DoublePredicate holds) {}

  private final OptimizerInputs inputs;
  private final Attributes attrs;

  /** Names the choices that the formula depends on. */
  private final StringBuilder variant = new StringBuilder();

  private final boolean takesSquareRoot;
  private final List<DType> types;
  private final SequencedMap<Integer, Expr> read = new LinkedHashMap<>();
  private final SequencedMap<Integer, Expr> results = new LinkedHashMap<>();
  private final List<Limit> limits = new ArrayList<>();

  /**
   * Starts a formula for an op whose inputs have these dtypes, a variable's being that of its
   * value.
   */
  Update(OptimizerInputs inputs, Attributes attrs, List<DType> types, boolean takesSquareRoot) {
    this.types = types;
    this.takesSquareRoot = takesSquareRoot;
    this.inputs = inputs;
    this.attrs = attrs;
  }

  /** Returns a scalar input, or what a variable holds before the update. */
  Expr get(String name) {
    return input(inputs.index(name));
  }

  Expr gradient() {
    return input(inputs.gradient());
  }

  private Expr input(int index) {
    return read.computeIfAbsent(
        index, _ -> Expr.input(read.size(), types.get(index)).cast(types.get(inputs.gradient())));
  }

  /** Returns a scalar input, which is checked before each update. */
  Expr get(String name, String expected, DoublePredicate holds) {
    limits.add(new Limit(inputs.index(name), name, expected, holds));
    return get(name);
  }

  boolean has(String input) {
    return inputs.index(input) >= 0;
  }

  boolean flag(String attribute) {
    boolean isSet = attrs.has(attribute) && attrs.getBoolean(attribute);
    variant.append(isSet ? "_" + attribute : "");
    return isSet;
  }

  /** Gives a variable its new value, and returns that. */
  @CanIgnoreReturnValue
  Expr set(String variable, Expr value) {
    results.put(inputs.index(variable), value);
    return value;
  }

  /** Takes a step away from the trained variable. */
  void descend(Expr step) {
    set("var", get("var").sub(step));
  }

  /** Returns {@code base} to the power of minus the input {@code lr_power}. */
  Expr toLearningRatePower(Expr base) {
    Expr power = get(OptimizerInputs.POWER, "zero or negative", value -> value <= 0);
    return takesSquareRoot ? base.sqrt() : Elementary.pow(base, power.neg());
  }

  /** Returns the op's input behind each input, and then each output, of the {@link #formula}. */
  int[] operands() {
    return Stream.concat(read.keySet().stream(), results.keySet().stream())
        .mapToInt(Integer::intValue)
        .toArray();
  }

  /** Returns the value of each input that the update reads, as its formula sees it. */
  List<Expr> reads() {
    return List.copyOf(read.values());
  }

  /** Returns the dtypes in which the op is given its {@link #reads}. */
  List<DType> readTypes() {
    return read.keySet().stream().map(types::get).toList();
  }

  /** Returns the new value of each variable that the update sets. */
  List<Expr> results() {
    return List.copyOf(results.values());
  }

  Formula formula(String op) {
    String name = op + variant + (takesSquareRoot ? "_sqrt" : "");
    return Formula.of(name, readTypes(), results());
  }

  List<Limit> limits() {
    return limits;
  }
}
