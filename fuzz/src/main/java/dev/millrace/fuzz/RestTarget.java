package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.ConcreteFunction;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.cli.serve.rest.Body;
import dev.millrace.cli.serve.rest.ExamplesJson;
import dev.millrace.cli.serve.rest.PredictJson;
import dev.millrace.cli.serve.rest.Route;
import dev.millrace.cli.serve.rest.Upload;
import dev.millrace.model.SavedModel;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.GZIPOutputStream;

/** Reads the path and the body of a REST request, with no socket. */
final class RestTarget implements Target {
  private static final int MAX_BYTES = 1 << 20;
  private static final int BUDGET = 32 << 20;
  private static final List<String> PATHS =
      List.of(
          "/v1/models/m:predict",
          "/v1/models/a%20b/versions/12:classify",
          "/v1/models/m/labels/x%2Fy/metadata");
  private static final List<String> KEYS = List.of("x", "s", "b64", "", "\\u0078");
  private static final List<String> LEAVES =
      List.of(
          "1",
          "-0.5e-7",
          "1e999",
          "NaN",
          "-Infinity",
          "18446744073709551615",
          "true",
          "null",
          "\"text\"",
          "\"é\\n\\ud83d\\ude00\\\"\"",
          "\"\\udc00\"",
          "{\"b64\": \"aGVsbG8=\"}");

  private final SavedModel model;
  private final List<String> signatures;

  RestTarget(Path scratch) {
    Map<String, ConcreteFunction<?>> functions = new TreeMap<>();
    for (String dtype :
        List.of("float16", "float32", "float64", "complex64", "int8", "uint64", "bool", "string")) {
      functions.put(
          dtype,
          Tf.function((Tensor x) -> Raw.identity(x))
              .trace(new TensorSpec("x", DType.named(dtype), Shape.unknown())));
    }
    functions.put(
        "serving_default",
        Tf.function((Tensor x, Tensor s) -> Map.of("x", Raw.identity(x), "s", Raw.identity(s)))
            .trace(TensorSpec.of("x", DType.FLOAT32, -1), TensorSpec.of("s", DType.STRING, -1)));
    SavedModel.save(scratch.resolve("model"), functions);
    model = SavedModel.load(scratch.resolve("model"));
    signatures = List.copyOf(functions.keySet());
  }

  @Override
  public void run(Script script) throws IOException {
    byte[] path = script.sometimesDamaged(4, script.pick(PATHS).getBytes(UTF_8));
    String method = script.oneIn(2) ? "GET" : "POST";
    Attempt.of(() -> Route.parse(method, new String(path, ISO_8859_1)));

    String text = document(script);
    script.note(text);
    byte[] json = script.sometimesDamaged(3, text.getBytes(UTF_8));
    boolean isGzip = script.oneIn(8);
    byte[] sent = isGzip ? script.sometimesDamaged(2, gzip(json)) : json;
    Attempt.of(() ->
        PredictJson.read(
            body(sent, isGzip),
            name -> model.signature(name.isEmpty() ? "serving_default" : name)));
    Attempt.of(() -> ExamplesJson.read(body(sent, isGzip)));
  }

  private static Body body(byte[] sent, boolean isGzip) {
    var taken = new AtomicLong();
    var upload =
        new Upload(
            -1,
            MAX_BYTES,
            bytes -> {
              if (taken.addAndGet(bytes) > BUDGET) {
                throw StatusCode.RESOURCE_EXHAUSTED.error("The request is too large once decoded.");
              }
            });
    upload.append(ByteBuffer.wrap(sent));
    return (isGzip ? upload.gunzipped() : upload).body(Shape.MAX_RANK, _ -> {});
  }

  private String document(Script script) {
    List<String> members = new ArrayList<>();
    String key = script.pick(List.of("instances", "inputs", "examples"));
    members.add(member(key, value(script, 0)));
    if (script.oneIn(4)) {
      members.add(member(script.pick(List.of("context", "other", key)), value(script, 0)));
    }
    if (!script.oneIn(4)) {
      members.add(script.below(2), member("signature_name", '"' + script.pick(signatures) + '"'));
    }
    return "{" + String.join(",", members) + "}";
  }

  private static String member(String key, String value) {
    return '"' + key + "\": " + value;
  }

  private static String value(Script script, int depth) {
    return switch (script.below(depth < 5 ? 7 : 2)) {
      case 0 -> script.pick(LEAVES);
      case 1 -> Long.toString(script.number(0));
      case 2, 3 -> {
        String item = value(script, depth + 1);
        yield "[" + (item + ", ").repeat(script.below(3)) + item + "]";
      }
      case 4 -> {
        var list = new StringJoiner(",", "[", "]");
        for (int left = script.below(4); left > 0; left--) {
          list.add(value(script, depth + 1));
        }
        yield list.toString();
      }
      case 5 -> {
        var object = new StringJoiner(",", "{", "}");
        for (int left = script.below(4); left > 0; left--) {
          object.add(member(script.pick(KEYS), value(script, depth + 1)));
        }
        yield object.toString();
      }
      default -> {
        int levels = script.pick(List.of(1, 250, 252, 253, 254));
        yield "[".repeat(levels) + value(script, depth + 1) + "]".repeat(levels);
      }
    };
  }

  private static byte[] gzip(byte[] bytes) throws IOException {
    var packed = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(packed)) {
      out.write(bytes);
    }
    return packed.toByteArray();
  }
}
