package dev.millrace;

import dev.millrace.host.HostTensor;
import dev.millrace.host.RawBytes;
import dev.millrace.internal.JavaArrays;
import dev.millrace.internal.JavaBuffers;
import dev.millrace.internal.Literals;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** The part of {@link Tf} that makes tensors from Java values, which it copies. */
public abstract sealed class TfValues permits TfArrays {
  TfValues() {}

  /** Returns a float32 scalar. */
  public static Tensor tensor(float value) {
    return Literals.of(HostTensor.scalar(value));
  }

  /** Returns a float64 scalar. */
  public static Tensor tensor(double value) {
    return scalar(DType.FLOAT64, value);
  }

  /** Returns an int32 scalar. */
  public static Tensor tensor(int value) {
    return Literals.of(HostTensor.scalar(value));
  }

  /** Returns an int64 scalar. */
  public static Tensor tensor(long value) {
    return Literals.of(HostTensor.scalar(value));
  }

  /** Returns a bool scalar. */
  public static Tensor tensor(boolean value) {
    return Literals.of(HostTensor.scalar(value));
  }

  /** Returns a string scalar, encoded as UTF-8. */
  public static Tensor tensor(String value) {
    return Literals.of(HostTensor.scalar(value));
  }

  /** Returns a float32 vector. */
  public static Tensor tensor(float... values) {
    return tensor(Shape.of(values.length), values);
  }

  /** Returns a float64 vector. */
  public static Tensor tensor(double... values) {
    return tensor(Shape.of(values.length), values);
  }

  /** Returns an int32 vector. */
  public static Tensor tensor(int... values) {
    return tensor(Shape.of(values.length), values);
  }

  /** Returns an int64 vector. */
  public static Tensor tensor(long... values) {
    return tensor(Shape.of(values.length), values);
  }

  /** Returns a bool vector. */
  public static Tensor tensor(boolean... values) {
    return tensor(Shape.of(values.length), values);
  }

  /** Returns a string vector, encoded as UTF-8. */
  public static Tensor tensor(String... values) {
    return tensor(Shape.of(values.length), values);
  }

  /**
   * Returns the tensor that nested arrays spell out, such as a {@code float[][]} or a {@code
   * String[][][]}. Bytes become int8 and shorts int16.
   *
   * @throws MillraceException with INVALID_ARGUMENT if the rows differ in length
   */
  public static Tensor tensor(Object[] rows) {
    return Literals.of(JavaArrays.toTensor(rows));
  }

  /** Returns a float32 tensor from its elements in row-major order. */
  public static Tensor tensor(Shape shape, float... values) {
    return Literals.of(JavaArrays.toTensor(shape, values));
  }

  /** Returns a float64 tensor from its elements in row-major order. */
  public static Tensor tensor(Shape shape, double... values) {
    return Literals.of(JavaArrays.toTensor(shape, values));
  }

  /** Returns an int32 tensor from its elements in row-major order. */
  public static Tensor tensor(Shape shape, int... values) {
    return Literals.of(JavaArrays.toTensor(shape, values));
  }

  /** Returns an int64 tensor from its elements in row-major order. */
  public static Tensor tensor(Shape shape, long... values) {
    return Literals.of(JavaArrays.toTensor(shape, values));
  }

  /** Returns a bool tensor from its elements in row-major order. */
  public static Tensor tensor(Shape shape, boolean... values) {
    return Literals.of(JavaArrays.toTensor(shape, values));
  }

  /** Returns a string tensor from its elements in row-major order, encoded as UTF-8. */
  public static Tensor tensor(Shape shape, String... values) {
    return Literals.of(JavaArrays.toTensor(shape, values));
  }

  /**
   * Returns a tensor of a buffer's remaining elements, whose type gives the dtype. The buffer's
   * position stays as it is.
   */
  public static Tensor tensor(Shape shape, Buffer values) {
    return Literals.of(JavaBuffers.toTensor(shape, values));
  }

  /**
   * Returns a tensor of any dtype of fixed size from its little-endian bytes, such as an image's
   * pixels as uint8. The buffer's position stays as it is.
   */
  public static Tensor tensor(DType dtype, Shape shape, ByteBuffer bytes) {
    return Literals.of(RawBytes.decode(dtype, shape, bytes.duplicate()));
  }

  /**
   * Returns a scalar of any numeric dtype.
   *
   * @throws MillraceException with INVALID_ARGUMENT if an integer dtype cannot hold the number
   */
  public static Tensor scalar(DType dtype, Number value) {
    return Literals.scalar(dtype, value);
  }

  /** Returns a string scalar of any bytes, such as an encoded image. */
  public static Tensor byteString(byte[] value) {
    return Literals.of(HostTensor.wrap(DType.STRING, Shape.scalar(), new byte[][] {value.clone()}));
  }

  /** Returns a string vector of any bytes, such as a batch of encoded images. */
  public static Tensor byteStrings(byte[]... values) {
    byte[][] copies = new byte[values.length][];
    Arrays.setAll(copies, i -> values[i].clone());
    return Literals.of(HostTensor.wrap(DType.STRING, Shape.of(values.length), copies));
  }
}
