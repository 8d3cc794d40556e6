package dev.millrace.cli.serve.rest;

import static dev.millrace.host.Arguments.invalid;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.serve.rest.Answers.Answer;
import dev.millrace.cli.serve.service.RequestBudget.Lease;
import dev.millrace.cli.serve.service.RequestLimits;
import dev.millrace.cli.serve.service.Services;
import dev.millrace.host.Waiting;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.thread.Invocable;
import org.eclipse.jetty.util.thread.Invocable.InvocationType;
import org.jspecify.annotations.Nullable;

/**
 * One request, from its headers to its answer. A small one is decoded by the thread that received
 * it, and a large one in the pool. Neither waits for the model or for the client.
 */
final class Exchange implements Connections.Watched {
  /** Decoding this much takes about as long as handing it to another thread. */
  private static final int SMALL_BYTES = 1 << 14;

  /** Memory is taken in steps, since all requests share the budget's lock. */
  private static final int MIN_CREDIT = 1 << 12;

  private static final HttpField PROMETHEUS_TEXT =
      new HttpField(HttpHeader.CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8");

  private final Services services;
  private final RestSettings settings;
  private final Calls calls;
  private final Request request;
  private final Reply reply;
  private final Lease lease;
  private final long startedAt = System.nanoTime();

  /** Set while the body arrives. Whoever takes it out goes on with the request. */
  private final AtomicReference<@Nullable Upload> arriving = new AtomicReference<>();

  private volatile @Nullable CompletableFuture<Answer> call;
  private volatile @Nullable Route route;
  private boolean hasWaited;
  private long taken;
  private long credit;

  Exchange(
      Services services,
      RestSettings settings,
      Calls calls,
      Request request,
      Reply reply,
      Lease lease) {
    this.services = services;
    this.settings = settings;
    this.calls = calls;
    this.request = request;
    this.reply = reply;
    this.lease = lease;
  }

  /** Answers with the metrics. */
  void scrape() {
    onVirtualThread(() -> {
      byte[] page = (settings.metrics().get() + settings.requests().page()).getBytes(UTF_8);
      reply.send(
          HttpStatus.OK_200,
          PROMETHEUS_TEXT,
          page.length,
          out -> {
            for (int at = 0; at < page.length; at += SMALL_BYTES) {
              out.write(page, at, Math.min(SMALL_BYTES, page.length - at));
            }
          });
    });
  }

  /** Answers a request to the API. */
  void start(String path) {
    guarded(() -> {
      Route parsed = Route.parse(request.getMethod(), path);
      route = parsed;
      if (parsed.action() == Route.Action.STATUS || parsed.action() == Route.Action.METADATA) {
        onVirtualThread(() -> succeed(calls.describe(parsed)));
        return;
      }
      boolean isGzip = isGzip();
      var upload = new Upload(request.getLength(), services.limits().maxBytes(), this::charge);
      if (request.getLength() < 0 || request.getLength() > SMALL_BYTES) {
        calls.checkCapacity(parsed);
      }
      reply.bodyIsWanted();
      arriving.set(upload);
      receive(parsed, isGzip);
    });
  }

  private boolean isGzip() {
    String encoding = request.getHeaders().get(HttpHeader.CONTENT_ENCODING);
    return switch (encoding == null ? "" : encoding.toLowerCase(Locale.ROOT)) {
      case "", "identity" -> false;
      case "gzip", "x-gzip" -> true;
      default -> throw invalid("The Content-Encoding may be gzip, but not '%s'.", encoding);
    };
  }

  private void charge(long bytes) {
    if (bytes > credit) {
      long more = Math.max(bytes - credit, MIN_CREDIT);
      lease.take(more);
      taken += more;
      credit += more;
    }
    credit -= bytes;
  }

  private void receive(Route to, boolean isGzip) {
    Upload upload = arriving.get();
    if (upload == null) {
      return;
    }
    boolean isComplete;
    try {
      isComplete = readAvailable(upload);
    } catch (RuntimeException | OutOfMemoryError e) {
      if (arriving.getAndSet(null) != null) {
        fail(e);
      }
      return;
    }
    if (!isComplete) {
      if (!hasWaited) {
        hasWaited = true;
        lease.startTransfer(error -> cutOff(Reply.httpCode(error), error));
      }
      request.demand(Invocable.from(InvocationType.NON_BLOCKING, () -> receive(to, isGzip)));
    } else if (arriving.getAndSet(null) != null) {
      if (hasWaited) {
        lease.endTransfer();
      }
      if (isGzip || upload.length() > SMALL_BYTES) {
        request.getContext().execute(() -> guarded(() -> call(to, upload, isGzip)));
      } else {
        guarded(() -> call(to, upload, false));
      }
    }
  }

  /** Returns whether the body has ended. */
  private boolean readAvailable(Upload upload) {
    for (Content.Chunk chunk; (chunk = request.read()) != null; ) {
      if (Content.Chunk.isFailure(chunk)) {
        throw invalid("The body ended early, or its chunks are malformed.");
      }
      try {
        upload.append(chunk.getByteBuffer());
      } finally {
        chunk.release();
      }
      if (chunk.isLast()) {
        return true;
      }
    }
    return false;
  }

  private void call(Route to, Upload upload, boolean isGzip) {
    RequestLimits limits = services.limits();
    Body body = (isGzip ? upload.gunzipped() : upload).body(settings.maxDepth(), limits::checkRows);
    CompletableFuture<Answer> started = calls.start(to, body, lease);
    // The text is garbage now, and the model's queue has its own limit on the inputs.
    lease.release(taken);
    call = started;
    var _ =
        started.whenComplete((answer, failure) -> {
          call = null;
          if (failure != null) {
            fail(failure);
          } else if (Thread.currentThread().isVirtual()) {
            guarded(() -> succeed(answer));
          } else {
            onVirtualThread(() -> succeed(answer));
          }
        });
  }

  private void onVirtualThread(Runnable step) {
    Thread.startVirtualThread(() -> guarded(step));
  }

  private void guarded(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException | OutOfMemoryError e) {
      fail(e);
    }
  }

  private void succeed(Answer answer) {
    reply.send(
        HttpStatus.OK_200,
        Reply.JSON,
        answer.heldBytes(),
        out -> {
          answer.writeTo(out);
          count(null);
        });
  }

  private void fail(Throwable failure) {
    MillraceException error = Waiting.failure(failure);
    count(error.code());
    reply.send(Reply.httpCode(error), Answers.error(error.getMessage()));
  }

  private void count(@Nullable StatusCode failure) {
    Route to = route;
    if (to != null) {
      settings
          .requests()
          .record(to.model(), to.action().label(), "REST", failure, System.nanoTime() - startedAt);
    }
  }

  private void cutOff(int code, MillraceException error) {
    if (arriving.getAndSet(null) != null) {
      count(error.code());
      reply.cutOff(code, error);
    }
  }

  @Override
  public void check(long now) {
    var limit = services.limits().transferTime();
    if (arriving.get() != null && now - startedAt > limit.toNanos()) {
      cutOff(
          HttpStatus.REQUEST_TIMEOUT_408,
          StatusCode.DEADLINE_EXCEEDED.error(
              "The request did not arrive within %d ms.", limit.toMillis()));
    }
    reply.check(now, limit);
  }

  @Override
  public boolean isCallOlderThan(long time) {
    return call != null && time - startedAt > 0;
  }

  @Override
  public void abandon() {
    CompletableFuture<Answer> running = call;
    if (running != null) {
      running.completeExceptionally(StatusCode.CANCELLED.error("The client has gone."));
    }
  }
}
