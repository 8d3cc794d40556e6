package dev.millrace.fs.contract;

import static dev.millrace.Tf.function;
import static dev.millrace.Tf.tensor;
import static dev.millrace.Tf.variable;
import static dev.millrace.fs.contract.Subject.assertFails;
import static dev.millrace.types.StatusCode.ALREADY_EXISTS;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static dev.millrace.types.StatusCode.PERMISSION_DENIED;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Variable;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import dev.millrace.model.Checkpoint;
import dev.millrace.model.SavedModel;
import dev.millrace.model.SummaryWriter;
import dev.millrace.types.DType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Models, checkpoints, event files and the file ops. */
public interface ModelsContract extends Subject {
  private Tensor name(String relative) {
    return tensor(Schemes.name(root()) + "/" + relative);
  }

  @Test
  default void aModelIsSavedLoadedChangedAndSavedAgain() {
    Variable weight = variable(tensor(3f));
    Path asset = file("note.txt", "noted");
    var model = function(() -> List.of(weight.value(), Raw.readFile(SavedModel.asset(asset))));
    SavedModel.save(at("models/1"), model.trace());
    FileOps.deleteFile(asset);
    assertFails(ALREADY_EXISTS, () -> SavedModel.load(at("models/1")).save(at("models/1")));

    SavedModel first = SavedModel.load(at("models/1"));
    first.trainableVariables().getFirst().assignAdd(1);
    first.save(at("models/2"));
    FileOps.deleteTree(at("models/1")).orThrow();

    List<Tensor> outputs = List.copyOf(SavedModel.load(at("models/2")).call(Map.of()).values());
    assertThat(outputs.get(0).toFloat()).isEqualTo(4f);
    assertThat(outputs.get(1).toText()).isEqualTo("noted");
    assertThat(FileOps.list(at("models"))).containsExactly("2");
    assertThat(FileOps.list(at("models/2")))
        .containsExactly("assets", "saved_model.pb", "variables");
    assertFails(NOT_FOUND, () -> SavedModel.load(at("models/1")));
  }

  @Test
  default void aModelReadsOnlyItsFolderAndWhatIsAllowed(@TempDir Path local) throws IOException {
    var read = function((Tensor path) -> Raw.readFile(path));
    SavedModel.save(at("model"), read.trace(TensorSpec.of("path", DType.STRING)));
    file("model/own", "own");
    file("model2/other", "other");
    Path onDisk = Files.writeString(local.resolve("f"), "local");
    SavedModel model = SavedModel.load(at("model"));
    assertThat(model.call(name("model/own")).toText()).isEqualTo("own");
    for (Tensor outside :
        List.of(
            name("model2/other"),
            name("model/../model2/other"),
            tensor(onDisk.toString()),
            tensor("file://" + onDisk),
            tensor("ram://elsewhere"),
            tensor("unheard-of://x"))) {
      assertFails(PERMISSION_DENIED, () -> model.call(outside));
    }
    SavedModel allowed =
        SavedModel.loader().allowReading(at("model2")).allowReading(local).load(at("model"));
    assertThat(allowed.call(name("model2/other")).toText()).isEqualTo("other");
    assertThat(allowed.call(tensor("file://" + onDisk)).toText()).isEqualTo("local");
  }

  @Test
  default void checkpointsAreKeptAndRestored() {
    Variable step = variable(tensor(0));
    Checkpoint checkpoint = Checkpoint.of(Map.of("step", step)).keepingLast(1);
    assertThat(Checkpoint.latest(at("run"))).isEmpty();
    for (int i = 0; i < 2; i++) {
      step.assignAdd(10);
      checkpoint.save(at("run"));
    }
    step.assignAdd(5);
    checkpoint.restore(at("run"));
    assertThat(step.value().toInt()).isEqualTo(20);
    assertThat(FileOps.list(at("run")))
        .containsExactly("checkpoint", "ckpt-2.data-00000-of-00001", "ckpt-2.index");
  }

  @Test
  default void opsSaveMergeAndRestoreShards() {
    Tensor whole = tensor(new String[] {""});
    Raw.saveV2(name("tmp/part-0"), tensor(new String[] {"a"}), whole, List.of(tensor(1f)));
    Raw.saveV2(name("tmp/part-1"), tensor(new String[] {"b"}), whole, List.of(tensor(2f)));
    Raw.mergeV2Checkpoints(
        tensor(name("tmp/part-0").toText(), name("tmp/part-1").toText()), name("ckpt"));
    List<Tensor> restored =
        Raw.restoreV2(
            name("ckpt"), tensor("a", "b"), tensor("", ""), List.of(DType.FLOAT32, DType.FLOAT32));
    assertThat(restored).extracting(Tensor::toFloat).containsExactly(1f, 2f);
    assertThat(FileOps.list(root()))
        .containsExactly("ckpt.data-00000-of-00002", "ckpt.data-00001-of-00002", "ckpt.index");
  }

  @Test
  default void opsWriteReadAndMatchFiles() {
    Raw.writeFile(name("a/b/one.txt"), tensor("one"));
    assertThat(Raw.readFile(name("a/b/one.txt")).toText()).isEqualTo("one");
    assertThat(Raw.matchingFiles(name("*/?/*.txt")).reshape().toText())
        .isEqualTo(name("a/b/one.txt").toText());
    assertFails(NOT_FOUND, () -> Raw.readFile(name("none")));
    for (Tensor wrong : List.of(name("a/b"), name("a/b/one.txt/x"))) {
      assertFails(FAILED_PRECONDITION, () -> Raw.readFile(wrong));
      assertFails(FAILED_PRECONDITION, () -> Raw.writeFile(wrong, tensor("")));
    }
  }

  @Test
  default void anEventFileHasAllItsEventsOnceClosed() {
    Path file;
    try (var log = SummaryWriter.create(at("logs/train"))) {
      file = log.path();
      assertThat(Subject.bytes(file)).asString(ISO_8859_1).contains("brain.Event:2");
      log.scalar("loss", 1, 0.5);
      log.scalar("accuracy", 1, 0.5);
    }
    assertThat(Subject.bytes(file)).asString(ISO_8859_1).containsSubsequence("loss", "accuracy");
  }
}
