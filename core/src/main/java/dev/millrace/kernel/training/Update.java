package dev.millrace.kernel.training;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.graph.Attributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.DoublePredicate;

/** The formula by which one optimizer op changes each element of its variables. */
final class Update {
  /** A value in the formula. Its operands come before it in {@link #values}. */
  final class Value {
    final int id = values.size();
    final Operation operation;
    final List<Value> operands;

    /** The index of an input, or the value of a constant. */
    final int immediate;

    /** Whether the value is the same for all elements. */
    final boolean uniform;

    private Value(Operation operation, int immediate, boolean uniform, Value... operands) {
      this.operation = operation;
      this.immediate = immediate;
      this.uniform = uniform;
      this.operands = List.of(operands);
    }

    Value then(Operation unary) {
      return append(new Value(unary, 0, uniform, this));
    }

    Value then(Operation binary, Value other) {
      return append(new Value(binary, 0, uniform && other.uniform, this, other));
    }

    Value add(Value other) {
      return then(Operation.ADD, other);
    }

    Value sub(Value other) {
      return then(Operation.SUB, other);
    }

    Value mul(Value other) {
      return then(Operation.MUL, other);
    }

    Value div(Value other) {
      return then(Operation.DIV, other);
    }

    Value max(Value other) {
      return then(Operation.MAX, other);
    }

    Value square() {
      return mul(this);
    }

    Value sqrt() {
      return then(Operation.SQRT);
    }

    Value sign() {
      return then(Operation.SIGN);
    }

    /** Returns one minus this value. */
    Value complement() {
      return constant(1).sub(this);
    }
  }

  /** A condition that a scalar input must meet. */
  record Limit(int input, String name, String expected, DoublePredicate holds) {}

  private final OptimizerInputs inputs;
  private final Attributes attrs;
  private final List<Value> values = new ArrayList<>();
  private final Map<Integer, Value> read = new HashMap<>();
  private final SequencedMap<Integer, Value> results = new LinkedHashMap<>();
  private final List<Limit> limits = new ArrayList<>();

  Update(OptimizerInputs inputs, Attributes attrs) {
    this.inputs = inputs;
    this.attrs = attrs;
  }

  private Value append(Value value) {
    values.add(value);
    return value;
  }

  Value constant(int value) {
    return append(new Value(Operation.CONSTANT, value, true));
  }

  /** Returns a scalar input, or what a variable holds before the update. */
  Value get(String name) {
    return input(inputs.index(name));
  }

  Value gradient() {
    return input(inputs.gradient());
  }

  private Value input(int index) {
    return read.computeIfAbsent(
        index, _ -> append(new Value(Operation.INPUT, index, inputs.isScalar(index))));
  }

  /** Returns a scalar input, which is checked before each update. */
  Value get(String name, String expected, DoublePredicate holds) {
    limits.add(new Limit(inputs.index(name), name, expected, holds));
    return get(name);
  }

  boolean has(String input) {
    return inputs.index(input) >= 0;
  }

  boolean flag(String attribute) {
    return attrs.has(attribute) && attrs.getBoolean(attribute);
  }

  /** Gives a variable its new value, and returns that. */
  @CanIgnoreReturnValue
  Value set(String variable, Value value) {
    results.put(inputs.index(variable), value);
    return value;
  }

  /** Takes a step away from the trained variable. */
  void descend(Value step) {
    set("var", get("var").sub(step));
  }

  List<Value> values() {
    return values;
  }

  /** Returns the new values by the index of their variable. */
  SequencedMap<Integer, Value> results() {
    return results;
  }

  List<Limit> limits() {
    return limits;
  }
}
