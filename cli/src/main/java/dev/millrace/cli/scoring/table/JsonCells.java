package dev.millrace.cli.scoring.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.millrace.cli.json.JsonBytes;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Iterator;
import java.util.List;

/**
 * Spells cells as JSON. Bytes that are no UTF-8 become {@code {"b64": "..."}}, as in TensorFlow
 * Serving.
 */
public final class JsonCells {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final String BASE64 = JsonBytes.KEY;

  private JsonCells() {}

  public static boolean isBase64(JsonNode node) {
    return node.size() == 1 && node.path(BASE64).isTextual();
  }

  public static byte[] bytes(JsonNode base64) {
    return JsonBytes.decode(base64.get(BASE64).textValue().getBytes(UTF_8));
  }

  public static JsonNode of(Cell cell) {
    return switch (cell) {
      case Cell.Text(String text) -> NODES.textNode(text);
      case Cell.Json(JsonNode node) -> node;
      case Cell.Values(HostTensor tensor) -> nest(tensor, 0, elements(tensor).iterator());
      case Cell.Missing _ -> NODES.nullNode();
    };
  }

  private static JsonNode nest(HostTensor tensor, int axis, Iterator<JsonNode> elements) {
    if (axis == tensor.rank()) {
      return elements.next();
    }
    ArrayNode list = NODES.arrayNode(tensor.dim(axis));
    while (list.size() < tensor.dim(axis)) {
      list.add(nest(tensor, axis + 1, elements));
    }
    return list;
  }

  /** Returns the elements in row-major order. Floats print with the digits that identify them. */
  public static List<JsonNode> elements(HostTensor tensor) {
    List<JsonNode> nodes = new ArrayList<>(tensor.size());
    DType dtype = tensor.dtype();
    HostTensor values =
        switch (dtype) {
          case STRING, BOOL, FLOAT64, UINT64 -> tensor;
          default -> tensor.cast(dtype.isFloating() ? DType.FLOAT32 : DType.INT64);
        };
    for (int i = 0; i < values.size(); i++) {
      nodes.add(
          switch (values.dtype()) {
            case STRING -> string(values.strings()[i]);
            case BOOL -> NODES.booleanNode(values.booleans()[i]);
            case FLOAT32 -> NODES.numberNode(values.floats()[i]);
            case FLOAT64 -> NODES.numberNode(values.doubles()[i]);
            case INT64 -> NODES.numberNode(values.longs()[i]);
            default -> NODES.numberNode(new BigInteger(Long.toUnsignedString(values.longs()[i])));
          });
    }
    return nodes;
  }

  /** Returns bytes as text, or in Base64 if they are not UTF-8. */
  public static JsonNode string(byte[] bytes) {
    String text = JsonBytes.text(bytes);
    return text != null
        ? NODES.textNode(text)
        : NODES.objectNode().put(BASE64, Base64.getEncoder().encodeToString(bytes));
  }
}
