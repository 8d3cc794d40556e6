package dev.millrace.cli.serve.grpc;

import static dev.millrace.host.Arguments.require;

import dev.millrace.host.Limits;
import dev.millrace.shaded.protobuf.ByteString;
import dev.millrace.shaded.protobuf.CodedInputStream;
import dev.millrace.shaded.protobuf.Descriptors.Descriptor;
import dev.millrace.shaded.protobuf.Descriptors.FieldDescriptor;
import dev.millrace.shaded.protobuf.WireFormat;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the heap that parsing a message takes, without allocating it. Two bytes on the wire can
 * become an object of a hundred.
 */
final class WireCost {
  private static final int MESSAGE_BYTES = 192;
  private static final int UNKNOWN_FIELD_BYTES = 256;
  private static final int STRING_BYTES = 64;

  /** A list that grows briefly has both its old array and its new one. */
  private static final int NUMBER_BYTES = 20;

  private WireCost() {}

  static long of(ByteString message, Descriptor type) {
    try {
      return of(message.newCodedInput(), type, 0);
    } catch (IOException e) {
      throw StatusCode.INVALID_ARGUMENT.error(
          e, "The request is not a %s: %s", type.getName(), e.getMessage());
    }
  }

  private static long of(CodedInputStream in, Descriptor type, int depth) throws IOException {
    require(depth < Limits.MESSAGE_NESTING, "The request's messages are nested too deeply.");
    long cost = MESSAGE_BYTES;
    for (int tag; (tag = in.readTag()) != 0; ) {
      FieldDescriptor field = type.findFieldByNumber(WireFormat.getTagFieldNumber(tag));
      int kind = WireFormat.getTagWireType(tag);
      require(
          kind != WireFormat.WIRETYPE_START_GROUP && kind != WireFormat.WIRETYPE_END_GROUP,
          "The request is not a %s: it holds a group.",
          type.getName());
      if (kind != WireFormat.WIRETYPE_LENGTH_DELIMITED) {
        in.skipField(tag);
        cost += field == null ? UNKNOWN_FIELD_BYTES : NUMBER_BYTES;
        continue;
      }
      int length = in.readRawVarint32();
      if (field != null && field.getType() == FieldDescriptor.Type.MESSAGE) {
        int outer = in.pushLimit(length);
        cost += of(in, field.getMessageType(), depth + 1);
        in.popLimit(outer);
      } else {
        in.skipRawBytes(length);
        cost += ofContent(field, length);
      }
    }
    return cost;
  }

  private static long ofContent(@Nullable FieldDescriptor field, long length) {
    if (field == null) {
      return UNKNOWN_FIELD_BYTES;
    }
    return STRING_BYTES
        + switch (field.getType()) {
          case BYTES -> 0; // It shares the request's array.
          case FLOAT, DOUBLE -> length;
          case STRING, BOOL -> 2 * length;
          case INT64, UINT64 -> NUMBER_BYTES * length;
          default -> NUMBER_BYTES / 2 * length;
        };
  }
}
