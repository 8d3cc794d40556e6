package dev.millrace.cpu.loops;

import dev.millrace.cpu.jit.VectorSupport;
import dev.millrace.expr.Formula;
import dev.millrace.ops.Chain;
import dev.millrace.ops.ElementFunction;
import dev.millrace.types.DType;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The loops of one formula, one for each set of inputs that are uniform. They are generated when
 * first needed, and all users of an equal formula share them, and so their compiled code.
 */
public final class Loops {
  private static final int MAX_SHARED = 1024;

  /** By a text that only equal formulas have, the least recently used first. */
  private static final Map<String, Loops> SHARED = new LinkedHashMap<>(16, 0.75f, true);

  /** HotSpot would interpret a long formula for 60,000 elements, or else for some 200 calls. */
  private static final int CALLS_TO_LEAVE_INTERPRETER = 256;

  private static final int LONG_FORMULA = 12;

  private final Formula formula;
  private final @Nullable Chain chain;
  private final int cost;
  private volatile @Nullable Variant variants;

  private record Variant(int uniform, Loop loop, @Nullable Variant next) {}

  private Loops(Formula formula, @Nullable Chain chain) {
    if (!formula.isWellTyped()) {
      throw new IllegalArgumentException(
          formula.name() + " is not defined for " + formula.operandTypes());
    }
    this.formula = formula;
    this.chain = chain;
    this.cost = formula.cost();
  }

  public static Loops of(ElementFunction function) {
    String key = function.toString();
    Loops known = find(key);
    return known != null ? known : share(key, new Loops(function.formula(), null));
  }

  public static Loops of(Chain chain) {
    String key = chain.toString();
    Loops known = find(key);
    return known != null ? known : share(key, new Loops(chain.formula(), chain));
  }

  /** Returns the loops of a formula whose name, with its dtypes, sets it apart from all others. */
  public static Loops of(Formula formula) {
    String key = formula.name().concat(formula.operandTypes().toString());
    Loops known = find(key);
    return known != null ? known : share(key, new Loops(formula, null));
  }

  /** Returns the loops of a function whose operands and result are float32. */
  public static Loops ofFloats(String function, int arity) {
    return of(ElementFunction.of(function, DType.FLOAT32, arity));
  }

  private static synchronized @Nullable Loops find(String key) {
    return SHARED.get(key);
  }

  private static synchronized Loops share(String key, Loops loops) {
    Loops earlier = SHARED.putIfAbsent(key, loops);
    if (SHARED.size() > MAX_SHARED) {
      SHARED.remove(SHARED.keySet().iterator().next());
    }
    return earlier != null ? earlier : loops;
  }

  /** Returns roughly the machine instructions for one element. */
  public int cost() {
    return cost;
  }

  /**
   * Returns the loop for one mix of ranges and single values.
   *
   * @param uniform has bit {@code i} set if input {@code i} is one value for all elements
   */
  public Loop get(int uniform) {
    Loop loop = existing(uniform);
    return loop != null ? loop : create(uniform);
  }

  private @Nullable Loop existing(int uniform) {
    Variant variant = variants;
    while (variant != null && variant.uniform != uniform) {
      variant = variant.next;
    }
    return variant == null ? null : variant.loop;
  }

  private synchronized Loop create(int uniform) {
    Loop loop = existing(uniform);
    if (loop == null) {
      var source =
          new LoopSource(formula, uniform, chain == null && LoopSource.mayBeDirect(formula));
      loop = chain != null ? new BlockLoop(chain, uniform) : scalar(source);
      if (VectorSupport.enabled() && source.lanes() > 1) {
        loop = new TieredLoop(source, loop);
      } else if (VectorSupport.reliesOnCompiler() && Stages.suits(formula)) {
        loop = new StagedLoop(source, loop, Tiers.PATIENCE_OF_OP);
      }
      variants = new Variant(uniform, loop, variants);
    }
    return loop;
  }

  private Loop scalar(LoopSource source) {
    Loop loop = LoopGenerator.scalar(source);
    Object[] arrays = new Object[formula.operandTypes().size()];
    int[] offsets = new int[arrays.length];
    for (int i = 0; i < CALLS_TO_LEAVE_INTERPRETER && cost > LONG_FORMULA; i++) {
      loop.run(arrays, offsets, 0);
    }
    return loop;
  }
}
