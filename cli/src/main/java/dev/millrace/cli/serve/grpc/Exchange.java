package dev.millrace.cli.serve.grpc;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.cli.serve.service.RequestBudget.Lease;
import dev.millrace.cluster.rpc.Payload;
import dev.millrace.cluster.rpc.Statuses;
import dev.millrace.host.Waiting;
import dev.millrace.shaded.protobuf.ByteString;
import dev.millrace.shaded.protobuf.Message;
import dev.millrace.shaded.protobuf.UnsafeByteOperations;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Grpc;
import io.grpc.KnownLength;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One call, from its headers to its answer. The request is decoded on the network thread, and the
 * answer is encoded on the thread that completes it.
 */
final class Exchange extends ServerCall.Listener<InputStream> {
  /** What an open call costs in the heap before it has a request. */
  private static final int CALL_BYTES = 4096;

  /** A smaller answer fits HTTP/2's first window, so it seldom waits for the client. */
  private static final int LARGE_ANSWER_BYTES = 60_000;

  private static final int FIRST_INFLATED_BYTES = 4096;

  private final Methods.Entry<?> method;
  private final ServerCall<InputStream, Payload> call;
  private final Clients clients;
  private final GrpcPort.Observer observer;
  private final Arrival arrival = Arrival.current();
  private final Lease lease = arrival.lease();
  private final long start = System.nanoTime();
  private final AtomicBoolean hasEnded = new AtomicBoolean();
  private volatile String model = "";
  private volatile boolean isSending;
  private volatile boolean givesWay;
  private volatile boolean isOver;
  private @Nullable CompletableFuture<? extends Message> pending;

  Exchange(
      Methods.Entry<?> method,
      ServerCall<InputStream, Payload> call,
      Clients clients,
      GrpcPort.Observer observer) {
    this.method = method;
    this.call = call;
    this.clients = clients;
    this.observer = observer;
    try {
      lease.take(CALL_BYTES);
      giveWay();
      clients.startWaiting(this);
      call.request(2); // A second one is an error, but would stay in memory if it were not read.
    } catch (MillraceException e) {
      fail(e);
    }
  }

  /** Lets other requests have this one's memory, if its client keeps it waiting. */
  void giveWay() {
    if (!givesWay) {
      givesWay = true;
      lease.startTransfer(this::cutOff);
    }
  }

  /** Ends a call whose client is too slow. */
  void cutOff(MillraceException reason) {
    if (isOver) {
      return;
    } else if (isSending) {
      // gRPC has no way to take back an answer.
      clients.disconnect(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR));
    } else {
      fail(reason);
    }
  }

  @Override
  public void onMessage(InputStream message) {
    if (hasEnded.get()) {
      return;
    } else if (pending != null) {
      fail(invalid("%s takes one request, but got more.", method.name));
      return;
    }
    clients.stopWaiting(this);
    lease.endTransfer();
    try {
      ByteString request = read(message);
      pending = method.start(request, timeout(), lease, name -> model = name);
      lease.release(arrival.bytes() + request.size());
      var _ = pending.whenComplete(this::finish);
    } catch (RuntimeException | OutOfMemoryError e) {
      fail(Waiting.failure(e));
    }
  }

  private static @Nullable Duration timeout() {
    Deadline deadline = Context.current().getDeadline();
    return deadline == null ? null : Duration.ofNanos(deadline.timeRemaining(TimeUnit.NANOSECONDS));
  }

  private ByteString read(InputStream in) {
    try {
      if (!(in instanceof KnownLength)) {
        return inflate(in);
      }
      lease.take(in.available());
      byte[] bytes = new byte[in.available()];
      return UnsafeByteOperations.unsafeWrap(bytes, 0, in.readNBytes(bytes, 0, bytes.length));
    } catch (IOException e) {
      throw StatusCode.INVALID_ARGUMENT.error(
          e, "The request cannot be decompressed: %s", e.getMessage());
    } catch (StatusRuntimeException e) {
      throw Statuses.decode(e.getStatus());
    }
  }

  /** The stream itself refuses to go beyond the limit of one request. */
  private ByteString inflate(InputStream in) throws IOException {
    byte[] bytes = new byte[0];
    int size = 0;
    while (size == bytes.length) {
      int room = Math.clamp(2L * size, FIRST_INFLATED_BYTES, Integer.MAX_VALUE - 8);
      lease.take(room);
      bytes = Arrays.copyOf(bytes, room);
      lease.release(size);
      size += in.readNBytes(bytes, size, room - size);
    }
    lease.release(bytes.length - size);
    return UnsafeByteOperations.unsafeWrap(bytes, 0, size);
  }

  private void finish(Message answer, @Nullable Throwable failure) {
    if (failure != null) {
      fail(Waiting.failure(failure));
      return;
    }
    Payload payload;
    try {
      lease.takeForAnswer(answer.getSerializedSize());
      payload = Payload.of(answer);
    } catch (RuntimeException | OutOfMemoryError e) {
      fail(Waiting.failure(e));
      return;
    }
    if (end(null)) {
      if (payload.size() > LARGE_ANSWER_BYTES) {
        giveWay();
      }
      call.sendHeaders(new Metadata());
      call.sendMessage(payload);
      call.close(Status.OK, new Metadata());
    }
  }

  private void fail(MillraceException failure) {
    if (end(failure.code())) {
      call.close(Statuses.encode(failure), new Metadata());
    }
  }

  /** Returns true to the one thread that may answer. */
  private boolean end(@Nullable StatusCode failure) {
    if (hasEnded.getAndSet(true)) {
      return false;
    }
    isSending = true;
    givesWay = false;
    clients.startWaiting(this);
    observer.ended(model, method.name, failure, System.nanoTime() - start);
    return true;
  }

  @Override
  public void onHalfClose() {
    if (pending == null) {
      fail(invalid("The call has no request."));
    }
  }

  @Override
  public void onCancel() {
    Deadline deadline = Context.current().getDeadline();
    var _ =
        end(
            deadline != null && deadline.isExpired()
                ? StatusCode.DEADLINE_EXCEEDED
                : StatusCode.CANCELLED);
    onComplete();
  }

  @Override
  public void onComplete() {
    isOver = true;
    clients.stopWaiting(this);
    if (pending != null && !pending.isDone()) {
      pending.completeExceptionally(StatusCode.CANCELLED.error("The client has left."));
    }
  }
}
