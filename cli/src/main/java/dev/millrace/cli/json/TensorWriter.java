package dev.millrace.cli.json;

import static dev.millrace.host.Arguments.invalid;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import java.io.IOException;

/**
 * Writes a tensor of real numbers, booleans or strings as JSON. Every element reads back exactly.
 */
public final class TensorWriter {
  /** How floating-point numbers are spelled. */
  public enum Decimals {
    /** With the fewest digits, as in 1.0E-5. */
    SHORTEST,
    /** As TensorFlow Serving does, as in 1e-05. */
    PRINTF
  }

  private final JsonGenerator json;
  private final HostTensor values;
  private final Decimals decimals;
  private final PrintfDecimal printf = new PrintfDecimal();
  private boolean isBinary;

  public TensorWriter(JsonGenerator json, HostTensor tensor, Decimals decimals) {
    this.json = json;
    this.values = widened(tensor);
    this.decimals = decimals;
  }

  private static HostTensor widened(HostTensor tensor) {
    DType dtype = tensor.dtype();
    return switch (dtype) {
      case STRING, BOOL, FLOAT32, FLOAT64, INT32, INT64, UINT64 -> tensor;
      case FLOAT16, BFLOAT16 -> tensor.cast(DType.FLOAT32);
      default -> {
        if (!dtype.isInteger() && !dtype.isQuantized()) {
          throw invalid("JSON has no values for the tensor type: %s.", dtype);
        }
        yield tensor.cast(DType.INT64);
      }
    };
  }

  /** Writes all strings in Base64, and not only those that are not UTF-8. */
  public void useBase64() {
    isBinary = true;
  }

  /** Writes the tensor as nested lists, or a scalar as it is. */
  public void write() throws IOException {
    write(0, 0);
  }

  /** Writes one slice along the first axis. */
  public void writeRow(int row) throws IOException {
    write(1, row);
  }

  /** Writes all elements in row-major order, with no list around them. */
  public void writeElements() throws IOException {
    for (int i = 0; i < values.size(); i++) {
      writeElement(i);
    }
  }

  /** Writes the slice that has this index among all those that start at an axis. */
  private void write(int axis, int index) throws IOException {
    if (axis == values.rank()) {
      writeElement(index);
      return;
    }
    int count = values.dim(axis);
    json.writeStartArray();
    for (int i = 0; i < count; i++) {
      write(axis + 1, index * count + i);
    }
    json.writeEndArray();
  }

  private void writeElement(int at) throws IOException {
    switch (values.dtype()) {
      case FLOAT32 -> writeFloat(values.floats()[at]);
      case FLOAT64 -> writeDouble(values.doubles()[at]);
      case INT32 -> json.writeNumber(values.ints()[at]);
      case INT64 -> json.writeNumber(values.longs()[at]);
      case UINT64 -> json.writeNumber(Long.toUnsignedString(values.longs()[at]));
      case BOOL -> json.writeBoolean(values.booleans()[at]);
      default -> writeString(values.strings()[at]);
    }
  }

  private void writeFloat(float value) throws IOException {
    if (decimals == Decimals.PRINTF) {
      printf.write(json, value);
    } else {
      json.writeNumber(value);
    }
  }

  private void writeDouble(double value) throws IOException {
    if (decimals == Decimals.PRINTF) {
      printf.write(json, value);
    } else {
      json.writeNumber(value);
    }
  }

  private void writeString(byte[] bytes) throws IOException {
    if (isBinary) {
      JsonBytes.writeBase64(json, bytes);
    } else {
      JsonBytes.write(json, bytes);
    }
  }
}
