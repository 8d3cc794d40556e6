package dev.millrace.kernel.strings;

import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.graph.Attributes;
import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.threads.Workers;
import dev.millrace.types.DType;
import java.util.function.IntFunction;

/** Prints each element as C's {@code printf} does. */
final class AsString {
  private static final int COST_PER_NUMBER = 60;

  private AsString() {}

  static Kernel prepare(KernelSetup setup) {
    Attributes attrs = setup.attrs();
    DType dtype = setup.inputType(0);
    String fill = attrs.getString("fill");
    require(
        fill.length() <= 1 && "-+0 #".contains(fill),
        "The fill is '%s', but must be one of '-', '+', '0', '#' and a space.",
        fill);
    var format =
        new Printf(
            fill.isEmpty() ? Printf.NO_FLAG : fill.charAt(0),
            attrs.getInt("width"),
            attrs.getInt("precision"));
    Printf.Notation notation = notation(attrs);
    require(
        dtype.isFloating()
            || dtype.isComplex()
            || (format.precision() < 0 && notation == Printf.Notation.FIXED),
        "Precision and notation apply to floating-point numbers, not to %s.",
        dtype);
    if (dtype.isInteger() && dtype != DType.UINT64 && fill.isEmpty() && format.width() <= 0) {
      return AsString::printIntegers;
    }
    if (dtype == DType.FLOAT32 && notation == Printf.Notation.FIXED) {
      return call -> printFloats(call, format);
    }
    return call -> {
      IntFunction<String> printer = printer(call.input(0), format, notation);
      HostTensor output = call.output(0);
      for (int i = 0; i < output.size(); i++) {
        output.strings()[i] = printer.apply(i).getBytes(ISO_8859_1);
      }
    };
  }

  private static Printf.Notation notation(Attributes attrs) {
    boolean scientific = attrs.getBoolean("scientific");
    if (attrs.getBoolean("shortest")) {
      require(!scientific, "The notation cannot be both scientific and shortest.");
      return Printf.Notation.SHORTEST;
    }
    return scientific ? Printf.Notation.SCIENTIFIC : Printf.Notation.FIXED;
  }

  private static void printIntegers(KernelCall call) {
    HostTensor input = call.input(0);
    long[] values = input.dtype() == DType.INT64 ? input.longs() : input.toLongs();
    byte[][] output = call.output(0).strings();
    for (int i = 0; i < input.size(); i++) {
      output[i] = NumberSyntax.decimal(values[i]);
    }
  }

  private static void printFloats(KernelCall call, Printf format) {
    float[] values = call.input(0).floats();
    byte[][] output = call.output(0).strings();
    Workers.RangeTask task =
        (from, to) -> {
          for (int i = from; i < to; i++) {
            output[i] = format.fixedFloat(values[i]);
          }
        };
    call.workers().forRanges(call.input(0).size(), COST_PER_NUMBER, task);
  }

  private static IntFunction<String> printer(
      HostTensor input, Printf format, Printf.Notation notation) {
    DType dtype = input.dtype();
    if (dtype.isInteger()) {
      long[] values = input.toLongs();
      return i -> dtype.isUnsigned() ? format.unsigned(values[i]) : format.signed(values[i]);
    }
    if (dtype.isFloating()) {
      double[] values = input.toDoubles();
      return i -> format.real(values[i], notation);
    }
    if (dtype.isComplex()) {
      Complex[] z = input.toComplexes();
      return i ->
          "(" + format.real(z[i].re(), notation) + "," + format.real(z[i].im(), notation) + ")";
    }
    return switch (dtype) {
      case BOOL -> i -> String.valueOf(input.booleans()[i]);
      case STRING -> i -> format.text(new String(input.strings()[i], ISO_8859_1));
      default -> i -> String.valueOf(input.objects()[i]);
    };
  }
}
