package dev.millrace.cli;

import static dev.millrace.host.Arguments.require;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.types.StatusCode;
import org.jspecify.annotations.Nullable;

/** Which task of a cluster a worker is, and so where it listens. */
record TaskConfig(String job, int index, String address) {
  /** Takes from the JSON of {@code TF_CONFIG} whatever the options leave open. */
  static TaskConfig of(
      @Nullable String cluster,
      @Nullable String job,
      @Nullable Integer index,
      @Nullable String tfConfig) {
    JsonNode config =
        parse(
            tfConfig == null || (cluster != null && job != null && index != null) ? "{}" : tfConfig,
            "TF_CONFIG");
    JsonNode jobs = cluster != null ? parse(cluster, "--cluster") : config.path("cluster");
    String name = job != null ? job : config.path("task").path("type").asText("");
    int task = index != null ? index : config.path("task").path("index").asInt(-1);
    require(
        jobs.isObject() && !name.isEmpty() && task >= 0,
        "Give --cluster, --job and --task, or set TF_CONFIG. A cluster looks like {\"worker\": [\"localhost:2222\"]}.");
    JsonNode tasks = jobs.path(name);
    JsonNode address = tasks.isArray() ? tasks.path(task) : tasks.path(Integer.toString(task));
    require(
        address.isTextual(),
        "The cluster has no address for task %d of job '%s': it is %s.",
        task,
        name,
        jobs);
    return new TaskConfig(name, task, address.asText());
  }

  private static JsonNode parse(String json, String source) {
    try {
      return new ObjectMapper().readTree(json);
    } catch (JsonProcessingException e) {
      throw StatusCode.INVALID_ARGUMENT.error(
          e, "%s is not valid JSON: %s", source, e.getOriginalMessage());
    }
  }
}
