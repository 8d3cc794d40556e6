package dev.millrace.kernel.math;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;

/** Range and LinSpace. */
final class Sequences {
  private Sequences() {}

  static void register(Kernels kernels) {
    kernels.addPlain("Range", Sequences::rangeShape, Sequences::range);
    kernels.addPlain("LinSpace", Sequences::linSpaceShape, Sequences::linSpace);
  }

  private static void rangeShape(ShapeContext shapes) {
    for (int i = 0; i < 3; i++) {
      // Old graphs give vectors of one element, which TensorFlow's kernel still takes.
      Shape shape = shapes.input(i);
      require(
          shape.rank() <= 0 || shape.isCompatibleWith(Shape.of(1)),
          "The start, limit and delta must be scalars, but one has shape %s.",
          shape);
    }
    HostTensor start = shapes.value(0);
    HostTensor limit = shapes.value(1);
    HostTensor delta = shapes.value(2);
    shapes.setOutput(
        0,
        start == null || limit == null || delta == null
            ? Shape.ofRank(1)
            : Shape.of(rangeLength(start, limit, delta)));
  }

  private static long rangeLength(HostTensor start, HostTensor limit, HostTensor delta) {
    double step = delta.asDouble();
    DType dtype = delta.dtype();
    double span = limit.asDouble() - start.asDouble();
    int direction =
        dtype.isInteger() ? Long.compare(limit.asLong(), start.asLong()) : (int) Math.signum(span);
    if (step == 0 || direction * step < 0) {
      throw invalid("Steps of %s never lead from %s to %s.", text(delta), text(start), text(limit));
    }
    double length = Math.ceil(Math.abs(Operands.round(Operands.round(span, dtype) / step, dtype)));
    require(length < 0x1p62, "A range cannot have %s elements.", length);
    if (!dtype.isInteger() || direction == 0) {
      return (long) length;
    }
    long distance = direction * (limit.asLong() - start.asLong());
    return Long.divideUnsigned(distance - 1, direction * delta.asLong()) + 1;
  }

  private static String text(HostTensor scalar) {
    return scalar.dtype().isInteger()
        ? Long.toString(scalar.asLong())
        : Double.toString(scalar.asDouble());
  }

  private static void range(KernelCall call) {
    HostTensor output = call.output(0);
    DType dtype = output.dtype();
    HostTensor values = Operands.workspace(output, Operands.wide(dtype));
    if (values.array() instanceof long[] out) {
      long start = call.input(0).asLong();
      long delta = call.input(2).asLong();
      for (int i = 0; i < values.size(); i++) {
        out[i] = start + i * delta;
      }
    } else {
      fill(values, call.input(0).asDouble(), call.input(2).asDouble(), dtype);
    }
    Operands.finish(values, output);
  }

  private static void fill(HostTensor values, double start, double step, DType dtype) {
    for (int i = 0; i < values.size(); i++) {
      values.doubles()[i] = start + Operands.round(i * step, dtype);
    }
  }

  private static void linSpaceShape(ShapeContext shapes) {
    for (int i = 0; i < 3; i++) {
      shapes.input(i, 0);
    }
    HostTensor count = shapes.value(2);
    require(count == null || count.asLong() > 0, "The number of values must be positive.");
    shapes.setOutput(0, Shape.of(count == null ? Shape.UNKNOWN : count.asLong()));
  }

  private static void linSpace(KernelCall call) {
    HostTensor output = call.output(0);
    DType dtype = output.dtype();
    HostTensor values = Operands.workspace(output, DType.FLOAT64);
    double start = call.input(0).asDouble();
    double stop = call.input(1).asDouble();
    int last = output.size() - 1;
    fill(values, start, Operands.round(Operands.round(stop - start, dtype) / last, dtype), dtype);
    values.doubles()[last] = stop;
    values.doubles()[0] = start;
    Operands.finish(values, output);
  }
}
