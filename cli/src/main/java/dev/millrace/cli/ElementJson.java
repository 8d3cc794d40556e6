package dev.millrace.cli;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import dev.millrace.Example;
import dev.millrace.bridge.Bridge;
import dev.millrace.cli.json.TensorWriter;
import dev.millrace.cli.json.TensorWriter.Decimals;
import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.data.serial.ElementProtos;
import dev.millrace.proto.VariantTensorDataProto;
import dev.millrace.types.DType;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;

/** Writes a dataset's elements as lines of JSON. Numbers are exact, and NaN is as in Python. */
final class ElementJson {
  private static final JsonFactory FACTORY =
      JsonFactory.builder().disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS).build();

  private interface Content {
    void writeTo(JsonGenerator json) throws IOException;
  }

  private ElementJson() {}

  /** Returns a list with the dtype, the shape and the flat values of each component. */
  static String ofElement(HostTensor[] element) {
    return line(json -> writeTensors(json, element));
  }

  /** Returns an object with the list of values of each feature. */
  static String ofExample(byte[] record) {
    Example example = Example.parse(record);
    return line(json -> {
      json.writeStartObject();
      for (String name : example.names()) {
        json.writeArrayFieldStart(name);
        new TensorWriter(json, Bridge.host(example.get(name)), Decimals.SHORTEST).writeElements();
        json.writeEndArray();
      }
      json.writeEndObject();
    });
  }

  private static String line(Content content) {
    var text = new StringWriter();
    try (JsonGenerator json = FACTORY.createGenerator(text)) {
      content.writeTo(json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  private static void writeTensors(JsonGenerator json, HostTensor[] tensors) throws IOException {
    json.writeStartArray();
    for (HostTensor tensor : tensors) {
      json.writeStartObject();
      json.writeStringField("dtype", tensor.dtype().toString());
      json.writeFieldName("shape");
      json.writeArray(tensor.shape().toArray(), 0, tensor.rank());
      json.writeArrayFieldStart("values");
      writeValues(json, tensor);
      json.writeEndArray();
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  private static void writeValues(JsonGenerator json, HostTensor tensor) throws IOException {
    DType dtype = tensor.dtype();
    if (dtype == DType.STRING) {
      for (int i = 0; i < tensor.size(); i++) {
        json.writeBinary(tensor.strings()[i]);
      }
    } else if (dtype == DType.VARIANT) {
      // Each is the list of the tensors inside it, such as a ragged tensor's splits and values.
      for (VariantTensorDataProto value : ElementProtos.encode(tensor).getVariantValList()) {
        writeTensors(
            json,
            value.getTensorsList().stream().map(ElementProtos::decode).toArray(HostTensor[]::new));
      }
    } else if (dtype.isComplex()) {
      for (Complex value : tensor.toComplexes()) {
        json.writeArray(new double[] {value.re(), value.im()}, 0, 2);
      }
    } else {
      HostTensor exact = dtype.isFloating() ? tensor.cast(DType.FLOAT64) : tensor;
      new TensorWriter(json, exact, Decimals.SHORTEST).writeElements();
    }
  }
}
