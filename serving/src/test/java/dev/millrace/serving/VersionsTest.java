package dev.millrace.serving;

import static dev.millrace.Tf.function;
import static dev.millrace.Tf.tensor;
import static dev.millrace.serving.Models.assertFails;
import static dev.millrace.serving.Models.factorOf;
import static dev.millrace.serving.Models.row;
import static dev.millrace.serving.Models.scaling;
import static dev.millrace.serving.Models.waitUntil;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static dev.millrace.types.StatusCode.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Op;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import dev.millrace.model.SavedModel;
import dev.millrace.types.DType;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class VersionsTest {
  private final SimpleMeterRegistry meters = new SimpleMeterRegistry();
  private final ModelRepository repository =
      ModelRepository.builder().pollInterval(Duration.ZERO).metrics(meters).build();
  @TempDir private Path base;

  @AfterEach
  void close() {
    repository.close();
  }

  private ModelSource source() {
    return ModelSource.of("m", base).withWarmUp(false);
  }

  private Path add(int version) {
    return scaling(base.resolve("" + version), version);
  }

  private static List<String> states(ServedModel model) {
    return model.versions().stream().map(status -> status.number() + " " + status.state()).toList();
  }

  @Test
  void theHighestNumberIsServedAndOtherNamesAreIgnored() throws IOException {
    add(9);
    scaling(base.resolve("00010"), 10);
    scaling(base.resolve("11.tmp"), 11);
    Files.writeString(base.resolve("12"), "a file");
    ServedModel model = repository.watch(source());
    assertThat(model.version()).isEqualTo(10);
    assertThat(factorOf(model)).isEqualTo(10);
  }

  @Test
  void aSavedModelItselfIsVersionOne() {
    ServedModel model = repository.watch("m", add(7));
    assertThat(states(model)).containsExactly("1 AVAILABLE");
    assertThat(factorOf(model)).isEqualTo(7);
  }

  @Test
  void pollingFindsANewVersionOnAnotherFileSystem() throws InterruptedException {
    Path memory = Schemes.path("ram://" + base.getFileName());
    scaling(memory.resolve("1"), 1);
    try (var polling = ModelRepository.builder().pollInterval(Duration.ofMillis(5)).build()) {
      ServedModel model = polling.watch(ModelSource.of("m", memory).withWarmUp(false));
      scaling(memory.resolve("2"), 2);
      waitUntil(() -> factorOf(model) == 2);
      assertThat(model.version()).isEqualTo(2);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "saved_model.pb",
        "variables/variables.index",
        "variables/variables.data-00000-of-00001"
      })
  void aHalfCopiedVersionWaitsUntilItIsWhole(String name) throws IOException {
    add(1);
    ServedModel model = repository.watch(source());
    Path file = add(2).resolve(name);
    byte[] whole = Files.readAllBytes(file);

    Files.delete(file);
    repository.refresh();
    assertThat(factorOf(model)).isEqualTo(1);

    Files.write(file, Arrays.copyOf(whole, whole.length / 2));
    repository.refresh();
    assertThat(states(model)).containsExactly("2 FAILED", "1 AVAILABLE");
    assertThat(model.versions().getFirst().failure()).isPresent();
    assertThat(factorOf(model)).isEqualTo(1);

    Files.write(file, whole);
    repository.refresh();
    assertThat(states(model)).containsExactly("2 AVAILABLE", "1 RETIRED");
    assertThat(factorOf(model)).isEqualTo(2);
  }

  @Test
  void aVersionWithoutAnAssetThatOnlyCallsReadDoesNotTakeOver(@TempDir Path other)
      throws IOException {
    Tensor asset = SavedModel.asset(Files.writeString(other.resolve("note.txt"), "text"));
    var read =
        function((Tensor x) ->
            Map.of("x", x, "note", Op.of("ReadFile").input(asset).execute().getFirst()));
    add(1);
    ServedModel model = repository.watch(source());
    SavedModel.save(base.resolve("2"), read.trace(Models.X));
    Files.delete(base.resolve("2/assets/note.txt"));
    repository.refresh();
    assertThat(states(model)).containsExactly("2 FAILED", "1 AVAILABLE");
  }

  @Test
  void aServedVersionWhoseFilesChangeIsLoadedAgainUnlessTheyAreDamaged() throws IOException {
    Path folder = add(1);
    ServedModel model = repository.watch(source());
    Files.writeString(folder.resolve("saved_model.pb"), "damage");
    repository.refresh();
    assertThat(states(model)).containsExactly("1 AVAILABLE");
    assertThat(factorOf(model)).isEqualTo(1);

    FileOps.deleteTree(folder).orThrow();
    scaling(folder, 5);
    repository.refresh();
    assertThat(factorOf(model)).isEqualTo(5);
  }

  @Test
  void deletingAVersionRollsBackButDeletingAllKeepsTheLast() {
    add(1);
    add(2);
    ServedModel model = repository.watch(source());
    FileOps.deleteTree(base.resolve("2")).orThrow();
    repository.refresh();
    assertThat(factorOf(model)).isEqualTo(1);
    FileOps.deleteTree(base.resolve("1")).orThrow();
    repository.refresh();
    assertThat(factorOf(model)).isEqualTo(1);
  }

  @Test
  void theFirstLoadPassesOverADamagedVersion() throws IOException {
    add(1);
    Files.createDirectory(base.resolve("2"));
    assertThat(states(repository.watch(source()))).containsExactly("2 FAILED", "1 AVAILABLE");
  }

  @Test
  void aSourceWithNoGoodVersionIsRefusedAndChangesNothing(@TempDir Path empty) throws IOException {
    assertThat(assertFails(NOT_FOUND, () -> repository.watch(source())))
        .hasMessageContaining("no version");
    assertThat(repository.models()).isEmpty();

    add(1);
    ServedModel model = repository.watch(source());
    Files.createDirectory(empty.resolve("1"));
    assertFails(NOT_FOUND, () -> repository.watch("m", empty));
    assertThat(factorOf(model)).isEqualTo(1);
    add(2);
    repository.refresh();
    assertThat(factorOf(model)).isEqualTo(2);
  }

  @Test
  void anEmptySourceCanBeWaitedFor() {
    ServedModel model = repository.watchEvenIfEmpty(source());
    assertThat(model.isAvailable()).isFalse();
    assertThat(assertFails(UNAVAILABLE, () -> factorOf(model)))
        .hasMessageContaining(base.toString());
    add(3);
    repository.refresh();
    assertThat(factorOf(model)).isEqualTo(3);
  }

  @Test
  void policiesAndLabelsChooseVersions() {
    List.of(1, 2, 3).forEach(this::add);
    ServedModel model =
        repository.watch(source().withVersions(VersionPolicy.latest(2)).withLabel("stable", 2));
    ServedModel stable = model.withLabel("stable");
    assertThat(List.of(factorOf(model), factorOf(stable), factorOf(model.withVersion(3))))
        .containsExactly(3f, 2f, 3f);
    assertFails(NOT_FOUND, () -> factorOf(model.withVersion(1)));
    assertFails(NOT_FOUND, () -> factorOf(model.withLabel("canary")));

    repository.watch(source().withVersions(VersionPolicy.specific(1, 2)).withLabel("stable", 1));
    assertThat(states(model)).containsExactly("3 RETIRED", "2 AVAILABLE", "1 AVAILABLE");
    assertThat(factorOf(stable)).isEqualTo(1);

    repository.watch(source().withVersions(VersionPolicy.all()));
    assertThat(states(model)).containsExactly("3 AVAILABLE", "2 AVAILABLE", "1 AVAILABLE");
  }

  @Test
  void warmingUpRepeatsARealCallButChangesNoState() {
    add(1);
    ServedModel model = repository.watch("m", base);
    assertThat(model.withSignature("count").call(row(0)).toFloatArray()).containsExactly(1);
    assertThat(factorOf(model)).isEqualTo(1);
    add(2);
    repository.refresh();
    assertThat(model.withSignature("count").call(row(0)).toFloatArray()).containsExactly(1);
    assertThat(meters.get("millrace.serving.batch.rows").tag("version", "2").summary().count())
        .isEqualTo(1);
  }

  @Test
  void aVersionMayTakeOtherInputsThanTheOneBefore() {
    add(1);
    ServedModel model = repository.watch("m", base);
    assertThat(factorOf(model)).isEqualTo(1);
    SavedModel.save(
        base.resolve("2"),
        function((Tensor n) -> n.add(1)).trace(TensorSpec.of("n", DType.INT32, -1)));
    repository.refresh();
    assertThat(model.call(tensor(1, 2)).toIntArray()).containsExactly(2, 3);
  }

  @Test
  void aRetiredVersionIsFreedOnceNothingIsPinnedToIt() throws InterruptedException {
    add(1);
    ServedModel model = repository.watch(source());
    var pinned = new ServedModel[] {model.pinned()};
    var old = new WeakReference<>(model.savedModel());
    assertThat(model.withTimeout(Duration.ofHours(1)).callAsync(row(1)).join().toFloatArray())
        .containsExactly(1);
    add(2);
    repository.refresh();
    assertThat(factorOf(pinned[0])).isEqualTo(1);
    pinned[0] = null;
    waitUntil(() -> {
      System.gc();
      return old.get() == null;
    });
  }

  @Test
  void oldVersionsLeaveTheStatusAndTheMetrics() {
    add(1);
    ServedModel model = repository.watch(source());
    for (int version = 2; version <= 8; version++) {
      add(version);
      repository.refresh();
      assertThat(factorOf(model)).isEqualTo(version);
    }
    assertThat(model.versions())
        .extracting(VersionStatus::number)
        .containsExactly(8L, 7L, 6L, 5L, 4L);
    assertThat(meters.getMeters())
        .extracting(meter -> meter.getId().getTag("version"))
        .containsOnly("8", "7", "6", "5", "4");

    repository.remove("m");
    assertThat(meters.getMeters()).isEmpty();
    assertFails(UNAVAILABLE, () -> factorOf(model));
    assertFails(NOT_FOUND, () -> repository.model("m"));
  }
}
