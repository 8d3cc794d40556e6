package dev.millrace.cli.scoring.parquet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.cli.json.JsonBytes;
import dev.millrace.cli.scoring.parquet.ColumnType.Field;
import dev.millrace.cli.scoring.parquet.ColumnType.ListOf;
import dev.millrace.cli.scoring.parquet.ColumnType.Struct;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Spells stored values as a JSON file would hold them. Dates and times become ISO 8601 text. */
final class JsonSpelling {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final long JULIAN_DAY_OF_1970 = 2_440_588;
  private static final long SECONDS_IN_DAY = 86_400;
  private static final int NANO_PLACES = 9;

  /** Far more than any writer's decimals have. A longer one would take long to print. */
  private static final int MAX_DECIMAL_BYTES = 512;

  private JsonSpelling() {}

  static JsonNode of(ColumnType type, @Nullable Object value) {
    if (value == null) {
      return NODES.nullNode();
    }
    return switch (type) {
      case Scalar scalar -> scalar(scalar, value);
      case ListOf list -> list.isMap() ? map(list, (List<?>) value) : list(list, (List<?>) value);
      case Struct struct ->
          struct.isVector()
              ? list(SparkVectors.type(struct), SparkVectors.elements((List<?>) value))
              : struct(struct, (List<?>) value);
    };
  }

  private static JsonNode list(ListOf type, List<?> elements) {
    ArrayNode list = NODES.arrayNode(elements.size());
    elements.forEach(element -> list.add(of(type.element().type(), element)));
    return list;
  }

  private static JsonNode map(ListOf type, List<?> entries) {
    List<Field> fields = ((Struct) type.element().type()).fields();
    ObjectNode map = NODES.objectNode();
    for (Object entry : entries) {
      JsonNode key = of(fields.get(0).type(), ((List<?>) entry).get(0));
      map.set(
          key.isTextual() ? key.textValue() : key.toString(),
          of(fields.get(1).type(), ((List<?>) entry).get(1)));
    }
    return map;
  }

  private static JsonNode struct(Struct type, List<?> values) {
    ObjectNode struct = NODES.objectNode();
    for (int i = 0; i < values.size(); i++) {
      Field field = type.fields().get(i);
      struct.set(field.name(), of(field.type(), values.get(i)));
    }
    return struct;
  }

  private static JsonNode scalar(Scalar type, Object value) {
    return switch (type.meaning()) {
      case NULL -> NODES.nullNode();
      case BOOLEAN -> NODES.booleanNode((Boolean) value);
      case INTEGER -> integer(whole(value));
      case UNSIGNED ->
          value instanceof Integer bits
              ? integer(Integer.toUnsignedLong(bits))
              : integer(new BigInteger(Long.toUnsignedString(whole(value))));
      case FLOAT -> NODES.numberNode((Float) value);
      case DOUBLE -> NODES.numberNode((Double) value);
      case FLOAT16 -> NODES.numberNode(Float.float16ToFloat(littleEndian(value).getShort()));
      case DECIMAL -> decimal(value, type.scale());
      case TEXT, BYTES -> string((byte[]) value);
      case UUID -> {
        ByteBuffer halves = ByteBuffer.wrap((byte[]) value);
        yield text(new UUID(halves.getLong(), halves.getLong()));
      }
      case DATE -> text(LocalDate.ofEpochDay(whole(value)));
      case TIME ->
          text(
              DateTimeFormatter.ISO_LOCAL_TIME.format(
                  LocalTime.ofInstant(instant(value, type.scale()), ZoneOffset.UTC)));
      case INSTANT -> text(instant(value, type.scale()));
      case LOCAL_TIMESTAMP ->
          text(
              DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(
                  LocalDateTime.ofInstant(instant(value, type.scale()), ZoneOffset.UTC)));
      case INT96 -> {
        ByteBuffer bytes = littleEndian(value);
        long nanos = bytes.getLong();
        yield text(
            Instant.ofEpochSecond((bytes.getInt() - JULIAN_DAY_OF_1970) * SECONDS_IN_DAY, nanos));
      }
    };
  }

  private static long whole(Object value) {
    return ((Number) value).longValue();
  }

  private static ByteBuffer littleEndian(Object value) {
    return ByteBuffer.wrap((byte[]) value).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static JsonNode text(Object value) {
    return NODES.textNode(value.toString());
  }

  private static JsonNode integer(long value) {
    return value == (int) value ? NODES.numberNode((int) value) : NODES.numberNode(value);
  }

  private static JsonNode integer(BigInteger value) {
    return value.bitLength() < Long.SIZE ? integer(value.longValue()) : NODES.numberNode(value);
  }

  private static JsonNode decimal(Object value, int scale) {
    BigInteger digits;
    if (value instanceof byte[] bytes) {
      Damage.check(bytes.length <= MAX_DECIMAL_BYTES, "a decimal has too many digits");
      digits = new BigInteger(bytes);
    } else {
      digits = BigInteger.valueOf(whole(value));
    }
    return scale == 0 ? integer(digits) : DecimalNode.valueOf(new BigDecimal(digits, scale));
  }

  private static Instant instant(Object value, int places) {
    long perSecond = Math.powExact(10L, places);
    return Instant.ofEpochSecond(
        Math.floorDiv(whole(value), perSecond),
        Math.floorMod(whole(value), perSecond) * Math.powExact(10L, NANO_PLACES - places));
  }

  private static JsonNode string(byte[] bytes) {
    String text = JsonBytes.text(bytes);
    return text != null
        ? NODES.textNode(text)
        : NODES.objectNode().put(JsonBytes.KEY, Base64.getEncoder().encodeToString(bytes));
  }
}
