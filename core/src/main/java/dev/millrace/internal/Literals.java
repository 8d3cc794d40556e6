package dev.millrace.internal;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;

/** Makes the tensors that a program writes down. While it is traced, they become constants. */
public final class Literals {
  private Literals() {}

  /** A literal that was written while a device was requested. */
  private static final class Placed extends ReadyState {
    final String request;

    Placed(HostTensor value, String request) {
      super(value, null);
      this.request = request;
    }
  }

  /** Tells whether a tensor is a literal that was written while this device was requested. */
  public static boolean isWrittenOn(String device, Tensor tensor) {
    return Bridge.state(tensor) instanceof Placed placed && placed.request.equals(device);
  }

  public static Tensor of(HostTensor value) {
    OpScope scope = OpScope.entered();
    if (scope == null) {
      return Bridge.tensor(value);
    }
    GraphBuilder graph = scope.graph();
    String request = graph == null ? scope.device() : scope.eager().device();
    Tensor literal =
        request.isEmpty() ? Bridge.tensor(value) : Bridge.tensor(new Placed(value, request));
    if (graph != null) {
      graph.onLiteral(literal);
    }
    return literal;
  }

  /** Returns a scalar of a numeric dtype. An integer dtype must hold the number exactly. */
  public static Tensor scalar(DType dtype, Number number) {
    if (dtype == DType.FLOAT32) {
      return of(HostTensor.scalar(number.floatValue()));
    }
    require(dtype.isNumeric(), "The number %s cannot be a %s.", number, dtype);
    if (!dtype.isInteger()) {
      return of(HostTensor.of(dtype, Shape.scalar(), number.doubleValue()));
    }
    long whole = number.longValue();
    HostTensor value = HostTensor.ofLongs(dtype, Shape.scalar(), whole);
    if ((double) whole != number.doubleValue()
        || value.asLong() != whole
        || (whole < 0 && dtype.isUnsigned())) {
      throw invalid(
          "The number %s does not fit the dtype %s. Cast the tensor first.", number, dtype);
    }
    return of(value);
  }

  /** Returns sizes or indices as an int32 vector, or as an int64 one if they need that. */
  public static Tensor indices(long... values) {
    boolean narrow = true;
    for (long value : values) {
      narrow &= value == (int) value;
    }
    return of(HostTensor.vector(values.clone()).cast(narrow ? DType.INT32 : DType.INT64));
  }
}
