package dev.millrace.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.graph.Computation;
import dev.millrace.graph.Dataflow;
import dev.millrace.graph.FunctionLibrary;
import dev.millrace.graph.GraphImport;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.proto.GraphDef;
import dev.millrace.runtime.Engine;
import dev.millrace.runtime.EngineOptions;
import dev.millrace.runtime.NodeStates;
import dev.millrace.types.MillraceException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.List;

/** Reads cases, one a line, and answers each with one line. */
public final class Runner {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final EngineOptions OPTIONS = EngineOptions.defaults();

  private static boolean eager;

  private Runner() {}

  public static void main(String[] args) throws IOException {
    eager = List.of(args).contains("--eager");
    var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      System.out.println(answer(JSON.readTree(line)));
      System.out.flush();
    }
  }

  private static ObjectNode answer(JsonNode request) throws IOException {
    ObjectNode answer = JSON.createObjectNode().put("id", request.required("id").asText());
    try {
      ArrayNode tensors = JSON.createArrayNode();
      for (HostTensor result : run(request)) {
        TensorJson.encode(result, tensors.addObject());
      }
      return answer.set("tensors", tensors);
    } catch (MillraceException e) {
      return answer.put("error", e.code().name()).put("message", e.getMessage());
    } catch (RuntimeException e) {
      // No case expects this code, so a bug is reported as one and the other cases go on.
      return answer
          .put("error", "CRASH")
          .put(
              "message",
              e
                  + " at "
                  + Arrays.stream(e.getStackTrace())
                      .filter(frame -> frame.getClassName().startsWith("dev.millrace"))
                      .limit(2)
                      .toList());
    }
  }

  private static HostTensor[] run(JsonNode request) throws IOException {
    if (request.has("gradient")) {
      return GradientCase.run(request, eager);
    }
    var engine = new Engine(OPTIONS);
    FunctionLibrary library = engine.newLibrary();
    Dataflow graph =
        GraphImport.strict(
            GraphDef.parseFrom(TensorJson.bytes(request.required("graph"))), library);
    List<Output> feeds =
        request
            .required("feeds")
            .propertyStream()
            .map(feed -> graph.output(feed.getKey()))
            .toList();
    HostTensor[] values =
        request.required("feeds").valueStream().map(TensorJson::decode).toArray(HostTensor[]::new);
    var states = new NodeStates();
    for (JsonNode setup : request.path("setup")) {
      Node target = graph.node(setup.asText().replaceFirst(":\\d+$", ""));
      engine
          .program(Computation.extract(feeds, List.of(), List.of(target)), library, states)
          .run(values);
    }
    List<Output> fetches =
        request
            .required("fetches")
            .valueStream()
            .map(fetch -> graph.output(fetch.asText()))
            .toList();
    return engine
        .program(Computation.extract(feeds, fetches, List.of()), library, states)
        .run(values);
  }
}
