package dev.millrace.kernel.math;

import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.types.DType;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** Ops that build complex numbers and take them apart. */
final class ComplexParts {
  private ComplexParts() {}

  static void register(Kernels kernels) {
    for (String op : List.of("Real", "Imag", "Angle", "ComplexAbs")) {
      kernels.addPlain(op, Operands.SAME, call -> part(op, call));
    }
    kernels.addPlain("Complex", Operands.BROADCAST, ComplexParts::compose);
    kernels.addPlain("Conj", Operands.SAME, ComplexParts::conjugate).only("T", DType::isComplex);
  }

  private static void part(String op, KernelCall call) {
    ToDoubleFunction<Complex> part =
        switch (op) {
          case "Real" -> Complex::re;
          case "Imag" -> Complex::im;
          case "Angle" -> z -> Math.atan2(z.im(), z.re());
          default -> Complex::abs;
        };
    HostTensor input = call.input(0);
    double[] parts = new double[input.size()];
    for (int i = 0; i < parts.length; i++) {
      parts[i] = part.applyAsDouble(element(input, i));
    }
    call.output(0).store(parts);
  }

  private static void compose(KernelCall call) {
    HostTensor output = call.output(0);
    HostTensor re = Operands.flat(call.input(0).cast(DType.FLOAT64), output.shape());
    HostTensor im = Operands.flat(call.input(1).cast(DType.FLOAT64), output.shape());
    for (int i = 0; i < output.size(); i++) {
      set(output, i, re.doubles()[i * Operands.step(re)], im.doubles()[i * Operands.step(im)]);
    }
  }

  private static void conjugate(KernelCall call) {
    HostTensor input = call.input(0);
    HostTensor output = call.outputOver(0, 0);
    for (int i = 0; i < output.size(); i++) {
      Complex z = element(input, i);
      set(output, i, z.re(), -z.im());
    }
  }

  private static Complex element(HostTensor tensor, int index) {
    return tensor.array() instanceof long[] packed
        ? Complex.ofBits(packed[index])
        : (Complex) tensor.objects()[index];
  }

  private static void set(HostTensor tensor, int index, double re, double im) {
    if (tensor.array() instanceof long[] packed) {
      packed[index] = Complex.toBits((float) re, (float) im);
    } else {
      tensor.objects()[index] = new Complex(re, im);
    }
  }
}
