package dev.millrace.cluster.rpc;

import dev.millrace.shaded.protobuf.ByteString;
import dev.millrace.shaded.protobuf.CodedInputStream;
import dev.millrace.shaded.protobuf.InvalidProtocolBufferException;
import dev.millrace.shaded.protobuf.Parser;
import dev.millrace.types.StatusCode;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;

/** One method of a service, with the types of its request and its response. */
public record Rpc<Q, R>(
    MethodDescriptor<Payload, Payload> method, Parser<Q> requests, Parser<R> responses) {
  /** Declares a method, named as in {@code package.Service/Method}, that answers one request. */
  public static <Q, R> Rpc<Q, R> unary(String name, Parser<Q> requests, Parser<R> responses) {
    return new Rpc<>(describe(name, MethodType.UNARY), requests, responses);
  }

  /** Declares a method that answers each of a stream of requests, in order. */
  public static <Q, R> Rpc<Q, R> streaming(String name, Parser<Q> requests, Parser<R> responses) {
    return new Rpc<>(describe(name, MethodType.BIDI_STREAMING), requests, responses);
  }

  private static MethodDescriptor<Payload, Payload> describe(String name, MethodType type) {
    return MethodDescriptor.newBuilder(Payload.MARSHALLER, Payload.MARSHALLER)
        .setFullMethodName(name)
        .setType(type)
        .build();
  }

  /** Decodes a request, whose byte fields share the payload's array. */
  public Q request(Payload payload) {
    return request(payload.bytes());
  }

  /** Decodes a request, whose byte fields share the given array. */
  public Q request(ByteString bytes) {
    return parse(requests, bytes);
  }

  /** Decodes a response, whose byte fields share the payload's array. */
  public R response(Payload payload) {
    return parse(responses, payload.bytes());
  }

  private <T> T parse(Parser<T> parser, ByteString bytes) {
    CodedInputStream in = bytes.newCodedInput();
    in.enableAliasing(true);
    try {
      return parser.parseFrom(in);
    } catch (InvalidProtocolBufferException e) {
      throw StatusCode.INVALID_ARGUMENT.error(
          e, "A message of %s is malformed: %s", method.getFullMethodName(), e.getMessage());
    }
  }
}
