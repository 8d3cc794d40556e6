package dev.millrace.cli.serve.rest;

import dev.millrace.cli.serve.rest.Answers.Answer;
import dev.millrace.cli.serve.service.RequestBudget.Lease;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.http.PreEncodedHttpField;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.thread.Invocable;
import org.eclipse.jetty.util.thread.Invocable.InvocationType;

/** Sends the one answer of a request, and then ends the request and gives back its memory. */
final class Reply {
  static final HttpField JSON =
      new PreEncodedHttpField(HttpHeader.CONTENT_TYPE, "application/json");

  private static final int CLIENT_CLOSED_REQUEST = 499;

  /** Writes the body of an answer. */
  interface Writer {
    void writeTo(AnswerStream out) throws IOException;
  }

  private final Request request;
  private final Response response;
  private final Callback callback;
  private final Lease lease;
  private final Connections.Watch watch;
  private final AtomicBoolean hasEnded = new AtomicBoolean();
  private volatile boolean hasStarted;
  private volatile long startedAt;
  private boolean isBodyWanted;

  Reply(
      Request request, Response response, Callback callback, Lease lease, Connections.Watch watch) {
    this.request = request;
    this.response = response;
    this.callback = callback;
    this.lease = lease;
    this.watch = watch;
    isBodyWanted = !request.getHeaders().contains(HttpHeader.EXPECT);
  }

  /** Returns TensorFlow Serving's HTTP code for an error. */
  static int httpCode(MillraceException error) {
    if (error.getCause() instanceof Upload.TooLarge) {
      return HttpStatus.PAYLOAD_TOO_LARGE_413;
    }
    return switch (error.code()) {
      case INVALID_ARGUMENT, FAILED_PRECONDITION, OUT_OF_RANGE -> HttpStatus.BAD_REQUEST_400;
      case UNAUTHENTICATED -> HttpStatus.UNAUTHORIZED_401;
      case PERMISSION_DENIED -> HttpStatus.FORBIDDEN_403;
      case NOT_FOUND -> HttpStatus.NOT_FOUND_404;
      case ALREADY_EXISTS, ABORTED -> HttpStatus.CONFLICT_409;
      case RESOURCE_EXHAUSTED -> HttpStatus.TOO_MANY_REQUESTS_429;
      case CANCELLED -> CLIENT_CLOSED_REQUEST;
      case UNIMPLEMENTED -> HttpStatus.NOT_IMPLEMENTED_501;
      case UNAVAILABLE -> HttpStatus.SERVICE_UNAVAILABLE_503;
      case DEADLINE_EXCEEDED -> HttpStatus.GATEWAY_TIMEOUT_504;
      default -> HttpStatus.INTERNAL_SERVER_ERROR_500;
    };
  }

  /** Notes that the body is being read, which asks a client that waits for that to send it. */
  void bodyIsWanted() {
    isBodyWanted = true;
  }

  /** Sends an answer that is too short to block. */
  void send(int code, Answer answer) {
    send(code, JSON, 0, answer::writeTo);
  }

  /**
   * Sends an answer, which blocks if it is long. If the writer throws before anything has been
   * sent, so does this, and another answer can take its place.
   *
   * @param heldBytes the memory that the writer keeps alive
   */
  void send(int code, HttpField type, long heldBytes, Writer writer) {
    start(code, type);
    long whileWriting = heldBytes + AnswerStream.MOST_HELD_BYTES;
    try (var out = new AnswerStream(response, acceptsGzip(), () -> waitForClient(whileWriting))) {
      writer.writeTo(out);
      out.finish(Callback.from(InvocationType.NON_BLOCKING, this::discardBody, this::abort));
      if (!hasEnded.get()) {
        waitForClient(out.heldBytes());
      }
    } catch (IOException e) {
      abort(e);
    } catch (RuntimeException e) {
      if (!response.isCommitted()) {
        throw e;
      }
      abort(e);
    }
  }

  /** Sends an error and closes the connection, without waiting for the rest of the request. */
  void cutOff(int code, MillraceException error) {
    start(code, JSON);
    response.getHeaders().put(HttpHeader.CONNECTION, "close");
    try (var out = new AnswerStream(response, false, () -> {})) {
      Answers.error(error.getMessage()).writeTo(out);
      out.finish(Callback.from(InvocationType.NON_BLOCKING, () -> abort(error), this::abort));
    } catch (IOException e) {
      abort(e);
    }
  }

  private void start(int code, HttpField type) {
    startedAt = System.nanoTime();
    hasStarted = true;
    response.setStatus(code);
    response.getHeaders().put(type);
  }

  private boolean acceptsGzip() {
    return request.getHeaders().contains(HttpHeader.ACCEPT_ENCODING)
        && request.getHeaders().getQualityCSV(HttpHeader.ACCEPT_ENCODING).stream()
            .anyMatch("gzip"::equalsIgnoreCase);
  }

  private void waitForClient(long heldBytes) {
    lease.add(heldBytes);
    lease.startTransfer(this::disconnect);
  }

  /** Disconnects a client that has not taken its answer in time. */
  void check(long now, Duration limit) {
    if (hasStarted && now - startedAt > limit.toNanos()) {
      disconnect(StatusCode.DEADLINE_EXCEEDED.error("The client did not take its answer."));
    }
  }

  /** Fails the read or the write that waits, which then ends the request. */
  private void disconnect(MillraceException reason) {
    if (!hasEnded.get()) {
      Connections.socket(request.getConnectionMetaData().getConnection().getEndPoint())
          .close(reason);
    }
  }

  /**
   * Reads past what is left of a refused request. Most clients look for the answer only once they
   * have sent it all, and would otherwise see a broken connection.
   */
  private void discardBody() {
    lease.close();
    while (isBodyWanted) {
      Content.Chunk chunk = request.read();
      if (chunk == null) {
        request.demand(Invocable.from(InvocationType.NON_BLOCKING, this::discardBody));
        return;
      } else if (Content.Chunk.isFailure(chunk)) {
        abort(chunk.getFailure());
        return;
      }
      isBodyWanted = !chunk.isLast();
      chunk.release();
    }
    if (end()) {
      callback.succeeded();
    }
  }

  /** Ends the request by closing its connection. */
  void abort(Throwable reason) {
    if (end()) {
      callback.failed(new Request.Handler.AbortException(reason));
    }
  }

  private boolean end() {
    if (hasEnded.getAndSet(true)) {
      return false;
    }
    lease.close();
    watch.end();
    return true;
  }
}
