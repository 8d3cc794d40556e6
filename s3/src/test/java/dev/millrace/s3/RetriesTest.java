package dev.millrace.s3;

import static dev.millrace.fs.contract.Subject.assertFails;
import static dev.millrace.fs.contract.Subject.text;
import static dev.millrace.types.StatusCode.ALREADY_EXISTS;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.PERMISSION_DENIED;
import static dev.millrace.types.StatusCode.RESOURCE_EXHAUSTED;
import static dev.millrace.types.StatusCode.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.s3.S3Client;

/** A server that fails as its script says. */
class RetriesTest {
  private static final int ATTEMPTS = 3;
  private static final String TOKEN = "x-amz-meta-millrace-upload";

  private final Queue<HttpHandler> script = new ConcurrentLinkedQueue<>();
  private HttpServer server;
  private S3Client client;
  private Path file;

  @BeforeEach
  void start() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.getRequestBody().readAllBytes();
            script.remove().handle(exchange);
          }
        });
    server.start();
    var endpoint = URI.create("http://127.0.0.1:" + server.getAddress().getPort());
    client = TestAccount.client(endpoint, ATTEMPTS).build();
    String scheme = "t" + UUID.randomUUID();
    Schemes.register(scheme, S3Driver.using(client));
    file = Schemes.path(scheme + "://bucket/f");
  }

  @AfterEach
  void stop() {
    client.close();
    server.stop(0);
    assertThat(script).isEmpty();
  }

  private static HttpHandler error(int status, String code) {
    return exchange -> {
      byte[] body = ("<Error><Code>" + code + "</Code></Error>").getBytes(UTF_8);
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    };
  }

  /** Promises five bytes, and sends these. */
  private static HttpHandler content(String sent) {
    return exchange -> {
      exchange.getResponseHeaders().add("Content-Range", "bytes 0-4/5");
      exchange.sendResponseHeaders(206, 5);
      exchange.getResponseBody().write(sent.getBytes(UTF_8));
      exchange.getResponseBody().flush();
    };
  }

  private static HttpHandler head(AtomicReference<String> token) {
    return exchange -> {
      exchange.getResponseHeaders().add(TOKEN, token.get());
      exchange.getResponseHeaders().add("ETag", "\"1\"");
      exchange.sendResponseHeaders(200, -1);
    };
  }

  private void put(boolean replace) throws IOException {
    S3Driver.using(client).openWriter("bucket/f", replace).close();
  }

  @Test
  @DisplayName("FS-09 a read is repeated after a server's error and after a broken answer")
  void readsAreRetried() {
    script.addAll(List.of(error(500, "InternalError"), content("he"), content("hello")));
    assertThat(text(file)).isEqualTo("hello");
  }

  @Test
  void aFailureThatLastsIsUnavailable() {
    script.addAll(List.of(content("h"), content("h"), content("h")));
    assertFails(UNAVAILABLE, () -> FileOps.openReader(file)).hasMessageContaining(file.toString());
    script.addAll(List.of(error(502, ""), error(502, ""), error(502, "")));
    assertFails(UNAVAILABLE, () -> FileOps.openReader(file)).hasMessageContaining("502");
  }

  @Test
  void anExclusiveWriteWhoseAnswerWasLostKnowsItsOwnObject() throws IOException {
    var token = new AtomicReference<String>();
    script.add(exchange -> {
      token.set(exchange.getRequestHeaders().getFirst(TOKEN));
      error(504, "").handle(exchange);
    });
    script.addAll(List.of(error(412, "PreconditionFailed"), head(token)));
    put(false);

    script.addAll(List.of(error(412, "PreconditionFailed"), head(token)));
    assertFails(ALREADY_EXISTS, () -> put(false));
  }

  private void assertRefused(int status, String name, StatusCode code) {
    script.add(error(status, name));
    assertFails(code, () -> put(true));
  }

  @Test
  @DisplayName("FS-14 FS-37 a store's refusals have their codes, and are not retried")
  void refusals() {
    assertRefused(507, "InsufficientStorage", RESOURCE_EXHAUSTED);
    assertRefused(403, "QuotaExceeded", RESOURCE_EXHAUSTED);
    assertRefused(403, "AccessDenied", PERMISSION_DENIED);
    assertRefused(400, "KeyTooLongError", INVALID_ARGUMENT);
    assertFails(INVALID_ARGUMENT, () -> S3Driver.at(URI.create("host:1"), "r", "id", "secret"));
  }
}
