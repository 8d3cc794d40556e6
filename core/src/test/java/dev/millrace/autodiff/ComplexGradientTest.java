package dev.millrace.autodiff;

import static dev.millrace.autodiff.Terms.op;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.graph.Attributes;
import dev.millrace.types.DType;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** Compares gradients by complex numbers with central differences in each part. */
class ComplexGradientTest {
  private static final double STEP = 1e-6;
  private static final Tensor OTHER = complex(0.7, -0.4);

  private static Tensor complex(double real, double imaginary) {
    return op(
        "Complex", Attributes.of("Tout", DType.COMPLEX128), Tf.tensor(real), Tf.tensor(imaginary));
  }

  private static double real(Tensor z) {
    return Terms.real(z).toDoubleArray()[0];
  }

  private static void assertGradient(String name, UnaryOperator<Tensor> f) {
    UnaryOperator<Tensor> loss = z -> Terms.real(f.apply(z).mul(complex(0.3, 1.1)));
    Tensor z = complex(0.6, 0.9);
    var tape = new GradientTape();
    Tensor gradient = tape.gradients(tape.record(() -> loss.apply(z)), z).get(z);
    for (Tensor step : List.of(complex(STEP, 0), complex(0, STEP))) {
      double rise = loss.apply(z.add(step)).sub(loss.apply(z.sub(step))).toDoubleArray()[0];
      assertThat(real(gradient.mul(Terms.conj(step))))
          .as(name)
          .isCloseTo(rise / 2, within(STEP * 1e-6));
    }
  }

  @Test
  void functionsThatAreDifferentiatedThroughTheirResults() {
    for (String name : List.of("Sigmoid", "Tanh", "Reciprocal", "Sqrt", "Rsqrt")) {
      assertGradient(name, z -> op(name, z));
      assertGradient(name + "Grad by the result", z -> op(name + "Grad", z, OTHER));
      assertGradient(name + "Grad by the gradient", z -> op(name + "Grad", OTHER, z));
    }
  }
}
