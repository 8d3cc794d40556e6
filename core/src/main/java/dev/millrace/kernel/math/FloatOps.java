package dev.millrace.kernel.math;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.simd.FloatOp;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells which {@link FloatOp} an op is, on float32 and boolean tensors. */
public final class FloatOps {
  private static final Map<String, FloatOp> BY_OP = new HashMap<>(Predicates.OPS);

  private static final Set<String> BROADCASTING =
      new HashSet<>(List.of("SelectV2", "LogicalAnd", "LogicalOr"));

  static {
    for (UnaryOp op : UnaryOp.values()) {
      put(op.opName, op.onFloats);
    }
    for (BinaryOp op : BinaryOp.values()) {
      if (op.broadcasts()) {
        BROADCASTING.add(op.opName);
      }
      put(op.opName, op.onFloats);
    }
    for (Comparison op : Comparison.values()) {
      BROADCASTING.add(op.opName);
      put(op.opName, op.onFloats);
    }
    put("SelectV2", FloatOp.SELECT);
    put("ClipByValue", FloatOp.CLIP);
    put("BiasAdd", FloatOp.ADD);
    put("BiasAddV1", FloatOp.ADD);
  }

  private FloatOps() {}

  private static void put(String op, @Nullable FloatOp function) {
    if (function != null) {
      BY_OP.put(op, function);
    }
  }

  /**
   * Returns the function that an op applies to its inputs, broadcast as NumPy does, or null. If it
   * has one more operand than the op has inputs, that is the attribute {@code alpha}.
   */
  public static @Nullable FloatOp of(String op, Attributes attrs) {
    FloatOp function = BY_OP.get(op);
    return function == null || BiasAdd.isChannelsFirst(attrs) || Comparison.isLenient(attrs)
        ? null
        : function;
  }

  /** Returns the function of each op, whatever its attributes say of layouts and shapes. */
  public static Map<String, FloatOp> byOp() {
    return Collections.unmodifiableMap(BY_OP);
  }

  /** Tells whether an op of several inputs takes any whose shapes broadcast together. */
  public static boolean broadcasts(String op) {
    return BROADCASTING.contains(op);
  }

  /** Returns the function of one operand that raises it to this power, or null. */
  public static @Nullable FloatOp power(HostTensor exponent) {
    float value = exponent.size() == 1 ? exponent.floats()[0] : Float.NaN;
    if (value == 1) {
      return FloatOp.COPY;
    } else if (value == 2) {
      return FloatOp.SQUARE;
    } else if (value == 3) {
      return FloatOp.CUBE;
    } else if (value == -1) {
      return FloatOp.RECIPROCAL;
    } else if (value == 0.5f) {
      return FloatOp.HALF_POWER;
    }
    return value == -0.5f ? FloatOp.MINUS_HALF_POWER : null;
  }
}
