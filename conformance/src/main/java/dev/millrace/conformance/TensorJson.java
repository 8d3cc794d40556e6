package dev.millrace.conformance;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;

/** Tensors as the cases write them: dtype, shape, and raw bytes or strings in base64. */
final class TensorJson {
  private TensorJson() {}

  static Tensor decode(JsonNode json) {
    DType dtype = DType.named(json.required("dtype").asText());
    long[] dims = json.required("shape").valueStream().mapToLong(JsonNode::asLong).toArray();
    if (dtype != DType.STRING) {
      return Tf.tensor(dtype, Shape.of(dims), ByteBuffer.wrap(bytes(json.required("data"))));
    }
    byte[][] strings =
        json.required("strings").valueStream().map(TensorJson::bytes).toArray(byte[][]::new);
    return Raw.reshape(Tf.byteStrings(strings), Tf.tensor(dims));
  }

  static byte[] bytes(JsonNode base64) {
    return Base64.getDecoder().decode(base64.asText());
  }

  static void encode(Tensor tensor, ObjectNode json) {
    json.put("dtype", tensor.dtype().toString());
    Arrays.stream(tensor.shape().toArray()).forEach(json.putArray("shape")::add);
    if (tensor.dtype() == DType.STRING) {
      Arrays.stream(tensor.toByteStrings()).forEach(json.putArray("strings")::add);
    } else {
      json.put("data", tensor.toByteBuffer().array());
    }
  }
}
