package dev.millrace.kernel.array;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cpu.loops.Loop;
import dev.millrace.cpu.loops.Loops;
import dev.millrace.cpu.loops.ScatterLoop;
import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Runs;
import dev.millrace.threads.Workers;
import dev.millrace.types.DType;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** How an update changes the elements that it lands on. */
public enum Combiner {
  UPDATE("Update"),
  ADD("Add"),
  SUB("Sub"),
  MUL("Mul"),
  DIV("Div"),
  MIN("Min"),
  MAX("Max");

  private final String suffix;

  /** By dtype. */
  @SuppressWarnings("ImmutableEnumChecker") // A cache, which no caller can observe.
  private final AtomicReferenceArray<@Nullable Loop> loops =
      new AtomicReferenceArray<>(DType.values().length);

  @SuppressWarnings("ImmutableEnumChecker") // Likewise.
  private final AtomicReferenceArray<@Nullable ScatterLoop> scatters =
      new AtomicReferenceArray<>(DType.values().length);

  Combiner(String suffix) {
    this.suffix = suffix;
  }

  /** Returns the name of the op of a family that combines this way, such as {@code ScatterAdd}. */
  public String op(String family) {
    return family + suffix;
  }

  /** Tells whether elements of this type can be combined. */
  public boolean supports(DType dtype) {
    return switch (this) {
      case UPDATE -> true;
      case ADD -> dtype.isNumeric() || dtype == DType.BOOL || dtype == DType.STRING;
      case SUB -> dtype.isNumeric() || dtype == DType.BOOL;
      case MUL, DIV -> dtype.isNumeric();
      case MIN, MAX -> dtype.isFloating() || dtype.isInteger() || dtype == DType.BOOL;
    };
  }

  /** Throws if {@link #apply} would fail part of the way through these updates. */
  public void check(HostTensor updates) {
    if (this == DIV && updates.dtype().isInteger()) {
      require(
          Arrays.stream(updates.toLongs()).allMatch(value -> value != 0),
          "Integer division by zero.");
    }
  }

  /** Combines {@code count} elements of {@code updates} into those of {@code target}. */
  public void apply(HostTensor target, int t, HostTensor updates, int u, int count) {
    if (this == UPDATE) {
      Runs.copy(updates.array(), u, target.array(), t, count);
    } else {
      loop(target.dtype()).run(target.array(), t, updates.array(), u, target.array(), t, count);
    }
  }

  /** Makes updates of whole rows, as {@link ScatterLoop#run} describes them. */
  @SuppressWarnings("EnumOrdinal") // Only the index of a cache.
  public void scatter(
      HostTensor target,
      int[] rows,
      HostTensor updates,
      int @Nullable [] sources,
      int count,
      int width,
      Workers workers) {
    if (width == 0 || count == 0) {
      return;
    }
    Object to = target.array();
    Object from = updates.array();
    if (this == UPDATE) {
      for (int i = 0; i < count; i++) {
        if (rows[i] >= 0) {
          Runs.copy(from, (sources == null ? i : sources[i]) * width, to, rows[i] * width, width);
        }
      }
      return;
    }
    ScatterLoop loop = scatters.get(target.dtype().ordinal());
    if (loop == null) {
      loop = ScatterLoop.of(formula(target.dtype()));
      scatters.set(target.dtype().ordinal(), loop);
    }
    Object[] arrays = {to, from, to};
    loop.run(arrays, rows, sources, count, target.size() / width, width, workers);
  }

  @SuppressWarnings("EnumOrdinal") // Only the index of a cache.
  private Loop loop(DType dtype) {
    Loop loop = loops.get(dtype.ordinal());
    if (loop == null) {
      loop = Loops.of(formula(dtype)).get(0);
      loops.set(dtype.ordinal(), loop);
    }
    return loop;
  }

  private Formula formula(DType dtype) {
    require(supports(dtype), "Elements of type %s have no arithmetic.", dtype);
    Expr result = combine(Expr.input(0, dtype), Expr.input(1, dtype));
    return Formula.of(op("Scatter"), List.of(dtype, dtype), List.of(result));
  }

  private Expr combine(Expr a, Expr b) {
    if (a.dtype() == DType.BOOL) {
      return combine(a.cast(DType.INT32), b.cast(DType.INT32)).cast(DType.BOOL);
    }
    return switch (this) {
      case UPDATE -> b;
      case ADD -> a.add(b);
      case SUB -> a.sub(b);
      case MUL -> a.mul(b);
      case DIV -> a.div(b);
      case MIN -> b.less(a).select(b, a);
      case MAX -> a.less(b).select(b, a);
    };
  }
}
