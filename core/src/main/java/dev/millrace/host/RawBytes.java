package dev.millrace.host;

import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Moves fixed-size elements to and from little-endian bytes, the layout of every file format. */
public final class RawBytes {
  private RawBytes() {}

  /** Returns a tensor made from all the remaining bytes, which must be exactly enough. */
  public static HostTensor decode(DType dtype, Shape shape, ByteBuffer bytes) {
    long expected = (long) Storage.sizeOf(shape) * width(dtype);
    if (bytes.remaining() != expected) {
      throw Arguments.invalid(
          "A %s%s takes %d bytes, but there are %d.", dtype, shape, expected, bytes.remaining());
    }
    HostTensor tensor = HostTensor.zeros(dtype, shape);
    read(bytes, tensor, 0, tensor.size());
    return tensor;
  }

  /** Returns the bytes of a whole tensor. */
  public static byte[] encode(HostTensor tensor) {
    long length = (long) tensor.size() * width(tensor.dtype());
    var bytes = ByteBuffer.allocate(Storage.sizeOf(Shape.of(length)));
    write(tensor, 0, tensor.size(), bytes);
    return bytes.array();
  }

  /** Fills {@code count} elements from {@code offset} on, and advances the buffer. */
  public static void read(ByteBuffer source, HostTensor tensor, int offset, int count) {
    ByteBuffer bytes = take(source, count * width(tensor.dtype()));
    switch (tensor.array()) {
      case float[] a -> bytes.asFloatBuffer().get(a, offset, count);
      case double[] a -> bytes.asDoubleBuffer().get(a, offset, count);
      case short[] a -> bytes.asShortBuffer().get(a, offset, count);
      case int[] a -> bytes.asIntBuffer().get(a, offset, count);
      case long[] a -> bytes.asLongBuffer().get(a, offset, count);
      case byte[] a -> bytes.get(a, offset, count);
      case boolean[] a -> {
        for (int i = 0; i < count; i++) {
          a[offset + i] = bytes.get() != 0;
        }
      }
      default -> {
        for (int i = 0; i < count; i++) {
          tensor.objects()[offset + i] = new Complex(bytes.getDouble(), bytes.getDouble());
        }
      }
    }
  }

  /** Writes {@code count} elements from {@code offset} on, and advances the buffer. */
  public static void write(HostTensor tensor, int offset, int count, ByteBuffer target) {
    ByteBuffer bytes = take(target, count * width(tensor.dtype()));
    switch (tensor.array()) {
      case float[] a -> bytes.asFloatBuffer().put(a, offset, count);
      case double[] a -> bytes.asDoubleBuffer().put(a, offset, count);
      case short[] a -> bytes.asShortBuffer().put(a, offset, count);
      case int[] a -> bytes.asIntBuffer().put(a, offset, count);
      case long[] a -> bytes.asLongBuffer().put(a, offset, count);
      case byte[] a -> bytes.put(a, offset, count);
      case boolean[] a -> {
        for (int i = 0; i < count; i++) {
          bytes.put((byte) (a[offset + i] ? 1 : 0));
        }
      }
      default -> {
        for (int i = 0; i < count; i++) {
          var value = (Complex) tensor.objects()[offset + i];
          bytes.putDouble(value.re()).putDouble(value.im());
        }
      }
    }
  }

  private static ByteBuffer take(ByteBuffer buffer, int length) {
    ByteBuffer part = buffer.slice(buffer.position(), length).order(ByteOrder.LITTLE_ENDIAN);
    buffer.position(buffer.position() + length);
    return part;
  }

  private static int width(DType dtype) {
    if (dtype.byteSize() == 0) {
      throw Arguments.invalid("Elements of type %s have no fixed size in bytes.", dtype);
    }
    return dtype.byteSize();
  }
}
