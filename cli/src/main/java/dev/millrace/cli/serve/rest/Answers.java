package dev.millrace.cli.serve.rest;

import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.PrettyPrinter;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.JsonRecyclerPools;
import com.fasterxml.jackson.core.util.MinimalPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.cli.json.JsonBytes;
import dev.millrace.cli.json.PrintfDecimal;
import dev.millrace.cli.json.TensorWriter;
import dev.millrace.cli.json.TensorWriter.Decimals;
import dev.millrace.cli.serve.service.Catalog;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.proto.serve.ClassificationResult;
import dev.millrace.proto.serve.GetModelMetadataResponse;
import dev.millrace.proto.serve.GetModelStatusResponse;
import dev.millrace.proto.serve.RegressionResult;
import dev.millrace.types.DType;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** The JSON of the answers, in TensorFlow Serving's shapes. */
final class Answers {
  /** One answer, ready to be written. */
  interface Content {
    void writeTo(JsonGenerator json) throws IOException;
  }

  /**
   * @param heldBytes the memory that it keeps until it has been written, if no lease has that yet
   */
  record Answer(long heldBytes, Content content) {
    void writeTo(OutputStream out) throws IOException {
      try (JsonGenerator json = FACTORY.createGenerator(out).setPrettyPrinter(ONE_LINE)) {
        content.writeTo(json);
        json.writeRaw('\n');
      }
    }
  }

  private static final int MAX_MESSAGE_LENGTH = 4000;
  private static final int BYTES_PER_STRING = 24;

  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
          .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
          .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
          .disable(StreamWriteFeature.AUTO_CLOSE_CONTENT)
          // Answers are written on virtual threads, which would each get new buffers.
          .recyclerPool(JsonRecyclerPools.newBoundedPool(64))
          .build();

  /** Scripts search for such text as {@code "state": "AVAILABLE"}, with the space. */
  private static final PrettyPrinter ONE_LINE = new Spaced();

  private static final DefaultPrettyPrinter INDENTED =
      new DefaultPrettyPrinter(
          Separators.createDefaultInstance()
              .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
              .withObjectEmptySeparator("")
              .withArrayEmptySeparator(""));

  static {
    var indenter = new DefaultIndenter(" ", "\n");
    INDENTED.indentArraysWith(indenter);
    INDENTED.indentObjectsWith(indenter);
  }

  private static final class Spaced extends MinimalPrettyPrinter {
    private static final long serialVersionUID = 1;

    @Override
    public void writeObjectFieldValueSeparator(JsonGenerator json) throws IOException {
      json.writeRaw(':');
      json.writeRaw(' ');
    }

    @Override
    public void writeObjectEntrySeparator(JsonGenerator json) throws IOException {
      writeArrayValueSeparator(json);
    }

    @Override
    public void writeArrayValueSeparator(JsonGenerator json) throws IOException {
      json.writeRaw(',');
      json.writeRaw(' ');
    }
  }

  private Answers() {}

  static Answer error(String message) {
    String shown =
        message.length() > MAX_MESSAGE_LENGTH
            ? message.substring(0, MAX_MESSAGE_LENGTH) + "..."
            : message;
    // A message may have been cut, or may quote a request, in the middle of a character.
    return member(0, "error", json -> json.writeString(wellFormed(shown)));
  }

  private static String wellFormed(String text) {
    return new String(text.getBytes(UTF_8), UTF_8);
  }

  static Answer status(String text) {
    return member(0, "status", json -> json.writeString(text));
  }

  private static Answer member(long heldBytes, String key, Content value) {
    return new Answer(
        heldBytes,
        json -> {
          json.writeStartObject();
          json.writeFieldName(key);
          value.writeTo(json);
          json.writeEndObject();
        });
  }

  /** Returns the outputs of a predict call, as rows or as whole tensors. */
  static Answer predictions(Map<String, Tensor> outputs, boolean isRows) {
    require(!outputs.isEmpty(), "Cannot convert empty tensor map to JSON: there is no output.");
    SortedMap<String, HostTensor> tensors = new TreeMap<>();
    long bytes = 0;
    for (var output : outputs.entrySet()) {
      HostTensor tensor = Bridge.host(output.getValue());
      tensors.put(output.getKey(), tensor);
      bytes += heapBytes(tensor);
    }
    if (!isRows) {
      return member(bytes, "outputs", json -> writeOutputs(json, writers(json, tensors), -1));
    }
    int rows = rows(tensors);
    return member(
        bytes,
        "predictions",
        json -> {
          List<Output> writers = writers(json, tensors);
          json.writeStartArray();
          for (int row = 0; row < rows; row++) {
            writeOutputs(json, writers, row);
          }
          json.writeEndArray();
        });
  }

  private static long heapBytes(HostTensor tensor) {
    long bytes = (long) tensor.size() * Storage.bytesPerElement(tensor.dtype());
    for (int i = 0; tensor.dtype() == DType.STRING && i < tensor.size(); i++) {
      bytes += BYTES_PER_STRING + (long) tensor.strings()[i].length;
    }
    return bytes;
  }

  private static int rows(Map<String, HostTensor> tensors) {
    int rows = -1;
    for (var output : tensors.entrySet()) {
      HostTensor tensor = output.getValue();
      require(
          tensor.rank() > 0,
          "Tensor name: %s has no shape information: it is a scalar, not rows. Send 'inputs' in place of 'instances'.",
          output.getKey());
      require(
          rows < 0 || rows == tensor.dim(0),
          "Tensor name: %s has inconsistent batch size: %d expecting: %d. Send 'inputs' in place of 'instances'.",
          output.getKey(),
          tensor.dim(0),
          rows);
      rows = tensor.dim(0);
    }
    return rows;
  }

  private record Output(String name, TensorWriter writer) {}

  private static List<Output> writers(JsonGenerator json, Map<String, HostTensor> tensors) {
    List<Output> writers = new ArrayList<>();
    tensors.forEach((name, tensor) -> {
      var writer = new TensorWriter(json, tensor, Decimals.PRINTF);
      if (name.endsWith("_bytes")) {
        writer.useBase64();
      }
      writers.add(new Output(name, writer));
    });
    return writers;
  }

  /** Writes one row of each output, or all of it for a negative row. A sole output has no name. */
  private static void writeOutputs(JsonGenerator json, List<Output> outputs, int row)
      throws IOException {
    boolean areNamed = outputs.size() > 1;
    if (areNamed) {
      json.writeStartObject();
    }
    for (Output output : outputs) {
      if (areNamed) {
        json.writeFieldName(output.name);
      }
      if (row < 0) {
        output.writer.write();
      } else {
        output.writer.writeRow(row);
      }
    }
    if (areNamed) {
      json.writeEndObject();
    }
  }

  static Answer classes(ClassificationResult result) {
    return member(
        0,
        "results",
        json -> {
          var decimals = new PrintfDecimal();
          json.writeStartArray();
          for (ClassificationResult.Row row : result.getClassificationsList()) {
            json.writeStartArray();
            for (ClassificationResult.Scored scored : row.getClassesList()) {
              json.writeStartArray();
              JsonBytes.write(json, scored.getLabel().toByteArray());
              decimals.write(json, scored.getScore());
              json.writeEndArray();
            }
            json.writeEndArray();
          }
          json.writeEndArray();
        });
  }

  static Answer regressions(RegressionResult result) {
    return member(
        0,
        "results",
        json -> {
          var decimals = new PrintfDecimal();
          json.writeStartArray();
          for (RegressionResult.Row row : result.getRegressionsList()) {
            decimals.write(json, row.getValue());
          }
          json.writeEndArray();
        });
  }

  static Answer versions(GetModelStatusResponse status) {
    return new Answer(
        0, json -> ProtoJson.write(json.setPrettyPrinter(INDENTED.createInstance()), status));
  }

  static Answer metadata(GetModelMetadataResponse metadata) {
    return new Answer(
        0,
        json -> {
          json.setPrettyPrinter(INDENTED.createInstance()).writeStartObject();
          json.writeFieldName("model_spec");
          ProtoJson.write(json, metadata.getModelSpec());
          json.writeObjectFieldStart("metadata");
          json.writeFieldName(Catalog.SIGNATURES);
          ProtoJson.write(json, metadata.getMetadataOrThrow(Catalog.SIGNATURES).getValue());
          json.writeEndObject();
          json.writeEndObject();
        });
  }
}
