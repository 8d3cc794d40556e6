package dev.millrace.kernel.training;

import dev.millrace.expr.Expr;
import dev.millrace.expr.MachineType;
import dev.millrace.expr.Primitive;
import dev.millrace.host.HostTensor;
import dev.millrace.ops.Chain;
import dev.millrace.ops.ElementFunction;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/**
 * An {@link Update} as a chain of element-wise ops, which is the form that accelerators take.
 *
 * @param chain takes the values that the update reads and then the constants, and gives the values
 *     that it sets
 */
record UpdateChain(Chain chain, List<HostTensor> constants) {
  /** Returns null if the update uses a function that is not built from plain arithmetic. */
  static @Nullable UpdateChain of(Update update) {
    List<Expr> reads = update.reads();
    SequencedSet<Expr> needed = new LinkedHashSet<>(reads);
    collect(update.results(), needed);
    List<Expr> inputs = new ArrayList<>(reads);
    List<DType> types = new ArrayList<>(update.readTypes());
    List<HostTensor> constants = new ArrayList<>();
    needed.removeAll(reads);
    for (Expr value : needed) {
      if (value.primitive() == Primitive.CONSTANT && value.type().isFloating()) {
        inputs.add(value);
        constants.add(constant(value));
        types.add(wideType(value));
      } else if (functionOf(value.primitive()) == null) {
        return null;
      }
    }
    needed.removeAll(inputs);

    var builder = new Builder(types);
    Map<Expr, Integer> numbers = new HashMap<>();
    for (int i = 0; i < inputs.size(); i++) {
      DType wide = wideType(inputs.get(i));
      numbers.put(inputs.get(i), types.get(i) == wide ? i : builder.cast(i, wide));
    }
    for (Expr value : needed) {
      List<Integer> operands = value.operands().stream().map(numbers::get).toList();
      String function = Objects.requireNonNull(functionOf(value.primitive()));
      numbers.put(value, builder.add(function, operands, wideType(value)));
    }
    List<Integer> outputs = new ArrayList<>();
    for (Expr result : update.results()) {
      outputs.add(builder.cast(Objects.requireNonNull(numbers.get(result)), result.dtype()));
    }
    return new UpdateChain(new Chain(types, builder.steps, outputs), constants);
  }

  /** Adds values that are not there yet, each after its operands. */
  private static void collect(Collection<Expr> values, SequencedSet<Expr> order) {
    for (Expr value : values) {
      if (!order.contains(value)) {
        collect(value.operands(), order);
        order.add(value);
      }
    }
  }

  private static @Nullable String functionOf(Primitive primitive) {
    return switch (primitive) {
      case ADD -> "AddV2";
      case SUB -> "Sub";
      case MUL -> "Mul";
      case DIV -> "RealDiv";
      case SQRT -> "Sqrt";
      case MAX -> "Maximum";
      case NEG -> "Neg";
      case ABS -> "Abs";
      case LESS -> "Less";
      case EQUAL -> "Equal";
      case SELECT -> "SelectV2";
      default -> null;
    };
  }

  /** A chain rounds each step to its dtype, but an update of narrow floats only its results. */
  private static DType wideType(Expr value) {
    return value.type() == MachineType.FLOAT ? DType.FLOAT32 : value.dtype();
  }

  private static HostTensor constant(Expr value) {
    double number =
        value.type() == MachineType.FLOAT
            ? Float.intBitsToFloat((int) value.immediate())
            : Double.longBitsToDouble(value.immediate());
    return HostTensor.of(wideType(value), Shape.scalar(), number);
  }

  /** Appends steps, and returns the number of each one's result. */
  private static final class Builder {
    private final List<DType> types;
    private final List<Chain.Step> steps = new ArrayList<>();

    Builder(List<DType> inputTypes) {
      this.types = new ArrayList<>(inputTypes);
    }

    int cast(int operand, DType dtype) {
      return add(ElementFunction.CAST, List.of(operand), dtype);
    }

    int add(String name, List<Integer> operands, DType result) {
      var function = new ElementFunction(name, operands.stream().map(types::get).toList(), result);
      steps.add(new Chain.Step(function, operands));
      types.add(result);
      return types.size() - 1;
    }
  }
}
