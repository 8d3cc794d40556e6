package dev.millrace.cli.serve.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.Example;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.ByteBuffer;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RestApiTest extends RestFixture {
  private static JsonNode json(String text) throws Exception {
    return new ObjectMapper().readTree(text.replace('\'', '"'));
  }

  @Test
  void predictsInBothForms() throws Exception {
    start();
    assertAnswer(post(PREDICT, "{'instances': [1, NaN]}"), "{'predictions': [3.0, NaN]}");
    assertAnswer(post(PREDICT, "\ufeff{'instances': [{'x': 2}]}"), "{'predictions': [6.0]}");
    assertAnswer(post(PREDICT, "{'inputs': [-Infinity]}"), "{'outputs': [-Infinity]}");
    assertAnswer(post(PREDICT, "{'inputs': {'other': [{}], 'x': [1]}}"), "{'outputs': [3.0]}");
    assertAnswer(
        post(
            PREDICT,
            "{'signature_name': 'pair', 'instances': [{'n': [1, 2], 's': 'é😀'}, {'s': {'b64': '/w=='}, 'n': [3, 4]}]}"),
        "{'predictions': [{'n': [2, 3], 's': 'é😀', 's_bytes': {'b64': 'w6nwn5iA'}}, {'n': [4, 5], 's': {'b64': '/w=='}, 's_bytes': {'b64': '/w=='}}]}");
    assertAnswer(
        post(PREDICT, "{'signature_name': 'pair', 'inputs': {'n': [[1, 2]], 's': ['a']}}"),
        "{'outputs': {'n': [[2, 3]], 's': ['a'], 's_bytes': [{'b64': 'YQ=='}]}}");
  }

  @Test
  void theSignatureMayBeNamedLast() throws Exception {
    start();
    assertAnswer(post(PREDICT, "{'inputs': [1, 2], 'signature_name': 'sum'}"), "{'outputs': 3.0}");
    assertAnswer(
        post(PREDICT, "{'instances': [{'b64': 'YQ=='}, 'b'], 'signature_name': 'text'}"),
        "{'predictions': ['a', 'b']}");
  }

  @Test
  void thePathChoosesTheVersion() throws Exception {
    start();
    String one = "{'inputs': [1]}";
    assertAnswer(post("/v1/models/m/versions/01:predict", one), "{'outputs': [2.0]}");
    assertAnswer(post("/V1/Models/%6D/labels/old%20one:predict?a", one), "{'outputs': [2.0]}");
    assertError(post("/v1/models/m/versions/3:predict", one), 404, "Specific(m, 3)");
    assertError(post("/v1/models/m/labels/new:predict", one), 400, "label");
    assertError(post("/v1/models/a%2F%22:predict", one), 404, "Latest(a/\")");
    assertError(post("/v1/models/m/version/1:predict", one), 400, "Malformed request");
    assertError(post("/v1/models/m", one), 400, "Malformed request");
    assertError(send(to(PREDICT)), 400, "Malformed request");
    assertError(send(to("/v1/models")), 400, "Missing model name");
    assertError(send(to("/v1/models/m/versions/" + "9".repeat(20))), 400, "convert version");
    assertError(send(to("/")), 404, "/v1/models");
  }

  @Test
  void faultyPredictionsAreNamed() throws Exception {
    start();
    String pair = "{'signature_name': 'pair', ";
    var phrases =
        Map.ofEntries(
            Map.entry("", "The document is empty"),
            Map.entry("instances = [1]", "JSON Parse error: Invalid value"),
            Map.entry("{'instances': ['a', ", "JSON Parse error"),
            Map.entry("{'instances': [1]} 1", "JSON Parse error"),
            Map.entry("[1]", "Is not object"),
            Map.entry("{}", "Missing 'inputs' or 'instances' key"),
            Map.entry("{'instances': [[1], 1], 'inputs': [1]}", "Not formatted correctly"),
            Map.entry("{'instances': 1}", "list/array"),
            Map.entry("{'instances': []}", "No values in 'instances'"),
            Map.entry("{'instances': ['1']}", "not of expected type: float"),
            Map.entry("{'instances': [[1], [1, 2]]}", "Expecting tensor size"),
            Map.entry("{'instances': [1, [1]]}", "Expecting shape"),
            Map.entry("{'instances': [1, {'x': 1}]}", "Expecting value/list but got object"),
            Map.entry("{'instances': [{'x': 1}, [1]]}", "Expecting object but got list"),
            Map.entry("{'instances': [{'z': 1}]}", "does not have named input: z"),
            Map.entry("{'instances': [{'x': 1}, {}]}", "keys must be equal to: x"),
            Map.entry("{'instances': [{'x': 1, 'x': 2}]}", "keys must be equal to: x"),
            Map.entry("{'instances': [1], 'signature_name': 1}", "must be a string value"),
            Map.entry("{'instances': [1], 'signature_name': 'z'}", "not found in signature def"),
            Map.entry("{'instances': [1], 'signature_name': 'sum'}", "no shape information"),
            Map.entry(pair + "'instances': [1]}", "instances is a plain list"),
            Map.entry(pair + "'inputs': {'s': ['a']}}", "Missing named input: n"));
    for (var fault : phrases.entrySet()) {
      assertError(post(PREDICT, fault.getKey()), 400, fault.getValue());
    }
  }

  @Test
  void classifiesAndRegresses() throws Exception {
    start();
    String examples = "'examples': [{'a': 1}, {}], 'context': {'b': 'c'}}";
    // The model measures each serialized example, which has the context before it.
    assertAnswer(
        post("/v1/models/m:regress", "{'signature_name': 'length', " + examples),
        "{'results': [28.0, 16.0]}");
    assertAnswer(
        post("/v1/models/m:classify", "{'signature_name': 'score', " + examples),
        "{'results': [[['', 28.0]], [['', 16.0]]]}");
    var phrases =
        Map.of(
            "{}", "'examples' is expected",
            "{'examples': []}", "empty array",
            "{'examples': {}}", "list/array",
            "{'context': []}", "Example must be JSON object",
            "{'examples': [{'a': [1, null]}]}", "a has element with unexpected JSON type: Null",
            "{'examples': [{'a': [[1]]}]}", "unexpected JSON type: Array",
            "{'examples': [{'a': {'b': 1}}]}", "unexpected JSON type: Object",
            "{'examples': [{'a': [1, 1.0]}]}", "feature: a expecting type: int64",
            "{'examples': [{'a': 9223372036854775808}]}", "Only int64_t is supported");
    for (var fault : phrases.entrySet()) {
      assertError(post("/v1/models/m:classify", fault.getKey()), 400, fault.getValue());
    }
  }

  @Test
  void aFeatureHasTheKindOfItsSpelling() {
    start();
    String text = "{'examples': [{'i': [7, true], 'f': [1.0, NaN], 's': ['a', {'b64': 'Yg=='}]}]}";
    var upload = new Upload(-1, MAX_BYTES, _ -> {});
    upload.append(ByteBuffer.wrap(text.replace('\'', '"').getBytes(UTF_8)));

    var example = ExamplesJson.read(upload.body(8, _ -> {})).examples().getFirst();

    assertThat(Example.parse(example.toByteArray()))
        .isEqualTo(Example.of("i", 7L, 1L).with("f", 1f, Float.NaN).with("s", "a", "b"));
  }

  @Test
  void describesAModel() throws Exception {
    start();
    String status = send(to("/v1/models/m/versions/1")).body();
    assertThat(status).contains("\"state\": \"AVAILABLE\"");
    assertThat(json(status))
        .isEqualTo(
            json(
                "{'model_version_status': [{'version': '1', 'state': 'AVAILABLE', 'status': {'error_code': 'OK', 'error_message': ''}}]}"));
    assertError(send(to("/v1/models/z")), 404, "Could not find any versions");

    JsonNode metadata = json(send(to("/v1/models/m/metadata")).body());
    assertThat(metadata.get("model_spec"))
        .isEqualTo(json("{'name': 'm', 'signature_name': '', 'version': '2'}"));
    JsonNode signature = metadata.at("/metadata/signature_def/signature_def/sum");
    assertThat(signature.at("/inputs/x/dtype").asText()).isEqualTo("DT_FLOAT");
    assertThat(signature.at("/inputs/x/tensor_shape"))
        .isEqualTo(json("{'dim': [{'size': '-1', 'name': ''}], 'unknown_rank': false}"));
    assertThat(signature.get("defaults")).isEqualTo(json("{}"));
  }

  @Test
  void otherOriginsNeedTheirFlag() throws Exception {
    start();
    var preflight = to(PREDICT).method("OPTIONS", BodyPublishers.noBody()).header("Origin", "a");
    assertError(send(preflight), 400, "Malformed request");
    assertThat(send(preflight).headers().firstValue("Access-Control-Allow-Origin")).isEmpty();

    server.close();
    start(LONG, LONG, MAX_BYTES, true);
    var allowed = send(preflight.uri(to(PREDICT).build().uri()));
    assertThat(allowed.statusCode()).isEqualTo(200);
    assertThat(allowed.headers().firstValue("Access-Control-Allow-Origin")).hasValue("*");
    assertThat(post(PREDICT, "").headers().firstValue("Access-Control-Allow-Origin")).hasValue("*");
  }

  @Test
  void isReadyUntilItDrains() throws Exception {
    start();
    assertAnswer(send(to("/readyz")), "{'status': 'ready'}");
    services.catalog().startDraining();
    assertError(send(to("/readyz")), 503, "stopping");
    assertAnswer(send(to("/livez")), "{'status': 'live'}");
  }

  @Test
  void metricsNameOnlyModelsThatAreServed() throws Exception {
    start();
    post(PREDICT, "{'inputs': [1]}");
    post(PREDICT, "{");
    post("/v1/models/invented:predict", "{'inputs': [1]}");

    assertThat(send(to("/metrics")).body())
        .contains(
            ":tensorflow:serving:request_count{model_name=\"m\",status=\"OK\"} 1\n",
            ":tensorflow:serving:request_count{model_name=\"m\",status=\"INVALID_ARGUMENT\"} 1\n",
            ":tensorflow:serving:request_count{model_name=\"\",status=\"NOT_FOUND\"} 1\n",
            ":request_latency_count{model_name=\"m\",API=\"predict\",entrypoint=\"REST\"} 1\n",
            "le=\"708235\"",
            "le=\"1.27482e+06\"",
            "millrace_serving_calls_seconds_bucket{",
            "jvm_memory_used_bytes{")
        .doesNotContain("invented");
  }
}
