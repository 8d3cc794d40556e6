package dev.millrace.cli.serve.rest;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.bridge.Bridge;
import dev.millrace.cli.json.JsonInput;
import dev.millrace.cli.json.TensorReader;
import dev.millrace.model.ModelFunction;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The body of a predict request: rows under "instances", or whole tensors under "inputs". The
 * messages hold the phrases that clients of TensorFlow Serving look for.
 */
public final class PredictJson {
  private static final String ROWS = "instances";
  private static final String COLUMNS = "inputs";

  private final Body body;
  private final Function<String, ModelFunction> signatures;
  private final Map<String, Tensor> tensors = new HashMap<>();
  private @Nullable String signature;
  private @Nullable String form;

  /**
   * The signature by whose dtypes the tensors were read, which may turn out to be the wrong one.
   */
  private String assumed = "";

  private PredictJson(Body body, Function<String, ModelFunction> signatures) {
    this.body = body;
    this.signatures = signatures;
  }

  /**
   * Reads a request. That takes one pass, unless it is faulty or names its signature last.
   *
   * @param signatures finds a signature by its name, or the default one by an empty name
   */
  public static PredictJson read(Body body, Function<String, ModelFunction> signatures) {
    var request = new PredictJson(body, signatures);
    try {
      request.scan(true);
    } catch (MillraceException e) {
      if (e.code() == StatusCode.RESOURCE_EXHAUSTED) {
        throw e;
      }
      // A fault of the whole document comes first, and a later name may put this one right.
      request.scan(false);
      if (request.signature().equals(request.assumed)) {
        throw e;
      }
    }
    if (!request.signature().equals(request.assumed)) {
      request.scan(true);
    }
    return request;
  }

  /** Returns the signature's name, which is empty if the request has none. */
  public String signature() {
    return signature == null ? "" : signature;
  }

  public Map<String, Tensor> tensors() {
    return tensors;
  }

  /** Tells whether the request came as rows, so that the answer does too. */
  public boolean isRows() {
    return ROWS.equals(form);
  }

  private void scan(boolean readsTensors) {
    form = null;
    tensors.clear();
    body.forEachMember((key, input) -> {
      switch (key) {
        case Body.SIGNATURE_NAME -> {
          String name = Body.signatureName(input);
          signature = signature == null ? name : signature;
        }
        case ROWS, COLUMNS -> {
          require(
              form == null,
              "Not formatted correctly: a request has only one 'inputs' or 'instances' key.");
          form = key;
          if (readsTensors) {
            readTensors(input);
          } else {
            input.skip();
          }
        }
        default -> input.skip();
      }
    });
    require(form != null, "Missing 'inputs' or 'instances' key in the request.");
  }

  private void readTensors(JsonInput input) throws IOException {
    assumed = signature();
    ModelFunction function = signatures.apply(assumed);
    if (isRows()) {
      readRows(input, function);
    } else {
      readColumns(input, function);
    }
  }

  private void readRows(JsonInput input, ModelFunction function) throws IOException {
    JsonParser parser = input.parser();
    require(
        parser.currentToken() == JsonToken.START_ARRAY,
        "Expecting 'instances' to be an list/array, with one item for each row.");
    require(parser.nextToken() != JsonToken.END_ARRAY, "No values in 'instances' array.");
    boolean areObjects = isNamed(input);
    Map<String, TensorReader> readers = new HashMap<>();
    TensorReader sole = null;
    if (!areObjects) {
      TensorSpec spec = soleInput(function, "instances is a plain list", "a list of objects");
      sole = new TensorReader(input, spec.name(), spec.dtype());
      readers.put(spec.name(), sole);
    }
    for (int row = 0; parser.currentToken() != JsonToken.END_ARRAY; parser.nextToken(), row++) {
      body.checkRows(row + 1);
      try {
        if (sole == null) {
          readNamedRow(input, function, readers, row);
        } else {
          require(!isNamed(input), "Expecting value/list but got object, unlike the first item.");
          sole.addRow();
        }
      } catch (MillraceException e) {
        throw e.code() == StatusCode.INVALID_ARGUMENT
            ? e.at("Failed to process element: " + row + " of 'instances' list")
            : e;
      }
    }
    readers.forEach((name, reader) -> tensors.put(name, Bridge.tensor(reader.stacked())));
  }

  private static boolean isNamed(JsonInput input) throws IOException {
    return input.parser().currentToken() == JsonToken.START_OBJECT && !input.isAtBase64Object();
  }

  private static void readNamedRow(
      JsonInput input, ModelFunction function, Map<String, TensorReader> readers, int row)
      throws IOException {
    JsonParser parser = input.parser();
    require(
        parser.currentToken() == JsonToken.START_OBJECT,
        "Expecting object but got list or value, unlike the first item.");
    int count = 0;
    for (String name; (name = parser.nextFieldName()) != null; count++) {
      TensorReader reader = readers.get(name);
      if (reader == null) {
        TensorSpec spec = find(function, name);
        if (spec == null) {
          throw invalid(
              "The signature does not have named input: %s. Its inputs are %s.",
              name, names(function));
        }
        reader = new TensorReader(input, name, spec.dtype());
        readers.put(name, reader);
      }
      if (reader.rows() != row) {
        throw otherKeys(function);
      }
      parser.nextToken();
      reader.addRow();
    }
    if (count != readers.size() || (row == 0 && missing(function, readers) != null)) {
      throw otherKeys(function);
    }
  }

  private static MillraceException otherKeys(ModelFunction function) {
    return invalid("Each object's keys must be equal to: %s.", String.join(",", names(function)));
  }

  private void readColumns(JsonInput input, ModelFunction function) throws IOException {
    if (!isNamed(input)) {
      readColumn(input, soleInput(function, "inputs is a plain value/list", "an object"));
      return;
    }
    for (String name; (name = input.parser().nextFieldName()) != null; ) {
      input.parser().nextToken();
      TensorSpec spec = find(function, name);
      // TensorFlow Serving ignores other keys here, and its clients may send some.
      if (spec == null || tensors.containsKey(name)) {
        input.skip();
      } else {
        readColumn(input, spec);
      }
    }
    String missing = missing(function, tensors);
    require(missing == null, "Missing named input: %s in 'inputs' object.", missing);
  }

  private void readColumn(JsonInput input, TensorSpec spec) throws IOException {
    tensors.put(
        spec.name(), Bridge.tensor(new TensorReader(input, spec.name(), spec.dtype()).read()));
  }

  /** Returns the only input, or the only one that has no default. */
  private static TensorSpec soleInput(ModelFunction function, String given, String wanted) {
    List<TensorSpec> inputs = function.inputs();
    if (inputs.size() > 1) {
      inputs = inputs.stream().filter(spec -> !function.hasDefault(spec.name())).toList();
    }
    if (inputs.size() != 1) {
      throw invalid(
          "%s, but the signature's inputs are %s. Send %s with those keys.",
          given, names(function), wanted);
    }
    return inputs.getFirst();
  }

  private static @Nullable TensorSpec find(ModelFunction function, String name) {
    for (TensorSpec spec : function.inputs()) {
      if (spec.name().equals(name)) {
        return spec;
      }
    }
    return null;
  }

  private static @Nullable String missing(ModelFunction function, Map<String, ?> given) {
    for (TensorSpec spec : function.inputs()) {
      if (!given.containsKey(spec.name()) && !function.hasDefault(spec.name())) {
        return spec.name();
      }
    }
    return null;
  }

  private static List<String> names(ModelFunction function) {
    return function.inputs().stream().map(TensorSpec::name).toList();
  }
}
