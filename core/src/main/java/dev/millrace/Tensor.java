package dev.millrace;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.host.HostTensor;
import dev.millrace.host.RawBytes;
import dev.millrace.internal.JavaArrays;
import dev.millrace.internal.JavaBuffers;
import dev.millrace.internal.TensorState;
import dev.millrace.internal.TensorText;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * An immutable array of any rank, with a dtype and a shape. It is collected like any other object,
 * and any thread may use it. {@link Tf} makes tensors.
 *
 * {@snippet :
 * Tensor x = Tf.tensor(new float[][] {{1, 2}, {3, 4}});
 * float total = x.matmul(x).reduceSum().toFloat();
 * }
 *
 * <p>The methods that read values give copies. They convert where nothing but precision is lost:
 * any real number reads as a {@code float} or a {@code double}, and an integer as an integer type
 * that holds it. A uint64 reads as the {@code long} with the same bits. Anything else is refused
 * with INVALID_ARGUMENT.
 *
 * <p>{@link #equals} compares identity; {@link #contentEquals} compares values.
 */
public final class Tensor {
  private final TensorState state;

  Tensor(TensorState state) {
    this.state = state;
  }

  TensorState state() {
    return state;
  }

  /** Returns the type of the elements. */
  public DType dtype() {
    return state.dtype();
  }

  /** Returns the dimensions. */
  public Shape shape() {
    return state.value().shape();
  }

  /** Returns the only element. */
  public float toFloat() {
    return ((float[]) single(float.class))[0];
  }

  /** Returns the only element. */
  public double toDouble() {
    return ((double[]) single(double.class))[0];
  }

  /** Returns the only element of an integer tensor. */
  public int toInt() {
    return ((int[]) single(int.class))[0];
  }

  /** Returns the only element of an integer tensor. */
  public long toLong() {
    return ((long[]) single(long.class))[0];
  }

  /** Returns the only element of a bool tensor. */
  public boolean toBoolean() {
    return ((boolean[]) single(boolean.class))[0];
  }

  /** Returns the only element of a string tensor, decoded as UTF-8. */
  public String toText() {
    return ((String[]) single(String.class))[0];
  }

  private Object single(Class<?> element) {
    HostTensor value = state.value();
    if (value.size() != 1) {
      throw invalid("A %s is not a single value.", value);
    }
    return JavaArrays.toFlat(value, element);
  }

  /** Returns the elements in row-major order. */
  public float[] toFloatArray() {
    return (float[]) JavaArrays.toFlat(state.value(), float.class);
  }

  /** Returns the elements in row-major order. */
  public double[] toDoubleArray() {
    return (double[]) JavaArrays.toFlat(state.value(), double.class);
  }

  /** Returns the elements of an integer tensor in row-major order. */
  public int[] toIntArray() {
    return (int[]) JavaArrays.toFlat(state.value(), int.class);
  }

  /** Returns the elements of an integer tensor in row-major order. */
  public long[] toLongArray() {
    return (long[]) JavaArrays.toFlat(state.value(), long.class);
  }

  /** Returns the elements of a bool tensor in row-major order. */
  public boolean[] toBooleanArray() {
    return (boolean[]) JavaArrays.toFlat(state.value(), boolean.class);
  }

  /** Returns the elements of a string tensor in row-major order, decoded as UTF-8. */
  public String[] toTextArray() {
    return (String[]) JavaArrays.toFlat(state.value(), String.class);
  }

  /** Returns the bytes of each element of a string tensor, in row-major order. */
  public byte[][] toByteStrings() {
    HostTensor value = state.value();
    require(dtype() == DType.STRING, "A %s holds no strings.", value);
    byte[][] strings = new byte[value.size()][];
    Arrays.setAll(strings, i -> value.strings()[i].clone());
    return strings;
  }

  /**
   * Returns the elements in nested arrays, as in {@code toArray(float[][].class)}.
   *
   * @param type an array of a primitive type or of {@code String}, with this tensor's rank
   */
  public <T> T toArray(Class<T> type) {
    return JavaArrays.toNested(state.value(), type);
  }

  /** Returns the little-endian bytes of the elements, which must have a fixed size. */
  public ByteBuffer toByteBuffer() {
    return ByteBuffer.wrap(RawBytes.encode(state.value())).order(ByteOrder.LITTLE_ENDIAN);
  }

  /**
   * Writes the elements at a buffer's position, and advances it. A {@link ByteBuffer} gets their
   * little-endian bytes; any other buffer must match the dtype.
   */
  public void writeTo(Buffer target) {
    JavaBuffers.write(state.value(), target);
  }

  /** Tells whether the dtype, the shape and the bits of every element are the same. */
  public boolean contentEquals(Tensor other) {
    return state.value().contentEquals(other.state.value());
  }

  /**
   * Returns the dtype, the shape and the values, as in {@code float32[3] [1, 2.5, 4]}. Of a large
   * tensor it shows the edges.
   */
  @Override
  public String toString() {
    return TensorText.of(state.value());
  }
}
