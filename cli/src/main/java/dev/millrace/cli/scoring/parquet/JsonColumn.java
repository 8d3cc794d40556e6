package dev.millrace.cli.scoring.parquet;

import static dev.millrace.host.Arguments.invalid;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.cli.json.JsonBytes;
import dev.millrace.cli.scoring.parquet.ColumnType.ListOf;
import dev.millrace.host.Limits;
import dev.millrace.types.MillraceException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Stores a kept column of a format without a schema, in the type that its first values have.
 * Objects, and values of mixed kinds, are stored as JSON text.
 */
final class JsonColumn {
  private final String name;
  private final boolean listsOfOne;
  private final ColumnType type;

  /**
   * @param listsOfOne whether a single value may stand for a list of one, as an example's does
   */
  JsonColumn(String name, List<JsonNode> first, boolean listsOfOne) {
    this.name = name;
    this.listsOfOne = listsOfOne;
    this.type = typeOf(first, listsOfOne, 0);
  }

  private static ColumnType typeOf(List<JsonNode> all, boolean listsOfOne, int depth) {
    List<JsonNode> nodes = all.stream().filter(node -> !node.isNull()).toList();
    if (nodes.isEmpty() || depth == Limits.MESSAGE_NESTING / 4) {
      return Scalar.TEXT;
    } else if (listsOfOne
        ? nodes.stream().anyMatch(JsonNode::isArray)
        : nodes.stream().allMatch(JsonNode::isArray)) {
      List<JsonNode> elements = nodes.stream().flatMap(node -> elements(node).stream()).toList();
      return ListOf.of(typeOf(elements, false, depth + 1), true);
    }
    for (Scalar type : List.of(Scalar.BOOLEAN, Scalar.INT64, Scalar.FLOAT, Scalar.DOUBLE)) {
      if (nodes.stream().allMatch(node -> scalar(type, node) != null)) {
        return type;
      }
    }
    return Scalar.TEXT;
  }

  private static List<JsonNode> elements(JsonNode node) {
    return node.isArray() ? node.valueStream().toList() : List.of(node);
  }

  ColumnType type() {
    return type;
  }

  @Nullable Object value(JsonNode node) {
    return value(type, node);
  }

  private @Nullable Object value(ColumnType wanted, JsonNode node) {
    if (node.isNull()) {
      return null;
    } else if (wanted instanceof ListOf list) {
      if (!node.isArray() && !listsOfOne) {
        throw cannotHold("a list", node);
      }
      List<@Nullable Object> values = new ArrayList<>(node.size());
      elements(node).forEach(element -> values.add(value(list.element().type(), element)));
      return values;
    }
    Object value = scalar((Scalar) wanted, node);
    if (value == null) {
      throw cannotHold(((Scalar) wanted).physical().name(), node);
    }
    return value;
  }

  private MillraceException cannotHold(String kind, JsonNode node) {
    return invalid(
        "Kept column '%s' is written as %s, going by its first rows, and that cannot hold %.40s. Write a .jsonl or .csv file.",
        name, kind, node);
  }

  /** Returns null for a value that the type cannot hold. */
  private static @Nullable Object scalar(Scalar type, JsonNode node) {
    return switch (type.meaning()) {
      case BOOLEAN -> node.isBoolean() ? node.booleanValue() : null;
      case INTEGER -> node.isIntegralNumber() && node.canConvertToLong() ? node.longValue() : null;
      case FLOAT -> node.isFloat() ? node.floatValue() : null;
      case DOUBLE -> node.isFloatingPointNumber() ? node.doubleValue() : scalar(Scalar.INT64, node);
      default ->
          node.size() == 1 && node.path(JsonBytes.KEY).isTextual()
              ? JsonBytes.decode(node.get(JsonBytes.KEY).textValue().getBytes(UTF_8))
              : (node.isTextual() ? node.textValue() : node.toString()).getBytes(UTF_8);
    };
  }
}
