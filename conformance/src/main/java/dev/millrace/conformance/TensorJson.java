package dev.millrace.conformance;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.host.HostTensor;
import dev.millrace.host.RawBytes;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;

/** Tensors as the cases write them: dtype, shape, and raw bytes or strings in base64. */
final class TensorJson {
  private TensorJson() {}

  static HostTensor decode(JsonNode json) {
    DType dtype = DType.named(json.required("dtype").asText());
    Shape shape =
        Shape.of(json.required("shape").valueStream().mapToLong(JsonNode::asLong).toArray());
    return dtype == DType.STRING
        ? HostTensor.wrap(
            dtype,
            shape,
            json.required("strings").valueStream().map(TensorJson::bytes).toArray(byte[][]::new))
        : RawBytes.decode(dtype, shape, ByteBuffer.wrap(bytes(json.required("data"))));
  }

  static byte[] bytes(JsonNode base64) {
    return Base64.getDecoder().decode(base64.asText());
  }

  static void encode(HostTensor tensor, ObjectNode json) {
    json.put("dtype", tensor.dtype().toString());
    Arrays.stream(tensor.shape().toArray()).forEach(json.putArray("shape")::add);
    if (tensor.dtype() == DType.STRING) {
      ArrayNode strings = json.putArray("strings");
      Arrays.stream(tensor.strings(), 0, tensor.size()).forEach(strings::add);
    } else {
      json.put("data", RawBytes.encode(tensor));
    }
  }
}
