package dev.millrace.cli.serve.rest;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.millrace.proto.ModelSpec;
import dev.millrace.shaded.protobuf.ByteString;
import dev.millrace.shaded.protobuf.Descriptors.EnumValueDescriptor;
import dev.millrace.shaded.protobuf.Descriptors.FieldDescriptor;
import dev.millrace.shaded.protobuf.Message;
import java.io.IOException;
import java.util.List;

/**
 * Writes a message in protobuf's JSON form, with the fields' own names and with fields at their
 * defaults, as TensorFlow Serving writes a model's status and signatures.
 */
final class ProtoJson {
  private ProtoJson() {}

  static void write(JsonGenerator json, Message message) throws IOException {
    List<FieldDescriptor> fields = message.getDescriptorForType().getFields();
    // Clients know this one as an Int64Value, which is written as its number.
    if (message instanceof ModelSpec.Version) {
      writeValue(json, fields.getFirst(), message.getField(fields.getFirst()));
      return;
    }
    json.writeStartObject();
    for (FieldDescriptor field : fields) {
      if (field.getRealContainingOneof() == null) {
        writeField(json, message, field);
      }
    }
    for (FieldDescriptor field : fields) {
      if (field.getRealContainingOneof() != null) {
        writeField(json, message, field);
      }
    }
    json.writeEndObject();
  }

  private static void writeField(JsonGenerator json, Message message, FieldDescriptor field)
      throws IOException {
    if (field.hasPresence() && !message.hasField(field)) {
      return;
    }
    json.writeFieldName(field.getName());
    Object value = message.getField(field);
    if (field.isMapField()) {
      List<FieldDescriptor> pair = field.getMessageType().getFields();
      json.writeStartObject();
      for (Object item : (List<?>) value) {
        var entry = (Message) item;
        json.writeFieldName(entry.getField(pair.getFirst()).toString());
        writeValue(json, pair.getLast(), entry.getField(pair.getLast()));
      }
      json.writeEndObject();
    } else if (field.isRepeated()) {
      json.writeStartArray();
      for (Object item : (List<?>) value) {
        writeValue(json, field, item);
      }
      json.writeEndArray();
    } else {
      writeValue(json, field, value);
    }
  }

  private static void writeValue(JsonGenerator json, FieldDescriptor field, Object value)
      throws IOException {
    boolean isUnsigned =
        switch (field.getType()) {
          case UINT32, UINT64, FIXED32, FIXED64 -> true;
          default -> false;
        };
    switch (value) {
      case Message message -> write(json, message);
      case EnumValueDescriptor constant -> json.writeString(constant.getName());
      case ByteString bytes -> json.writeBinary(bytes.toByteArray());
      case Boolean flag -> json.writeBoolean(flag);
      case Long n -> json.writeString(isUnsigned ? Long.toUnsignedString(n) : n.toString());
      case Integer n -> json.writeNumber(isUnsigned ? Integer.toUnsignedLong(n) : (long) n);
      case Number n when Double.isFinite(n.doubleValue()) -> json.writeNumber(n.toString());
      default -> json.writeString(value.toString());
    }
  }
}
