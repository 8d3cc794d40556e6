package dev.millrace.accelerator.lowering;

import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.graph.Attributes;
import dev.millrace.ops.ElementFunction;
import dev.millrace.ops.Fusion;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * What follows one product or convolution, as {@link Fusion} describes it. Our own kernels apply
 * the bias, the residual and a clamp as they store the sums. What is left, which after a vendor's
 * library is everything, runs as one more kernel.
 */
final class Epilogue {
  /** Computes sums whose operands are not empty. */
  interface Sums {
    void compute(DeviceCall call, DeviceTensor output, Epilogue epilogue);
  }

  /** An activation of the sum of some terms. */
  private record Pass(int terms, String activation) {}

  private static final Map<Pass, FormulaKernel> PASSES = new ConcurrentHashMap<>();

  private final DeviceTensor output;
  private final @Nullable DeviceTensor bias;
  private final @Nullable DeviceTensor residual;
  private final String activation;
  private boolean isAppliedAsStored;

  private Epilogue(
      DeviceTensor output,
      @Nullable DeviceTensor bias,
      @Nullable DeviceTensor residual,
      String activation) {
    this.output = output;
    this.bias = bias;
    this.residual = residual;
    this.activation = activation;
  }

  /** Returns an epilogue that leaves these sums as they are. */
  static Epilogue none(DeviceTensor output) {
    return new Epilogue(output, null, null, Fusion.NO_ACTIVATION);
  }

  /** Returns the kernel of an op with these attributes, whether it is fused or not. */
  static DeviceKernel after(Attributes attrs, Sums sums) {
    String activation = attrs.has(Fusion.ACTIVATION) ? attrs.getString(Fusion.ACTIVATION) : null;
    if (activation != null) {
      var _ = Fusion.Activation.of(activation);
    }
    return call -> {
      DeviceTensor output = call.output(0);
      Epilogue epilogue =
          activation == null
              ? none(output)
              : new Epilogue(output, bias(call, output), residual(call, output), activation);
      boolean hasTerms = true;
      for (int i = 0; i < Math.min(2, call.inputCount()); i++) {
        hasTerms &= call.inputShape(i).elementCount() > 0;
      }
      if (hasTerms) {
        sums.compute(call, output, epilogue);
      } else {
        View.fill(call, output, 0);
      }
      epilogue.finish(call);
    };
  }

  private static @Nullable DeviceTensor bias(DeviceCall call, DeviceTensor output) {
    long size = call.inputShape(Fusion.BIAS_INPUT).elementCount();
    Fusion.checkBias(size, output.shape());
    return size == 0 ? null : call.input(Fusion.BIAS_INPUT);
  }

  private static @Nullable DeviceTensor residual(DeviceCall call, DeviceTensor output) {
    if (call.inputCount() == Fusion.RESIDUAL_INPUT) {
      return null;
    }
    DeviceTensor given = call.input(Fusion.RESIDUAL_INPUT);
    Shape shape = output.shape();
    Fusion.checkResidual(given.shape(), shape);
    return given.shape().equals(shape) ? given : View.broadcast(given, shape).pack(call);
  }

  /** Returns the arguments for {@code EPILOGUE_PARAMETERS}, whose kernel takes over that work. */
  List<Object> asStored() {
    isAppliedAsStored = true;
    Fusion.Activation clamp = Fusion.Activation.of(activation);
    // An absent operand still needs some buffer as its argument.
    return List.of(
        bias != null,
        bias != null ? bias : output,
        Divisor.of(bias != null ? bias.size() : 1),
        residual != null,
        residual != null ? residual : output,
        clamp.low(),
        clamp.high());
  }

  private void finish(DeviceCall call) {
    int width = bias != null ? bias.size() : 1;
    Shape rows = Shape.of(output.size() / width, width);
    List<DeviceTensor> terms = new ArrayList<>(List.of(output.reshape(rows)));
    if (bias != null && !isAppliedAsStored) {
      terms.add(bias.reshape(Shape.of(width)));
    }
    if (residual != null && !isAppliedAsStored) {
      terms.add(residual.reshape(rows));
    }
    boolean activates =
        isAppliedAsStored
            ? Fusion.Activation.of(activation).function() != null
            : !activation.equals(Fusion.NO_ACTIVATION);
    if (activates || terms.size() > 1) {
      PASSES
          .computeIfAbsent(new Pass(terms.size(), activation), Epilogue::render)
          .run(call, terms, terms.subList(0, 1));
    }
  }

  private static FormulaKernel render(Pass pass) {
    List<DType> types = Collections.nCopies(pass.terms, DType.FLOAT32);
    ElementFunction add = ElementFunction.of("AddV2", DType.FLOAT32, 2);
    Expr value =
        Formula.inputs(types).stream().reduce((x, y) -> add.apply(List.of(x, y))).orElseThrow();
    if (!pass.activation.equals(Fusion.NO_ACTIVATION)) {
      value = ElementFunction.of(pass.activation, DType.FLOAT32, 1).apply(List.of(value));
    }
    Formula formula = Formula.of(pass.activation + "_of_sum", types, List.of(value));
    return Objects.requireNonNull(FormulaRenderer.render(formula, false));
  }
}
