package dev.millrace.accelerator.lowering;

import dev.millrace.expr.Conversions;
import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.expr.LibraryFunction;
import dev.millrace.expr.MachineType;
import dev.millrace.host.Storage;
import dev.millrace.types.DType;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Renders a formula as a kernel in the dialect of {@code common.h}. Shapes are arguments: the count
 * and sizes of a {@link Walk}, the steps of the outputs and of each input, and then the buffers of
 * the inputs and of the outputs.
 */
final class FormulaRenderer {
  /**
   * A cheap formula waits for memory, so each item takes this many elements and loads them first.
   */
  private static final int SHARE_IF_CHEAP = 4;

  private static final int MOST_COST_OF_CHEAP = 128;

  /** The library functions that OpenCL and CUDA have under the same names. */
  private static final Set<String> BUILT_IN =
      Set.of(
          "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "asinh", "acosh",
          "pow", "fmod", "hypot", "erf", "erfc");

  private final StringBuilder body = new StringBuilder();
  private final Map<Expr, String> names = new HashMap<>();
  private boolean usesDoubles;
  private boolean isRenderable = true;

  private FormulaRenderer() {}

  /** Returns null if the formula needs a library function, or doubles, that the device lacks. */
  static @Nullable FormulaKernel render(Formula formula, boolean hasDoubles) {
    var renderer = new FormulaRenderer();
    var parameters = new StringBuilder("int count, Sizes sizes, Steps output_steps");
    var arrays = new StringBuilder();
    var loads = new StringBuilder();
    List<String> types = formula.operandTypes().stream().map(renderer::elementType).toList();
    for (int i = 0; i < formula.inputCount(); i++) {
      parameters.append(", Steps steps").append(i);
      arrays.append("%s input%d[SHARE];\n".formatted(types.get(i), i));
      loads.append("input%d[i] = buffer%<d[locate(at, steps%<d)];\n".formatted(i));
    }
    for (int i = 0; i < types.size(); i++) {
      parameters.append(", GLOBAL %s* buffer%d".formatted(types.get(i), i));
    }
    for (int i = 0; i < formula.stored().size(); i++) {
      String result = renderer.name(formula.stored().get(i));
      renderer.body.append(
          "buffer%d[locate(at, output_steps)] = %s;\n".formatted(formula.inputCount() + i, result));
    }
    // An output may be the buffer of an input, so all loads come before any store.
    String text =
        "KERNEL %s(%s) {\n%s%s%s}\n"
            .formatted(FormulaKernel.NAME, parameters, arrays, each(loads), each(renderer.body));
    int share = formula.cost() <= MOST_COST_OF_CHEAP ? SHARE_IF_CHEAP : 1;
    return renderer.isRenderable && (hasDoubles || !renderer.usesDoubles)
        ? new FormulaKernel(new Source(formula.name(), "", text).define("SHARE", share), share)
        : null;
  }

  /** Repeats statements for an item's elements, which are a group's size apart. */
  private static String each(StringBuilder statements) {
    return """
    #pragma unroll
    for (int i = 0; i < SHARE; i++) {
      uint index = (GROUP_INDEX * SHARE + i) * GROUP + ITEM;
      if (index < count) {
        Position at = coordinates(index, sizes);
    %s  }
    }
    """
        .formatted(statements.toString().indent(4));
  }

  private String elementType(DType dtype) {
    Storage storage = Storage.of(dtype);
    usesDoubles |= storage == Storage.DOUBLE;
    isRenderable &= storage != Storage.OBJECT;
    return switch (storage) {
      case BYTE, BOOLEAN -> "signed char";
      case LONG -> "i64";
      default -> storage.name().toLowerCase(Locale.ROOT);
    };
  }

  private static String type(MachineType type) {
    return switch (type) {
      case BOOLEAN -> "bool";
      case LONG -> "i64";
      default -> type.name().toLowerCase(Locale.ROOT);
    };
  }

  /** Returns the variable that holds a value, after declaring it if that is the first use. */
  private String name(Expr value) {
    String name = names.get(value);
    if (name == null) {
      usesDoubles |= value.type() == MachineType.DOUBLE;
      String definition = define(value);
      name = "v" + names.size();
      names.put(value, name);
      body.append("%s %s = %s;\n".formatted(type(value.type()), name, definition));
    }
    return name;
  }

  private String define(Expr value) {
    String type = type(value.type());
    return switch (value.primitive()) {
      case INPUT -> "input%d[i]".formatted(value.immediate());
      case CONSTANT -> constant(value);
      case FROM_HALF -> name(Conversions.fromHalf(value.operand(0)));
      case TO_HALF -> name(Conversions.toHalf(value.operand(0)));
      case APPROXIMATE -> name(value.operand(0));
      case CALL -> builtIn(value.function()) + "(" + String.join(", ", operands(value)) + ")";
      default ->
          spelling(value)
              .replace("uT", value.type() == MachineType.LONG ? "u64" : "uint")
              .replace("T", type)
              .formatted(operands(value).toArray());
    };
  }

  private List<String> operands(Expr value) {
    return value.operands().stream().map(this::name).toList();
  }

  private static String constant(Expr value) {
    return switch (value.type()) {
      case BOOLEAN -> Boolean.toString(value.immediate() != 0);
      case FLOAT, INT -> "as_%s(0x%xu)".formatted(type(value.type()), (int) value.immediate());
      default -> "as_%s((u64)0x%xul)".formatted(type(value.type()), value.immediate());
    };
  }

  /**
   * Returns a format for the operands, in which T is the result's type and uT its unsigned form.
   */
  private static String spelling(Expr value) {
    // Signed overflow is undefined in C, so integers wrap as unsigned ones.
    boolean wraps = value.type().isInteger();
    String distance = "(%s & " + (value.type().bits() - 1) + ")";
    return switch (value.primitive()) {
      case ADD -> wraps ? "as_T(as_uT(%s) + as_uT(%s))" : "%s + %s";
      case SUB -> wraps ? "as_T(as_uT(%s) - as_uT(%s))" : "%s - %s";
      case MUL -> wraps ? "as_T(as_uT(%s) * as_uT(%s))" : "%s * %s";
      case NEG -> wraps ? "as_T(-as_uT(%s))" : "-%s";
      case ABS -> wraps ? "as_T(%s < 0 ? -as_uT(%<s) : as_uT(%<s))" : "fabs(%s)";
      case MIN ->
          wraps
              ? "min(%s, %s)"
              : "%1$s < %2$s || isnan(%1$s) || (%1$s == %2$s && signbit(%1$s)) ? %1$s : %2$s";
      case MAX ->
          wraps
              ? "max(%s, %s)"
              : "%1$s > %2$s || isnan(%1$s) || (%1$s == %2$s && signbit(%2$s)) ? %1$s : %2$s";
      case DIV -> "%s / %s";
      case FMA -> "fma(%s, %s, %s)";
      case SQRT -> "sqrt(%s)";
      case LESS -> "%s < %s";
      case AT_MOST -> "%s <= %s";
      case EQUAL -> "%s == %s";
      case AND -> "%s & %s";
      case OR -> "%s | %s";
      case XOR -> "%s ^ %s";
      case NOT -> "!%s";
      case SHIFT_LEFT -> "as_T(as_uT(%s) << " + distance + ")";
      case SHIFT_RIGHT -> "%s >> " + distance;
      case SHIFT_RIGHT_UNSIGNED -> "as_T(as_uT(%s) >> " + distance + ")";
      case BIT_COUNT -> "popcount(%s)";
      case SELECT -> "%s ? %s : %s";
      case REINTERPRET -> "as_T(%s)";
      case CONVERT -> wraps && value.operand(0).type().isFloating() ? "convert_T_sat(%s)" : "(T)%s";
      default -> throw new IllegalArgumentException(value.primitive().name());
    };
  }

  /** A class that is one function, as Erf is, goes by its own name. */
  private String builtIn(LibraryFunction function) {
    String name =
        function.name().equals("value")
            ? function.owner().getSimpleName().toLowerCase(Locale.ROOT)
            : function.name();
    isRenderable &= BUILT_IN.contains(name);
    return name;
  }
}
