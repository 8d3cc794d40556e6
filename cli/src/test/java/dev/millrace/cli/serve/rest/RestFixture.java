package dev.millrace.cli.serve.rest;

import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.INT32;
import static dev.millrace.types.DType.STRING;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.ConcreteFunction;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.cli.serve.metrics.RequestMetrics;
import dev.millrace.cli.serve.metrics.ServerMetrics;
import dev.millrace.cli.serve.service.Catalog;
import dev.millrace.cli.serve.service.Inference;
import dev.millrace.cli.serve.service.RequestBudget;
import dev.millrace.cli.serve.service.RequestLimits;
import dev.millrace.cli.serve.service.Services;
import dev.millrace.model.SavedModel;
import dev.millrace.serving.ModelRepository;
import dev.millrace.serving.ModelSource;
import dev.millrace.serving.VersionPolicy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A REST port on loopback, for a model "m" whose version N multiplies by N + 1. */
@Timeout(60)
abstract class RestFixture {
  static final String PREDICT = "/v1/models/m:predict";
  static final int MAX_BYTES = 1 << 20;
  static final int MAX_ROWS = 1000;
  static final Duration LONG = Duration.ofMinutes(5);

  private static Path base;

  final HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  final ServerMetrics metrics = new ServerMetrics();
  final ModelRepository models =
      ModelRepository.builder().concurrency(2).metrics(metrics.registry()).build();
  Services services;
  RestServer server;

  @BeforeAll
  static void saveModel(@TempDir Path folder) {
    base = folder;
    TensorSpec floats = TensorSpec.of("x", FLOAT32, -1);
    TensorSpec examples = TensorSpec.of("inputs", STRING, -1);
    SavedModel.save(folder.resolve("1"), times(2));
    SavedModel.save(
        folder.resolve("2"),
        Map.of(
            "serving_default",
            times(3),
            "pair",
            Tf.function((Tensor n, Tensor s) ->
                    Map.of("n", n.add(1), "s", Raw.identity(s), "s_bytes", Raw.identity(s)))
                .trace(TensorSpec.of("n", INT32, -1, 2), TensorSpec.of("s", STRING, -1)),
            "text",
            Tf.function((Tensor s) -> Map.of("s", Raw.identity(s)))
                .trace(TensorSpec.of("s", STRING, -1)),
            "sum",
            Tf.function((Tensor x) -> Map.of("sum", x.reduceSum())).trace(floats),
            "many",
            Tf.function((Tensor x) -> Map.of("y", Raw.tile(x, Tf.tensor(new int[] {1 << 21}))))
                .trace(floats),
            "endless",
            Tf.function((Tensor x) ->
                    Map.of("y", Tf.whileLoop(x, t -> t.reduceSum().greater(0), t -> t.add(1))))
                .trace(floats),
            "length",
            Tf.function((Tensor s) -> Map.of("outputs", Raw.stringLength(s).cast(FLOAT32)))
                .trace(examples),
            "score",
            Tf.function((Tensor s) ->
                    Map.of("scores", Raw.stringLength(s).cast(FLOAT32).reshape(-1, 1)))
                .trace(examples)));
  }

  private static ConcreteFunction<?> times(int factor) {
    return Tf.function((Tensor x) -> Map.of("y", x.mul(factor)))
        .trace(TensorSpec.of("x", FLOAT32, -1));
  }

  void start() {
    start(LONG, LONG, 64 << 20, false);
  }

  void start(Duration timeout, Duration transferTime, int budget, boolean allowsOrigins) {
    models.watch(
        ModelSource.of("m", base)
            .withVersions(VersionPolicy.all())
            .withLabel("old one", 1)
            .withWarmUp(false));
    var catalog = new Catalog(models);
    var limits = new RequestLimits(MAX_BYTES, MAX_ROWS, transferTime);
    var requests = new RequestMetrics(models);
    services =
        new Services(
            catalog, new Inference(catalog, limits, false), limits, new RequestBudget(budget));
    var settings =
        new RestSettings(2, timeout, 8, 100, allowsOrigins, "/metrics", metrics::page, requests);
    server =
        RestServer.start(
            services, settings, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), null);
  }

  @AfterEach
  void everyRequestHasGivenBackItsMemory() throws Exception {
    try (metrics;
        models;
        RestServer _ = server;
        client) {
      await(() -> services.budget().used() == 0);
    }
  }

  static void await(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      Thread.sleep(10);
    }
  }

  HttpRequest.Builder to(String path) {
    return HttpRequest.newBuilder(URI.create("http://localhost:" + server.port() + path));
  }

  HttpResponse<String> send(HttpRequest.Builder request) throws IOException, InterruptedException {
    return client.send(request.build(), BodyHandlers.ofString(UTF_8));
  }

  /** Posts JSON that is written with single quotes. */
  HttpResponse<String> post(String path, String json) throws IOException, InterruptedException {
    return send(to(path).POST(BodyPublishers.ofString(json.replace('\'', '"'))));
  }

  static void assertAnswer(HttpResponse<String> response, String json) {
    assertThat(response.body()).isEqualTo(json.replace('\'', '"') + "\n");
    assertThat(response.statusCode()).isEqualTo(200);
    assertThat(response.headers().firstValue("Content-Type")).hasValue("application/json");
  }

  static void assertError(HttpResponse<String> response, int code, String phrase)
      throws IOException {
    assertThat(new ObjectMapper().readTree(response.body()).path("error").asText())
        .contains(phrase);
    assertThat(response.statusCode()).isEqualTo(code);
  }
}
