package dev.millrace.model;

import static dev.millrace.Tf.tensor;
import static dev.millrace.Tf.variable;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Raw;
import dev.millrace.TensorSpec;
import dev.millrace.Variable;
import dev.millrace.testing.Fixtures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckpointTest {
  @TempDir Path folder;

  /** Keeps a velocity for each variable that it has moved. */
  static final class Momentum implements Trackable {
    private final Variable steps = variable(tensor(0L));
    private final Map<Variable, Map<String, Variable>> slots = new HashMap<>();

    void step(Variable weight) {
      createSlots(weight);
      Variable velocity = slots.get(weight).get("velocity");
      velocity.assign(velocity.mul(0.9).add(weight));
      weight.assignSub(velocity.mul(0.1));
      steps.assignAdd(1);
    }

    @Override
    public Map<String, ?> children() {
      return Map.of("steps", steps);
    }

    @Override
    public Map<Variable, Map<String, Variable>> slots() {
      return slots;
    }

    @Override
    public void createSlots(Variable weight) {
      slots.computeIfAbsent(weight, _ -> Map.of("velocity", variable(Raw.zerosLike(weight))));
    }
  }

  private List<String> files() throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.map(file -> file.getFileName().toString()).sorted().toList();
    }
  }

  @Test
  void nestedPartsComeBackUnderTensorFlowsKeys() {
    Variable shared = variable(tensor(1f, 2f));
    Path prefix =
        Checkpoint.of(
                Map.of(
                    "a/b.c",
                    shared,
                    "rest",
                    List.of(Map.of("text", variable(tensor("naïve"))), shared)))
            .save(folder);
    assertThat(prefix).isEqualTo(folder.resolve("ckpt-1"));
    assertThat(CheckpointReader.open(folder).tensors())
        .extracting(TensorSpec::name)
        .containsExactly(
            "_CHECKPOINTABLE_OBJECT_GRAPH",
            "a.Sb..c/.ATTRIBUTES/VARIABLE_VALUE",
            "rest/0/text/.ATTRIBUTES/VARIABLE_VALUE",
            "save_counter/.ATTRIBUTES/VARIABLE_VALUE");
    Variable text = variable(tensor(""));
    Variable alias = variable(tensor(0f, 0f));
    Checkpoint.of(Map.of("rest", List.of(Map.of("text", text), alias))).restore(prefix);
    assertThat(text.value().toText()).isEqualTo("naïve");
    assertThat(alias.value().toFloatArray()).containsExactly(1, 2);
  }

  @Test
  void aResumedRunContinuesAsIfNeverStopped() {
    Variable weight = variable(tensor(1f, -2f));
    var optimizer = new Momentum();
    optimizer.step(weight);
    Checkpoint.of(Map.of("w", weight, "optimizer", optimizer)).save(folder);
    optimizer.step(weight);

    Variable resumed = variable(tensor(0f, 0f));
    var fresh = new Momentum();
    Checkpoint.of(Map.of("w", resumed, "optimizer", fresh)).restore(folder);
    fresh.step(resumed);
    assertThat(resumed.value().toFloatArray()).isEqualTo(weight.value().toFloatArray());
    assertThat(fresh.steps.value().toLong()).isEqualTo(2);
    assertThat(
            CheckpointReader.open(folder)
                .contains("w/.OPTIMIZER_SLOT/optimizer/velocity/.ATTRIBUTES/VARIABLE_VALUE"))
        .isTrue();
  }

  @Test
  void misfitsAreAllListedAndNothingChanges() {
    Checkpoint.of(
            Map.of(
                "a", variable(tensor(1f)), "b", variable(tensor(1f, 2f)), "c", variable(tensor(3))))
        .save(folder);
    Variable fitting = variable(tensor(7f));
    var wrong =
        Checkpoint.of(
            Map.of(
                "a",
                fitting,
                "b",
                variable(tensor(1f, 2f, 3f)),
                "c",
                variable(tensor(3f)),
                "d",
                variable(tensor(0))));
    assertThatThrownBy(() -> wrong.restore(folder))
        .hasMessageContainingAll(
            "'b' is float32[3], but was saved as float32[2]",
            "'c' is float32[], but was saved as int32[]",
            "'d' was not saved");
    assertThatThrownBy(() -> wrong.restorePartial(folder))
        .hasMessageContaining("'b' is")
        .hasMessageNotContaining("'d'");
    assertThat(fitting.value().toFloat()).isEqualTo(7);
  }

  @Test
  void aLayerWithoutItsWeightsYetIsRefusedUnlessPartialIsAskedFor() {
    Checkpoint.of(
            Map.of("layer", Map.of("kernel", variable(tensor(1f))), "step", variable(tensor(5))))
        .save(folder);
    Trackable unbuilt = Map::of;
    Variable step = variable(tensor(0));
    var checkpoint =
        Checkpoint.of(Map.of("layer", unbuilt, "step", step, "head", variable(tensor(0))));
    assertThatThrownBy(() -> checkpoint.restore(folder))
        .hasMessageContaining("'layer/kernel' was saved, but has no variable");
    assertThat(checkpoint.restorePartial(folder)).containsExactly("head");
    assertThat(step.value().toInt()).isEqualTo(5);
    assertThatThrownBy(() -> Checkpoint.of(Map.of("other", step)).restorePartial(folder))
        .hasMessageContaining("'other' was not saved");
  }

  @Test
  void aFailedChecksumChangesNothing() throws IOException {
    Variable first = variable(tensor(1f));
    var checkpoint = Checkpoint.of(Map.of("a", first, "b", variable(tensor(2f))));
    checkpoint.save(folder);
    first.assign(9);
    Path data = folder.resolve("ckpt-1.data-00000-of-00001");
    byte[] bytes = Files.readAllBytes(data);
    bytes[5] ^= 1;
    Files.write(data, bytes);
    assertThatThrownBy(() -> checkpoint.restore(folder)).hasMessageContaining("checksum");
    assertThat(first.value().toFloat()).isEqualTo(9);
  }

  @Test
  void numbersGoOnAndOnlyTheLastAreKept() throws IOException {
    assertThat(Checkpoint.latest(folder.resolve("absent"))).isEmpty();
    var checkpoint = Checkpoint.of(Map.of("w", variable(tensor(1f)))).keepingLast(2);
    Files.writeString(folder.resolve("notes.txt"), "mine");
    Files.writeString(folder.resolve("ckpt-7.data-00000-of-00001"), "left by a kill");
    Files.writeString(folder.resolve(".ckpt-7.index.tmp12ab"), "left by a kill");
    for (int i = 0; i < 3; i++) {
      checkpoint.save(folder);
    }
    assertThat(Checkpoint.latest(folder)).contains(folder.resolve("ckpt-10"));
    assertThat(files())
        .containsExactly(
            "checkpoint",
            "ckpt-10.data-00000-of-00001",
            "ckpt-10.index",
            "ckpt-9.data-00000-of-00001",
            "ckpt-9.index",
            "notes.txt");
  }

  @Test
  void readsTensorFlowsCheckpointsByObjectAndByName() {
    Variable bias = variable(tensor(0f, 0f));
    Checkpoint.of(Map.of("b", bias)).restore(Fixtures.path("dense"));
    assertThat(bias.value().toFloatArray()).containsExactly(0.5f, -0.5f);
    Variable size = variable(tensor(0L));
    Checkpoint.of(Map.of("größe", size)).restore(Fixtures.path("checkpoint/ckpt"));
    assertThat(size.value().toLong()).isEqualTo(1L << 40);
    var reader = CheckpointReader.open(Fixtures.path("checkpoint/ckpt.index"));
    assertThat(reader.read("matrix").toFloatArray()[399]).isEqualTo(399);
    assertThatThrownBy(() -> reader.read("matrices")).hasMessageContaining("'matrix'");
  }

  @Test
  void aPartThatHoldsNoVariablesIsRefusedAtOnce() {
    assertThatThrownBy(() -> Checkpoint.of(Map.of("model", List.of(tensor(1f)))))
        .hasMessageContaining("'model/0' is a Tensor");
  }
}
