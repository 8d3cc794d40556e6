package dev.millrace.cli.json;

import static dev.millrace.host.Arguments.invalid;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.google.errorprone.annotations.FormatMethod;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.io.IOException;
import java.math.BigInteger;
import java.util.Arrays;

/**
 * Collects the elements of one input from nested JSON lists, in the dtype that the input has. A
 * floating-point input rounds them to its precision; an integer that would change is refused.
 *
 * <p>The messages hold the phrases that clients of TensorFlow Serving look for.
 */
public final class TensorReader {
  private static final int UNSEEN = -1;
  private static final int FIRST_CAPACITY = 16;

  private final JsonInput input;
  private final JsonParser parser;
  private final String name;
  private final DType dtype;

  // Only one of these arrays is used, as the dtype decides.
  private float[] floats = {};
  private double[] doubles = {};
  private long[] longs = {};
  private byte[][] strings = {};
  private int size;

  /** The length of the first list on each level of the value that is being read. */
  private int[] dims = new int[4];

  private int rank;
  private int rows;
  private Shape rowShape = Shape.scalar();

  public TensorReader(JsonInput input, String name, DType dtype) {
    this.input = input;
    this.parser = input.parser();
    this.name = name;
    this.dtype = dtype;
  }

  /** Reads the value at the current token as a whole tensor. */
  public HostTensor read() throws IOException {
    return tensor(value());
  }

  /** Reads the value at the current token as one more row, of the same shape as the others. */
  public void addRow() throws IOException {
    Shape shape = value();
    if (rows > 0 && !shape.equals(rowShape)) {
      throw shape.elementCount() == rowShape.elementCount()
          ? ragged("Expecting shape %s but got: %s", rowShape, shape)
          : ragged(
              "Expecting tensor size: %d but got: %d",
              rowShape.elementCount(), shape.elementCount());
    }
    rowShape = shape;
    rows++;
  }

  /** Returns the number of rows so far. */
  public int rows() {
    return rows;
  }

  /** Returns the rows as one tensor. */
  public HostTensor stacked() {
    return tensor(Shape.of(rows).concat(rowShape));
  }

  private Shape value() throws IOException {
    JsonToken token = parser.currentToken();
    if (token != JsonToken.START_ARRAY) {
      element(token);
      return Shape.scalar();
    }
    rank = UNSEEN;
    list(0);
    return Shape.of(Arrays.copyOf(dims, rank));
  }

  private void list(int level) throws IOException {
    boolean isFirst = rank == UNSEEN;
    if (isFirst) {
      makeRoomFor(level);
    } else if (level >= rank) {
      throw ragged("Encountered list at unexpected level: %d", level);
    }
    int count = 0;
    for (JsonToken token; (token = parser.nextToken()) != JsonToken.END_ARRAY; count++) {
      if (token == JsonToken.START_ARRAY) {
        list(level + 1);
        continue;
      }
      if (rank == UNSEEN) {
        rank = level + 1;
      } else if (rank != level + 1) {
        throw ragged("%s was found at incorrect level: %d", input.quoted(), level + 1);
      }
      element(token);
    }
    if (rank == UNSEEN) {
      rank = level + 1;
    }
    if (isFirst) {
      dims[level] = count;
    } else if (dims[level] != count) {
      throw ragged(
          "Encountered list at unexpected size: %d, where the first has %d", count, dims[level]);
    }
  }

  private void makeRoomFor(int level) {
    // One dimension is left for the rows.
    int limit = Math.min(input.maxDepth(), Shape.MAX_RANK - 1);
    if (level >= limit) {
      throw invalid(
          "Input '%s' exceeds maximum recursion depth: its lists may be nested %d deep.",
          name, limit);
    }
    if (level == dims.length) {
      dims = Arrays.copyOf(dims, 2 * level);
    }
  }

  @FormatMethod
  private MillraceException ragged(String format, Object... arguments) {
    return invalid(
        "The rows of input '%s' differ in shape. %s.", name, format.formatted(arguments));
  }

  private void element(JsonToken token) throws IOException {
    if (dtype == DType.FLOAT32 && token.isNumeric()) {
      if (size == floats.length) {
        floats = Arrays.copyOf(floats, grown(Float.BYTES));
      }
      // By way of a double, as TensorFlow Serving and NumPy round.
      floats[size++] = (float) parser.getDoubleValue();
    } else {
      otherElement(token);
    }
  }

  private void otherElement(JsonToken token) throws IOException {
    if (dtype.isInteger() && token == JsonToken.VALUE_NUMBER_INT) {
      add(integer());
    } else if (isReal() && token.isNumeric()) {
      if (size == doubles.length) {
        doubles = Arrays.copyOf(doubles, grown(Double.BYTES));
      }
      doubles[size++] = parser.getDoubleValue();
    } else if (dtype == DType.BOOL && token.isBoolean()) {
      add(token == JsonToken.VALUE_TRUE ? 1 : 0);
    } else if (dtype == DType.STRING && token == JsonToken.VALUE_STRING) {
      add(input.utf8());
    } else if (dtype == DType.STRING && token == JsonToken.START_OBJECT) {
      byte[] bytes = input.base64Object();
      if (bytes == null) {
        throw invalid(
            "Input '%s' has an object that is not formatted correctly for base64 data. Write {\"b64\": \"...\"}.",
            name);
      }
      add(bytes);
    } else {
      throw cannotHold();
    }
  }

  private boolean isReal() {
    return dtype.isFloating() || dtype.isComplex();
  }

  private long integer() throws IOException {
    int bits = Byte.SIZE * dtype.byteSize();
    if (parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER) {
      BigInteger value = parser.getBigIntegerValue();
      if (dtype == DType.UINT64 && value.signum() > 0 && value.bitLength() <= bits) {
        return value.longValue();
      }
      throw cannotHold();
    }
    long value = parser.getLongValue();
    boolean fits =
        dtype.isUnsigned()
            ? value >= 0 && Long.SIZE - Long.numberOfLeadingZeros(value) <= bits
            : value >> (bits - 1) == value >> (Long.SIZE - 1);
    if (!fits) {
      throw cannotHold();
    }
    return value;
  }

  private MillraceException cannotHold() throws IOException {
    return invalid(
        "Input '%s' has dtype %s, which cannot hold %s. The value is not of expected type: %s.",
        name,
        dtype,
        input.quoted(),
        switch (dtype) {
          case FLOAT16 -> "half";
          case FLOAT32 -> "float";
          case FLOAT64 -> "double";
          default -> dtype.toString();
        });
  }

  private void add(long value) {
    if (size == longs.length) {
      longs = Arrays.copyOf(longs, grown(Long.BYTES));
    }
    longs[size++] = value;
  }

  private void add(byte[] value) {
    if (size == strings.length) {
      strings = Arrays.copyOf(strings, grown(Long.BYTES));
    }
    strings[size++] = value;
  }

  /** Returns the next length of the full array, once the budget has allowed it. */
  private int grown(int bytesPerElement) {
    int capacity = Math.clamp(2L * size, FIRST_CAPACITY, Storage.MAX_ELEMENTS);
    input.charge((long) bytesPerElement * (capacity - size));
    return capacity;
  }

  private HostTensor tensor(Shape shape) {
    input.charge((long) size * Storage.bytesPerElement(dtype));
    if (size == 0) {
      return HostTensor.zeros(dtype, shape);
    }
    return switch (dtype) {
      case FLOAT32 -> HostTensor.wrap(dtype, shape, Arrays.copyOf(floats, size));
      case STRING -> HostTensor.wrap(dtype, shape, Arrays.copyOf(strings, size));
      default ->
          isReal()
              ? HostTensor.of(dtype, shape, Arrays.copyOf(doubles, size))
              : HostTensor.ofLongs(dtype, shape, Arrays.copyOf(longs, size));
    };
  }
}
