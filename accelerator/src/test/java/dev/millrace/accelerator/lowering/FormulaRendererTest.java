package dev.millrace.accelerator.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Context;
import dev.millrace.bridge.Bridge;
import dev.millrace.compiler.analysis.BuiltinKernels;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.OpSignature;
import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.OpKernel;
import dev.millrace.ops.Chain;
import dev.millrace.ops.ElementFunction;
import dev.millrace.runtime.Engine;
import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs every formula on the device and on the CPU, which the core's tests hold to the references. A
 * dtype's formulas are the steps of a few chains, since each program takes the driver a while.
 */
class FormulaRendererTest {
  private static final int COUNT = 600;
  private static final int STEPS_IN_A_CHAIN = 64;
  private static final double[] EDGES = {
    0,
    -0.0,
    1,
    -1,
    0.5,
    -2.5,
    6,
    40,
    -40,
    Double.NaN,
    Double.POSITIVE_INFINITY,
    Double.NEGATIVE_INFINITY
  };

  private final Random random = new Random(1);

  @ParameterizedTest
  @EnumSource(
      names = {
        "FLOAT16",
        "BFLOAT16",
        "FLOAT32",
        "FLOAT64",
        "COMPLEX64",
        "BOOL",
        "INT8",
        "INT16",
        "INT32",
        "INT64",
        "UINT8",
        "UINT16",
        "UINT32",
        "UINT64"
      })
  void everyFormulaAgreesWithTheCpu(DType dtype) {
    List<DType> types = List.of(dtype, dtype, dtype, DType.BOOL, DType.FLOAT32);
    HostTensor[] inputs = types.stream().map(this::sample).toArray(HostTensor[]::new);
    List<Chain.Step> steps =
        functions(dtype).stream().map(function -> step(function, types)).toList();
    assertThat(steps).hasSizeGreaterThan(15);
    try (Context context = TestDevice.open()) {
      Engine engine = Bridge.eager(context).engine();
      for (int first = 0; first < steps.size(); first += STEPS_IN_A_CHAIN) {
        List<Chain.Step> some =
            steps.subList(first, Math.min(steps.size(), first + STEPS_IN_A_CHAIN));
        var chain =
            new Chain(
                types,
                some,
                IntStream.range(0, some.size()).mapToObj(i -> types.size() + i).toList());
        HostTensor[] expected = run(engine, chain, "CPU", inputs);
        HostTensor[] actual = run(engine, chain, TestDevice.TYPE, inputs);
        for (int i = 0; i < some.size(); i++) {
          compare(some.get(i).function(), expected[i], actual[i].fetched());
        }
      }
    }
  }

  private static List<ElementFunction> functions(DType dtype) {
    List<ElementFunction> functions = new ArrayList<>();
    for (OpKernel kernel : BuiltinKernels.all()) {
      DType other = dtype.isComplex() ? DType.FLOAT32 : DType.COMPLEX64;
      Attributes attrs =
          Attributes.of("T", dtype).with("Tout", other).with("SrcT", dtype).with("DstT", dtype);
      if (ElementFunction.isDefined(kernel.name()) && kernel.unsupported(attrs) == null) {
        functions.add(ElementFunction.of(kernel.signature(), attrs));
      }
    }
    for (DType target : DType.values()) {
      if (target.isNumeric() || target == DType.BOOL) {
        functions.add(new ElementFunction(ElementFunction.CAST, List.of(dtype), target));
      }
    }
    List<ElementFunction> renderable =
        functions.stream()
            .filter(function -> FormulaRenderer.render(function.formula(), true) != null)
            .toList();
    assertThat(renderable)
        .containsAll(functions.stream().filter(ElementFunction::isArithmetic).toList());
    return renderable;
  }

  private static Chain.Step step(ElementFunction function, List<DType> inputs) {
    List<DType> types = function.operandTypes();
    return new Chain.Step(
        function,
        IntStream.range(0, types.size())
            .mapToObj(i -> types.get(i) == inputs.get(i) ? i : inputs.lastIndexOf(types.get(i)))
            .toList());
  }

  private HostTensor sample(DType dtype) {
    Shape shape = Shape.of(COUNT);
    if (dtype.isInteger()) {
      return HostTensor.ofLongs(
          dtype,
          shape,
          random.longs(COUNT).map(bits -> bits % 2 == 0 ? bits : bits % 70).toArray());
    }
    double[] values = new double[COUNT];
    Arrays.setAll(
        values,
        i ->
            i % 3 == 0 || random.nextInt(4) == 0
                ? random.nextGaussian(0, 3)
                : EDGES[random.nextInt(EDGES.length)]);
    if (dtype.isComplex()) {
      return HostTensor.wrap(
          dtype,
          shape,
          IntStream.range(0, COUNT)
              .mapToLong(i -> Complex.toBits((float) values[i], (float) values[COUNT - 1 - i]))
              .toArray());
    }
    return HostTensor.of(dtype, shape, values);
  }

  private static HostTensor[] run(Engine engine, Chain chain, String device, HostTensor[] inputs) {
    OpSignature op = BuiltinKernels.find(Chain.OP).signature();
    Attributes attrs = chain.attributes(Shape.of(COUNT)).with("Tin", chain.inputTypes());
    HostTensor[] results =
        engine
            .prepare(Chain.OP, op, attrs, "/device:" + device + ":0", engine.newLibrary())
            .run(inputs, new Cancellation());
    assertThat(results[0].resident() == null).as("on the CPU").isEqualTo(device.equals("CPU"));
    return results;
  }

  private static HostTensor parts(HostTensor complex) {
    double[] parts =
        Arrays.stream(complex.toComplexes())
            .flatMapToDouble(z -> DoubleStream.of(z.re(), z.im()))
            .toArray();
    return HostTensor.of(DType.FLOAT32, Shape.of(parts.length), parts);
  }

  /** OpenCL allows its own functions an error of up to 16 ulps. */
  private static void compare(ElementFunction function, HostTensor expected, HostTensor actual) {
    DType dtype = expected.dtype();
    if (dtype.isComplex()) {
      compare(function, parts(expected), parts(actual));
      return;
    } else if (!dtype.isFloating()) {
      assertThat(actual.array()).as("%s", function).isEqualTo(expected.array());
      return;
    }
    double tolerance =
        dtype == DType.FLOAT64
            ? 0x1p-48
            : dtype == DType.FLOAT32 ? 0x1p-19 : dtype == DType.FLOAT16 ? 0x1p-10 : 0x1p-7;
    double[] want = expected.toDoubles();
    double[] got = actual.toDoubles();
    for (int i = 0; i < want.length; i++) {
      if (!Double.isFinite(want[i])
          || !(Math.abs(got[i] - want[i]) <= tolerance * Math.abs(want[i]))) {
        assertThat((Object) got[i]).as("element %d of %s", i, function).isEqualTo(want[i]);
      }
    }
  }
}
