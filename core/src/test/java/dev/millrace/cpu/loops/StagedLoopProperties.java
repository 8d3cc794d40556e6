package dev.millrace.cpu.loops;

import static dev.millrace.types.DType.BOOL;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.INT32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.expr.Elementary;
import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.ops.ElementFunction;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** A formula in stages has the bits of its one scalar loop. */
class StagedLoopProperties {
  private static final List<Formula> ACTIVATIONS =
      Stream.of(
              "Swish",
              "Sigmoid",
              "Tanh",
              "Exp",
              "Expm1",
              "Log",
              "Log1p",
              "Erf",
              "Erfc",
              "Softplus",
              "Elu",
              "Relu6",
              "Floor",
              "Sign",
              "Rsqrt")
          .map(name -> ElementFunction.of(name, FLOAT32, 1).formula())
          .toList();

  private static Loop staged(LoopSource source) {
    assertThat(Stages.suits(source.formula())).as(source.formula().name()).isTrue();
    return new StagedLoop(source, LoopGenerator.scalar(source), 0);
  }

  @Example
  void activationsKeepTheirBitsOverTheWholeRangeAndAtTheirLimits() {
    float[] x = new float[1 << 16];
    float[] limits = {0, 87.33654f, 80, 89, 8.162363f, 3.6431465f, 9.38f, Float.MAX_VALUE};
    for (int i = 0; i < x.length; i++) {
      int nearLimit = Float.floatToRawIntBits(limits[i / 16 % limits.length]) + i % 8 - 3;
      int sign = (i / 8) << 31;
      x[i] = Float.intBitsToFloat(i < 16 * limits.length ? nearLimit ^ sign : i * 0x10001);
    }
    for (Formula formula : ACTIVATIONS) {
      var source = new LoopSource(formula, 0, true);
      float[] expected = new float[x.length];
      float[] inPlace = x.clone();
      LoopGenerator.scalar(source).run(x, 0, expected, 0, x.length);
      staged(source).run(inPlace, 0, inPlace, 0, x.length);
      assertThat(Arrays.mismatch(inPlace, expected)).as(formula.name()).isEqualTo(-1);
    }
  }

  @Property(tries = 200, seed = "1", shrinking = ShrinkingMode.OFF)
  void randomFormulasKeepTheirBits(@ForAll long seed) {
    var random = new Random(seed);
    var source = new LoopSource(randomFormula(random), random.nextInt(8), false);
    Samples.assertSameBits(
        source, LoopGenerator.scalar(source), staged(source), 128 + random.nextInt(5000), random);
  }

  private static Formula randomFormula(Random random) {
    var types = List.of(FLOAT32, FLOAT32, random.nextBoolean() ? BOOL : FLOAT32);
    List<Expr> values = Formula.inputs(types);
    Expr flag = values.removeLast().cast(BOOL);
    for (int steps = random.nextInt(12); steps > 0; steps--) {
      Expr x = values.getLast();
      Expr y = values.get(random.nextInt(values.size()));
      Expr z = values.get(random.nextInt(values.size()));
      values.add(
          switch (random.nextInt(9)) {
            case 0 -> x.mul(y);
            case 1 -> x.sub(y);
            case 2 -> flag.select(x, y);
            case 3 -> x.less(y).xor(flag).select(z, x);
            case 4 -> x.atMost(y).cast(FLOAT32);
            case 5 -> x.is(y).or(flag.not()).zeroOr(z);
            case 6 -> x.clamp(random.nextInt(-2, 2), random.nextInt(-1, 3));
            case 7 -> x.cast(INT32).less(y.cast(INT32)).select(y, z);
            default -> Elementary.exp(y);
          });
    }
    List<Expr> outputs = new ArrayList<>(values);
    outputs.removeIf(_ -> random.nextInt(3) > 0);
    outputs.add(values.getLast());
    return Formula.of("Random", types, outputs);
  }
}
