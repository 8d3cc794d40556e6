package dev.millrace.simd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FloatChainTest {
  private static final int INPUTS = 4;
  private static final List<FloatOp> OPS = List.of(FloatOp.values());

  @Test
  void blocksGiveTheBitsOfTheGeneratedScalarLoop() {
    var random = new Random(1);
    for (int i = 0; i < 100; i++) {
      FloatChain chain = randomChain(random);
      int uniform = random.nextInt(1 << INPUTS);
      Formula formula = chain.formula(uniform);
      FloatOpTest.assertSameBits(
          formula, new BlockLoop(chain, uniform), LoopGenerator.scalar(formula), random);
    }
  }

  @Test
  void blocksGiveTheBitsOfTheGeneratedVectorLoop() {
    assumeTrue(VectorSupport.enabled());
    var random = new Random(2);
    for (int i = 0; i < 10; i++) {
      FloatChain chain = randomChain(random);
      Formula formula = chain.formula(0b10);
      FloatOpTest.assertSameBits(
          formula, new BlockLoop(chain, 0b10), LoopGenerator.vector(formula), random);
    }
  }

  @Test
  void equalChainsShareALoop() {
    assertThat(randomChain(new Random(3)).loop(1)).isSameAs(randomChain(new Random(3)).loop(1));
  }

  private static FloatChain randomChain(Random random) {
    List<Integer> floats = new ArrayList<>(List.of(0, 1, 2, 3));
    List<Integer> booleans = new ArrayList<>();
    List<FloatChain.Step> steps = new ArrayList<>();
    List<Integer> outputs = new ArrayList<>();
    for (int length = 2 + random.nextInt(12); steps.size() < length; ) {
      FloatOp op = OPS.get(random.nextInt(OPS.size()));
      if (op.takesBoolean(0) && booleans.isEmpty()) {
        continue;
      }
      List<Integer> operands = new ArrayList<>();
      for (int i = 0; i < op.arity(); i++) {
        List<Integer> choices = op.takesBoolean(i) ? booleans : floats;
        operands.add(choices.get(random.nextInt(choices.size())));
      }
      int value = INPUTS + steps.size();
      steps.add(new FloatChain.Step(op, operands));
      (op.givesBoolean() ? booleans : floats).add(value);
      if (steps.size() == length || random.nextInt(3) == 0) {
        outputs.add(value);
      }
    }
    return new FloatChain(INPUTS, steps, outputs);
  }
}
