package dev.millrace.cli;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.millrace.TensorSpec;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;

/** Reads nested JSON arrays as a tensor of the dtype that an input expects. Nothing is rounded. */
final class JsonLiteral {
  private static final int MAX_QUOTED = 60;

  private final TensorSpec spec;
  private final JsonParser parser;
  private final List<Object> elements = new ArrayList<>();

  private JsonLiteral(TensorSpec spec, JsonParser parser) {
    this.spec = spec;
    this.parser = parser;
  }

  /** Tells whether a value is meant as JSON, whatever files there are. */
  static boolean looksLikeOne(String text) {
    return text.startsWith("[")
        || text.startsWith("\"")
        || text.matches("true|false|-?[0-9.]*[0-9]");
  }

  static HostTensor parse(String text, TensorSpec spec) {
    var factory = JsonFactory.builder().enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS).build();
    try (JsonParser parser = factory.createParser(text)) {
      var literal = new JsonLiteral(spec, parser);
      require(parser.nextToken() != null, "Input '%s' has no value after '='.", spec.name());
      Shape shape = literal.value();
      require(
          parser.nextToken() == null,
          "Input '%s' has several values. Put them in one array.",
          spec.name());
      return literal.tensor(shape);
    } catch (IOException e) {
      throw StatusCode.INVALID_ARGUMENT.error(
          e,
          "The value of input '%s' is neither JSON nor a file that exists: %s. Write it like %s.",
          spec.name(),
          shortened(text),
          spec.dtype() == DType.STRING ? "'[\"some text\"]'" : "'[[1, 2, 3]]'");
    }
  }

  private static String shortened(String text) {
    return text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text;
  }

  /** Collects the elements of the value at the current token, and returns its shape. */
  private Shape value() throws IOException {
    if (parser.currentToken() != JsonToken.START_ARRAY) {
      elements.add(element());
      return Shape.scalar();
    }
    Shape row = Shape.scalar();
    int rows = 0;
    for (; parser.nextToken() != JsonToken.END_ARRAY; rows++) {
      Shape next = value();
      require(
          rows == 0 || next.equals(row),
          "The rows of input '%s' differ in shape: %s and %s.",
          spec.name(),
          row,
          next);
      row = next;
    }
    return Shape.of(rows).concat(row);
  }

  private Object element() throws IOException {
    DType dtype = spec.dtype();
    JsonToken token = parser.currentToken();
    if (dtype == DType.STRING && token == JsonToken.VALUE_STRING) {
      return parser.getText().getBytes(UTF_8);
    } else if (dtype == DType.BOOL && token.isBoolean()) {
      return parser.getBooleanValue() ? 1L : 0L;
    } else if ((dtype.isFloating() || dtype.isComplex()) && token.isNumeric()) {
      return parser.getDoubleValue();
    } else if (dtype.isInteger()
        && token == JsonToken.VALUE_NUMBER_INT
        && fits(parser.getBigIntegerValue())) {
      return parser.getBigIntegerValue().longValue();
    }
    throw invalid(
        "Input '%s' has dtype %s, which cannot hold %s.",
        spec.name(),
        dtype,
        shortened(
            token == JsonToken.VALUE_STRING ? '"' + parser.getText() + '"' : parser.getText()));
  }

  private boolean fits(BigInteger value) {
    int bits = Byte.SIZE * spec.dtype().byteSize();
    return spec.dtype().isUnsigned()
        ? value.signum() >= 0 && value.bitLength() <= bits
        : value.bitLength() < bits;
  }

  private HostTensor tensor(Shape shape) {
    DType dtype = spec.dtype();
    if (dtype == DType.STRING) {
      return HostTensor.wrap(
          dtype, shape, elements.stream().map(byte[].class::cast).toArray(byte[][]::new));
    }
    return dtype.isFloating() || dtype.isComplex()
        ? HostTensor.of(dtype, shape, elements.stream().mapToDouble(Double.class::cast).toArray())
        : HostTensor.ofLongs(dtype, shape, elements.stream().mapToLong(Long.class::cast).toArray());
  }
}
