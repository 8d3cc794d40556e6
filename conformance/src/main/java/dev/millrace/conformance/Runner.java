package dev.millrace.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.Context;
import dev.millrace.Tensor;
import dev.millrace.types.MillraceException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.List;

/**
 * Reads cases, one a line, and answers each with one line. A case runs in a session or, with {@code
 * --eager}, one op at a time.
 */
public final class Runner {
  private static final ObjectMapper JSON = new ObjectMapper();

  private Runner() {}

  public static void main(String[] args) throws IOException {
    boolean eager = List.of(args).equals(List.of("--eager"));
    if (!eager && args.length > 0) {
      System.err.println("Usage: conformance/run [--eager] < cases.jsonl");
      System.exit(2);
    }
    var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      System.out.println(answer(JSON.readTree(line), eager));
      System.out.flush();
    }
  }

  static ObjectNode answer(JsonNode request, boolean eager) {
    ObjectNode answer = JSON.createObjectNode().put("id", request.required("id").asText());
    try (Context context = Context.builder().build()) {
      ArrayNode tensors = JSON.createArrayNode();
      context
          .run(() -> run(Case.parse(request), eager))
          .forEach(result -> TensorJson.encode(result, tensors.addObject()));
      return answer.set("tensors", tensors);
    } catch (MillraceException e) {
      return answer.put("error", e.code().name()).put("message", e.getMessage());
    } catch (RuntimeException e) {
      // No case expects this code, so a bug is reported as one and the other cases go on.
      return answer.put("error", "CRASH").put("message", e + " at " + ownFrames(e));
    }
  }

  private static List<Tensor> run(Case recorded, boolean eager) {
    return eager && EagerRun.isPossible(recorded.graph())
        ? new EagerRun(recorded).results()
        : SessionRun.results(recorded);
  }

  private static List<StackTraceElement> ownFrames(Throwable failure) {
    return Arrays.stream(failure.getStackTrace())
        .filter(frame -> frame.getClassName().startsWith("dev.millrace"))
        .limit(2)
        .toList();
  }
}
