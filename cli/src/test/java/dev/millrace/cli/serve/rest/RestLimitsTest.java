package dev.millrace.cli.serve.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;

class RestLimitsTest extends RestFixture {
  private static final Duration SHORT = Duration.ofMillis(300);
  private static final String ENDLESS = "{\"signature_name\": \"endless\", \"inputs\": [1]}";
  private static final String MANY = "{\"signature_name\": \"many\", \"inputs\": [0.123456791]}";

  private Socket connect(String text) throws IOException {
    var socket = new Socket();
    socket.setReceiveBufferSize(4096);
    socket.setSoTimeout(30_000);
    socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), server.port()));
    socket.getOutputStream().write(text.getBytes(UTF_8));
    return socket;
  }

  private static String head(long length) {
    return "POST %s HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n".formatted(PREDICT, length);
  }

  private static int status(Socket socket) throws IOException {
    return Integer.parseInt(new String(socket.getInputStream().readNBytes(12), UTF_8).substring(9));
  }

  private HttpResponse<String> postGzip(byte[] bytes) throws Exception {
    return send(
        to(PREDICT).header("Content-Encoding", "gzip").POST(BodyPublishers.ofByteArray(bytes)));
  }

  private static byte[] gzip(String text) throws IOException {
    var bytes = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(bytes)) {
      out.write(text.getBytes(UTF_8));
    }
    return bytes.toByteArray();
  }

  private void assertStillServes() throws Exception {
    assertAnswer(post(PREDICT, "{'inputs': [1]}"), "{'outputs': [3.0]}");
  }

  private void awaitMetric(String text) throws Exception {
    await(() -> send(to("/metrics")).body().contains(text));
  }

  @Test
  void gzipGoesInAndOut() throws Exception {
    start();
    assertAnswer(postGzip(gzip("{\"inputs\": [1]}")), "{'outputs': [3.0]}");
    assertError(postGzip(new byte[] {1, 2, 3}), 400, "gzip");
    assertError(postGzip(gzip(" ".repeat(MAX_BYTES + 1))), 413, "larger than");

    String request = "{\"signature_name\": \"many\", \"inputs\": [1]}";
    var asked = to(PREDICT).header("Accept-Encoding", "br, gzip;q=0.5");
    var answer =
        client.send(
            asked.POST(BodyPublishers.ofString(request)).build(), BodyHandlers.ofByteArray());
    assertThat(answer.headers().firstValue("Content-Encoding")).hasValue("gzip");
    String text =
        new String(
            new GZIPInputStream(new ByteArrayInputStream(answer.body())).readAllBytes(), UTF_8);
    String expected = "{\"outputs\": [" + "1.0, ".repeat((1 << 21) - 1) + "1.0]}\n";
    assertThat(text.equals(expected)).isTrue();
    assertThat(post(PREDICT, request).body().equals(expected)).isTrue();
  }

  @Test
  void whatIsTooLargeIsRefused() throws Exception {
    start();
    byte[] large = new byte[8 * MAX_BYTES];
    assertError(send(to(PREDICT).POST(BodyPublishers.ofByteArray(large))), 413, "larger than");
    var chunked = BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(large));
    assertError(send(to(PREDICT).POST(chunked)), 413, "larger than");
    try (Socket announced = connect(head(1L << 40))) {
      assertThat(status(announced)).isEqualTo(413);
    }
    assertError(post(PREDICT, "{'instances': [" + "1,".repeat(MAX_ROWS) + "1]}"), 400, "rows");
    assertError(post(PREDICT, "{'inputs': " + "[".repeat(9) + "]".repeat(9) + "}"), 400, "depth");
    assertError(send(to("/livez").header("Long", "a".repeat(20_000))), 431, "Too Large");
    assertStillServes();
  }

  @Test
  void whatIsIgnoredMayBeDeep() throws Exception {
    start();
    String deep = "[".repeat(500_000) + "]".repeat(500_000);
    assertAnswer(post(PREDICT, "{'inputs': [1], 'a': " + deep + "}"), "{'outputs': [3.0]}");
    assertError(post(PREDICT, "{'inputs': " + deep + "}"), 400, "depth");
    assertError(post(PREDICT, "{'signature_name': " + deep + "}"), 400, "must be a string");
  }

  @Test
  void whatARequestExpandsToCounts() throws Exception {
    start(LONG, LONG, MAX_BYTES, false);
    String strings = "{'signature_name': 'text', 'inputs': [[" + "'',".repeat(100_000) + "'']]}";
    assertError(post(PREDICT, strings), 429, "decoded");
    assertError(post(PREDICT, "{'inputs': [[" + "1,".repeat(200_000) + "1]]}"), 429, "decoded");
    assertStillServes();
  }

  @Test
  void malformedHttpGetsAnError() throws Exception {
    start();
    String chunked = "POST " + PREDICT + " HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n";
    try (Socket nonsense = connect("\0\1\2\r\n\r\n");
        Socket badChunk = connect(chunked + "\r\nzz\r\n");
        Socket cutShort = connect(head(100) + "{")) {
      cutShort.shutdownOutput();
      assertThat(status(nonsense)).isEqualTo(400);
      assertThat(status(badChunk)).isEqualTo(400);
      assertThat(status(cutShort)).isEqualTo(400);
    }
    assertStillServes();
  }

  @Test
  void slowSendersAreCutOff() throws Exception {
    start(LONG, SHORT, MAX_BYTES, false);
    try (Socket headers = connect("POST /v1/mo");
        Socket body = connect(head(100) + "{")) {
      assertThat(status(headers)).isEqualTo(408);
      assertThat(status(body)).isEqualTo(408);
      await(() -> services.budget().used() == 0);
    }
  }

  @Test
  void aStalledSenderGivesWayToOthers() throws Exception {
    start(LONG, LONG, MAX_BYTES, false);
    try (Socket stalled = connect(head(700_000) + " ".repeat(699_999))) {
      await(() -> services.budget().used() >= 699_999);
      await(() -> post(PREDICT, "{'inputs': [1]}" + " ".repeat(500_000)).statusCode() == 200);
      assertThat(status(stalled)).isEqualTo(429);
    }
  }

  @Test
  void aClientThatNeverReadsIsDropped() throws Exception {
    start(LONG, Duration.ofSeconds(1), 64 << 20, false);
    try (Socket deaf = connect(head(MANY.length()) + MANY)) {
      assertThat(status(deaf)).isEqualTo(200);
      assertStillServes();
      await(() -> services.budget().used() == 0);
    }
  }

  @Test
  void theTimeOutStopsACall() throws Exception {
    start(SHORT, LONG, MAX_BYTES, false);
    assertError(post(PREDICT, ENDLESS), 504, "");
  }

  @Test
  void aClientThatLeavesStopsItsCall() throws Exception {
    start();
    connect(head(ENDLESS.length()) + ENDLESS).close();
    awaitMetric("request_count{model_name=\"m\",status=\"CANCELLED\"} 1");
    awaitMetric("calls_seconds_count{model=\"m\",status=\"CANCELLED\"");
    assertStillServes();
  }

  @Test
  void drainingAnswersWhatHasArrived() throws Exception {
    start(SHORT, LONG, MAX_BYTES, false);
    try (Socket idle = connect("");
        Socket busy = connect(head(ENDLESS.length()) + ENDLESS.substring(0, 1))) {
      await(() -> services.budget().used() > 0);
      var drained = server.drain();
      assertThat(idle.getInputStream().read()).isEqualTo(-1);
      busy.getOutputStream().write(ENDLESS.substring(1).getBytes(UTF_8));
      assertThat(status(busy)).isEqualTo(504);
      drained.get();
    }
  }
}
