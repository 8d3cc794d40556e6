package dev.millrace.cli.serve;

import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static dev.millrace.types.StatusCode.PERMISSION_DENIED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.model.SavedModel;
import dev.millrace.proto.serve.ReloadConfigRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

class ReloadTest extends ServerFixture {
  private static String model(String name, Object base, String more) {
    return "config { name: '%s' base_path: '%s' model_platform: 'tensorflow' %s }"
        .formatted(name, base.toString().replace("\\", "\\\\"), more);
  }

  private CompletableFuture<byte[]> reload(String models) {
    return send(
        "tensorflow.serving.ModelService/HandleReloadConfigRequest",
        parse("config { model_config_list { " + models + " } }", ReloadConfigRequest.newBuilder()));
  }

  @Test
  void changesPoliciesLabelsAndModels() throws IOException {
    Path more = folder.resolve("more");
    SavedModel.save(more.resolve("n/7"), times(8));
    start("--allow-path", more.toString());
    String all = "model_version_policy { all {} } version_labels { key: 'old' value: 1 }";
    reload(model("m", base, all) + model("n", more.resolve("n"), "")).join();
    assertThat(factor("name: 'm' version_label: 'old'")).isEqualTo(2);
    assertThat(factor("name: 'm'")).isEqualTo(3);
    assertThat(factor("name: 'n'")).isEqualTo(8);
    reload(model("n", more.resolve("n"), "")).join();
    assertFails(send(PREDICT, prediction("name: 'm'", ONE)), NOT_FOUND, "Servable not found");
  }

  @Test
  void aBadReloadChangesNothing() throws IOException {
    start();
    String first = "model_version_policy { specific { versions: 1 } }";
    String added = model("n", base, "");
    assertFails(reload(added + added), INVALID_ARGUMENT, "multiple times");
    assertFails(reload(model("n", "m", "")), INVALID_ARGUMENT, "absolute path");
    assertFails(reload(model("n", base + "/a".repeat(5000), "")), INVALID_ARGUMENT, "longer than");
    assertFails(
        reload(added + model("m", base, first) + model("o", base.resolve("none"), "")),
        NOT_FOUND,
        "none");
    assertFails(
        reload(added + model("m", base, "version_labels { key: 'a' value: 1 }")),
        FAILED_PRECONDITION,
        "not currently available");
    assertThat(factor("name: 'm'")).isEqualTo(3);
    assertFails(send(PREDICT, prediction("name: 'n'", ONE)), NOT_FOUND, "Servable not found");
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "Links need a privilege there.")
  void loadsOnlyFromAllowedFolders() throws IOException {
    Path allowed = Files.createDirectory(folder.resolve("allowed"));
    Path other = folder.resolve("allowed-not");
    SavedModel.save(other.resolve("1"), times(9));
    Files.createSymbolicLink(allowed.resolve("link"), other);
    Files.createSymbolicLink(
        Files.createDirectory(allowed.resolve("inner")).resolve("1"), other.resolve("1"));
    start("--allow-path", allowed.toString());
    for (Object path :
        List.of(
            other,
            allowed + "/../allowed-not",
            base + "/../allowed-not",
            "file://" + other,
            allowed.resolve("link"),
            allowed.resolve("inner"),
            "ram://models")) {
      assertFails(reload(model("m", path, "")), PERMISSION_DENIED, "--allow-path");
    }
    assertThat(factor("name: 'm'")).isEqualTo(3);
  }
}
