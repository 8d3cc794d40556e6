package dev.millrace.cli.serve.rest;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.cli.json.JsonInput;
import dev.millrace.proto.Example;
import dev.millrace.proto.Feature;
import dev.millrace.proto.Features;
import dev.millrace.shaded.protobuf.ByteString;
import dev.millrace.shaded.protobuf.UnsafeByteOperations;
import dev.millrace.types.MillraceException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The body of a classify or regress request. A feature's kind follows from how its values are
 * written: 1 and true are int64, and 1.0 is a float. The messages hold the phrases that clients of
 * TensorFlow Serving look for.
 */
public final class ExamplesJson {
  // What each takes at most, in the message that is built and then serialized.
  private static final int BYTES_PER_EXAMPLE = 80;
  private static final int BYTES_PER_FEATURE = 320;
  private static final int BYTES_PER_VALUE = 40;

  private final Body body;
  private final List<ByteString> examples = new ArrayList<>();
  private ByteString context = ByteString.EMPTY;
  private @Nullable String signature;

  private ExamplesJson(Body body) {
    this.body = body;
  }

  public static ExamplesJson read(Body body) {
    var request = new ExamplesJson(body);
    body.forEachMember(request::readMember);
    require(!request.examples.isEmpty(), "The key 'examples' is expected and was not found.");
    return request;
  }

  /** Returns the signature's name, which is empty if the request has none. */
  public String signature() {
    return signature == null ? "" : signature;
  }

  /** Returns the serialized example that holds the features which all examples share. */
  public ByteString context() {
    return context;
  }

  /** Returns the serialized examples. */
  public List<ByteString> examples() {
    return examples;
  }

  private void readMember(String key, JsonInput input) throws IOException {
    switch (key) {
      case Body.SIGNATURE_NAME -> {
        String name = Body.signatureName(input);
        signature = signature == null ? name : signature;
      }
      case "context" -> context = example(input);
      case "examples" -> readExamples(input);
      default -> input.skip();
    }
  }

  private void readExamples(JsonInput input) throws IOException {
    require(examples.isEmpty(), "Not formatted correctly: the key 'examples' appears twice.");
    require(
        input.parser().currentToken() == JsonToken.START_ARRAY,
        "Expecting 'examples' value to be an list/array, with one object for each example.");
    while (input.parser().nextToken() != JsonToken.END_ARRAY) {
      body.checkRows(examples.size() + 1);
      examples.add(example(input));
    }
    require(!examples.isEmpty(), "The 'examples' value is an empty array.");
  }

  private static ByteString example(JsonInput input) throws IOException {
    JsonParser parser = input.parser();
    if (parser.currentToken() != JsonToken.START_OBJECT) {
      throw invalid("Example must be JSON object, not %s.", input.quoted());
    }
    var features = Features.newBuilder();
    for (String name; (name = parser.nextFieldName()) != null; ) {
      input.charge(BYTES_PER_FEATURE + 2L * name.length());
      var feature = Feature.newBuilder();
      if (parser.nextToken() == JsonToken.START_ARRAY) {
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          addValue(input, name, feature);
        }
      } else {
        addValue(input, name, feature);
      }
      features.putFeature(name, feature.build());
    }
    Example example = Example.newBuilder().setFeatures(features).build();
    input.charge(BYTES_PER_EXAMPLE + (long) example.getSerializedSize());
    return example.toByteString();
  }

  private static void addValue(JsonInput input, String name, Feature.Builder feature)
      throws IOException {
    JsonParser parser = input.parser();
    input.charge(BYTES_PER_VALUE);
    switch (parser.currentToken()) {
      case VALUE_TRUE -> addInteger(1, name, feature);
      case VALUE_FALSE -> addInteger(0, name, feature);
      case VALUE_NUMBER_INT -> {
        if (parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER) {
          throw invalid("Feature: %s has %s. Only int64_t is supported.", name, input.quoted());
        }
        addInteger(parser.getLongValue(), name, feature);
      }
      case VALUE_NUMBER_FLOAT -> {
        requireKind(Feature.KindCase.FLOAT_LIST, name, feature);
        feature.getFloatListBuilder().addValue((float) parser.getDoubleValue());
      }
      case VALUE_STRING -> addBytes(input.utf8(), name, feature);
      case START_OBJECT -> {
        byte[] bytes = input.base64Object();
        if (bytes == null) {
          throw unexpected(name, "Object");
        }
        addBytes(bytes, name, feature);
      }
      case START_ARRAY -> throw unexpected(name, "Array");
      default -> throw unexpected(name, "Null");
    }
  }

  private static void addInteger(long value, String name, Feature.Builder feature) {
    requireKind(Feature.KindCase.INT64_LIST, name, feature);
    feature.getInt64ListBuilder().addValue(value);
  }

  private static void addBytes(byte[] value, String name, Feature.Builder feature) {
    requireKind(Feature.KindCase.BYTES_LIST, name, feature);
    feature.getBytesListBuilder().addValue(UnsafeByteOperations.unsafeWrap(value));
  }

  private static void requireKind(Feature.KindCase kind, String name, Feature.Builder feature) {
    Feature.KindCase earlier = feature.getKindCase();
    if (earlier != kind && earlier != Feature.KindCase.KIND_NOT_SET) {
      throw invalid(
          "Values of different kinds in feature: %s expecting type: %s, as its first value has.",
          name, earlier.name().replace("_LIST", "").toLowerCase(Locale.ROOT));
    }
  }

  private static MillraceException unexpected(String name, String type) {
    return invalid("Feature: %s has element with unexpected JSON type: %s.", name, type);
  }
}
