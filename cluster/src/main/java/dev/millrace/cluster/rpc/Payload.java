package dev.millrace.cluster.rpc;

import static dev.millrace.host.Arguments.require;

import dev.millrace.host.HostTensor;
import dev.millrace.host.RawBytes;
import dev.millrace.host.Waiting;
import dev.millrace.shaded.protobuf.ByteString;
import dev.millrace.shaded.protobuf.CodedOutputStream;
import dev.millrace.shaded.protobuf.MessageLite;
import dev.millrace.shaded.protobuf.UnsafeByteOperations;
import dev.millrace.shaded.protobuf.WireFormat;
import dev.millrace.types.StatusCode;
import io.grpc.Drainable;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * An encoded message. It may end in the elements of a tensor, which then go from their array to the
 * transport's buffers without ever forming a byte array.
 */
public final class Payload {
  private static final int CHUNK_BYTES = 1 << 16;

  public static final MethodDescriptor.Marshaller<Payload> MARSHALLER =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(Payload payload) {
          return payload.new Source();
        }

        @Override
        public Payload parse(InputStream in) {
          try {
            if (!(in instanceof KnownLength)) {
              return new Payload(ByteString.readFrom(in), null);
            }
            byte[] bytes = new byte[in.available()];
            int count = in.readNBytes(bytes, 0, bytes.length);
            return new Payload(UnsafeByteOperations.unsafeWrap(bytes, 0, count), null);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          } catch (OutOfMemoryError e) {
            throw Statuses.encode(Waiting.failure(e)).asRuntimeException();
          }
        }
      };

  private final ByteString head;
  private final @Nullable HostTensor tail;

  private Payload(ByteString head, @Nullable HostTensor tail) {
    this.head = head;
    this.tail = tail;
    if (size() > Integer.MAX_VALUE) {
      throw StatusCode.RESOURCE_EXHAUSTED.error(
          "A message cannot pass 2 GiB, so %s cannot be sent.", tail);
    }
  }

  public static Payload of(MessageLite message) {
    return new Payload(message.toByteString(), null);
  }

  /** Returns the little-endian elements of a tensor that never changes, as a field's content. */
  public static Payload elementsOf(HostTensor tensor) {
    require(
        tensor.dtype().byteSize() > 0, "Elements of type %s have no fixed size.", tensor.dtype());
    return new Payload(ByteString.EMPTY, tensor);
  }

  /**
   * Returns the message {@code outer}, with this as one more value of a field of bytes or messages.
   */
  public Payload within(MessageLite outer, int field) {
    var bytes = ByteString.newOutput();
    try {
      var out = CodedOutputStream.newInstance(bytes, 64);
      outer.writeTo(out);
      out.writeTag(field, WireFormat.WIRETYPE_LENGTH_DELIMITED);
      out.writeUInt32NoTag((int) size());
      out.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new Payload(bytes.toByteString().concat(head), tail);
  }

  public long size() {
    return head.size() + (tail == null ? 0 : (long) tail.size() * tail.dtype().byteSize());
  }

  ByteString bytes() {
    return tail == null
        ? head
        : head.concat(UnsafeByteOperations.unsafeWrap(RawBytes.encode(tail)));
  }

  /** gRPC's transports drain this; reading is there for whatever else may sit in between. */
  private final class Source extends InputStream implements Drainable, KnownLength {
    private @Nullable InputStream rest;

    @Override
    public int drainTo(OutputStream target) throws IOException {
      if (rest != null) {
        return (int) rest.transferTo(target);
      }
      rest = InputStream.nullInputStream();
      head.writeTo(target);
      if (tail != null) {
        int width = tail.dtype().byteSize();
        int step = Math.min(tail.size(), CHUNK_BYTES / width);
        var chunk = ByteBuffer.allocate(step * width);
        for (int done = 0, count; done < tail.size(); done += count) {
          count = Math.min(step, tail.size() - done);
          RawBytes.write(tail, done, count, chunk.clear());
          target.write(chunk.array(), 0, count * width);
        }
      }
      return (int) size();
    }

    private InputStream rest() {
      if (rest == null) {
        rest = bytes().newInput();
      }
      return rest;
    }

    @Override
    public int available() throws IOException {
      return rest == null ? (int) size() : rest.available();
    }

    @Override
    public int read() throws IOException {
      return rest().read();
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      return rest().read(target, offset, length);
    }
  }
}
