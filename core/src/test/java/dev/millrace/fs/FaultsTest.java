package dev.millrace.fs;

import static dev.millrace.fs.contract.Subject.assertFails;
import static dev.millrace.fs.contract.Subject.text;
import static dev.millrace.types.StatusCode.ALREADY_EXISTS;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.PERMISSION_DENIED;
import static dev.millrace.types.StatusCode.RESOURCE_EXHAUSTED;
import static dev.millrace.types.StatusCode.UNAVAILABLE;
import static dev.millrace.types.StatusCode.UNIMPLEMENTED;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.fs.contract.Subject;
import dev.millrace.model.Checkpoint;
import dev.millrace.model.SavedModel;
import dev.millrace.types.MillraceException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;

/** File systems that refuse, fill up or go away. */
class FaultsTest implements Subject {
  private BasicDriver driver = new BasicDriver(false);

  @Override
  public Path root() {
    return driver.root();
  }

  private void refuse(String refusedStep, String refusedPath) {
    driver.faults =
        (step, path) -> {
          if (step.equals(refusedStep) && path.equals(refusedPath)) {
            driver.faults = (_, _) -> {};
            throw new AccessDeniedException(path);
          }
        };
  }

  @Test
  @DisplayName("FS-14 a full disk fails the append or the close, and all that follows")
  void fullDisk() throws IOException {
    var small = Configuration.unix().toBuilder().setBlockSize(64).setMaxSize(1024).build();
    try (FileSystem disk = Jimfs.newFileSystem(small)) {
      AppendWriter buffered = FileOps.openWriter(disk.getPath("/a"), WriteMode.REPLACE);
      buffered.append(new byte[2000]);
      assertFails(RESOURCE_EXHAUSTED, buffered::close).hasMessageContaining("/a");

      AppendWriter direct = FileOps.openWriter(disk.getPath("/b"), WriteMode.REPLACE);
      assertFails(RESOURCE_EXHAUSTED, () -> direct.append(new byte[200_000]));
      assertFails(RESOURCE_EXHAUSTED, () -> direct.append(new byte[1]));
      assertFails(RESOURCE_EXHAUSTED, direct::flush);
      assertFails(RESOURCE_EXHAUSTED, direct::close);
    }
  }

  @Test
  @DisplayName("FS-15 a second close does not reach the file system")
  void closingTwice() {
    AppendWriter writer = FileOps.openWriter(at("f"), WriteMode.REPLACE);
    RandomReader reader = FileOps.openReader(at("f"));
    var steps = new ArrayList<String>();
    driver.faults = (step, _) -> steps.add(step);
    for (int i = 0; i < 2; i++) {
      writer.close();
      reader.close();
    }
    writer.discard();
    assertThat(steps).containsExactly("close writer", "close reader");
  }

  @Test
  @DisplayName("FS-22 a tree is deleted as far as it can be, and the rest is counted")
  void partialDeletion() {
    List.of("t/a/stuck", "t/a/x", "t/b/y", "t/z").forEach(name -> file(name, ""));
    refuse("delete", "/t/a/stuck");
    Deletion deletion = FileOps.deleteTree(at("t"));
    assertThat(deletion.undeletedFiles()).isOne();
    assertThat(deletion.undeletedDirectories()).isEqualTo(2);
    assertFails(PERMISSION_DENIED, deletion::orThrow).hasMessageContaining("t/a/stuck");
    assertThat(FileOps.list(at("t"))).containsExactly("a");
    assertThat(FileOps.list(at("t/a"))).containsExactly("stuck");
  }

  @Test
  @DisplayName("FS-24 a rename by copying that fails leaves both paths as they were")
  void failedRenames() {
    file("from", "new");
    file("to", "old");
    for (String target : List.of("to", "fresh")) {
      for (List<String> step :
          List.of(List.of("append", "/" + target), List.of("delete", "/from"))) {
        refuse(step.get(0), step.get(1));
        assertFails(PERMISSION_DENIED, () -> FileOps.rename(at("from"), at(target), true));
        assertThat(text(at("from")) + text(at("to"))).isEqualTo("newold");
        assertThat(FileOps.list(root())).containsExactly("from", "to");
      }
    }
  }

  @Test
  @DisplayName("FS-37 the operating system's refusals have their codes, and name the path")
  void refusals() {
    Map.of(
            "Read-only file system", PERMISSION_DENIED,
            "Operation not permitted", PERMISSION_DENIED,
            "No space left on device", RESOURCE_EXHAUSTED,
            "Disk quota exceeded", RESOURCE_EXHAUSTED,
            "Too many open files", RESOURCE_EXHAUSTED,
            "File name too long", INVALID_ARGUMENT)
        .forEach((reason, code) -> {
          driver.faults =
              (step, path) -> {
                if (step.equals("write")) {
                  throw new FileSystemException(path, null, reason);
                }
              };
          assertFails(code, () -> file("f", "")).hasMessageContainingAll(at("f") + ":", reason);
        });
  }

  @Test
  @DisplayName("FS-38 what cannot be derived gives UNIMPLEMENTED")
  void aDriverWithNothing() {
    Schemes.register("nothing", new FileDriver() {});
    Path path = Schemes.path("nothing://host/a");
    assertFails(UNIMPLEMENTED, () -> FileOps.exists(path)).hasMessageContaining("nothing://host/a");
    assertFails(UNIMPLEMENTED, () -> FileOps.createDirectories(path));
    assertFails(UNIMPLEMENTED, () -> FileOps.deleteTree(path).orThrow());
    assertFails(UNIMPLEMENTED, () -> FileOps.rename(path, path.resolveSibling("b"), true));
    assertFails(UNIMPLEMENTED, () -> FileOps.openRegion(path));
    assertFails(UNIMPLEMENTED, () -> FileOps.matching("nothing://host/*"));
  }

  @Test
  @DisplayName("FS-35 a closed directory is passed over if a wildcard led there, and not if named")
  void closedDirectories() {
    List.of("closed/f", "open/f").forEach(name -> file(name, ""));
    refuse("list", "/closed");
    assertThat(FileOps.matching(root() + "/*/*")).containsExactly(at("open/f").toString());
    refuse("list", "/closed");
    assertFails(PERMISSION_DENIED, () -> FileOps.matching(root() + "/closed/*"));
  }

  @Test
  void aStoreThatCannotBeReachedDoesNotLookEmpty() {
    Checkpoint.of(Map.of("step", Tf.variable(Tf.tensor(1)))).save(at("run"));
    cutOffAfter(0);
    assertFails(UNAVAILABLE, () -> Checkpoint.latest(at("run")));
    assertFails(UNAVAILABLE, () -> SavedModel.load(at("model")));
    assertFails(UNAVAILABLE, () -> assertThat(Files.exists(at("run"))).isTrue());
    assertFails(UNAVAILABLE, () -> FileOps.matching(at("run") + "/*"));
  }

  /** Fails every step from some change on, which to the store is what a kill looks like. */
  private void cutOffAfter(int changes) {
    Set<String> changing = Set.of("put", "create", "delete", "delete directory");
    var left = new AtomicInteger(changes);
    driver.faults =
        (step, _) -> {
          if (changing.contains(step) ? left.getAndDecrement() <= 0 : left.get() <= 0) {
            throw UNAVAILABLE.error("The store is gone.");
          }
        };
  }

  private boolean survives(int changes, Runnable save) {
    cutOffAfter(changes);
    try {
      save.run();
      return true;
    } catch (MillraceException e) {
      assertThat(e.code()).isEqualTo(UNAVAILABLE);
      return false;
    } finally {
      driver.faults = (_, _) -> {};
    }
  }

  @Test
  void aModelSaveThatIsCutOffOnAnObjectStoreIsInvisibleOrWholeAndCanBeRepeated() {
    Variable weight = Tf.variable(Tf.tensor(0));
    var read = Tf.function(() -> List.of(weight.value())).trace();
    var outcomes = new ArrayList<Integer>();
    boolean finished = false;
    for (int changes = 0; !finished; changes++) {
      driver = new BasicDriver(true);
      weight.assign(Tf.tensor(1));
      finished = survives(changes, () -> SavedModel.save(at("m"), read));
      if (FileOps.exists(at("m/saved_model.pb"))) {
        assertThat(savedWeight()).isOne();
      }
      weight.assign(Tf.tensor(2));
      int expected = 2;
      try {
        SavedModel.save(at("m"), read);
      } catch (MillraceException e) {
        assertThat(e.code()).isEqualTo(ALREADY_EXISTS);
        expected = 1;
      }
      assertThat(savedWeight()).as("after %d changes", changes).isEqualTo(expected);
      outcomes.add(expected);
    }
    assertThat(outcomes.reversed()).isSorted().contains(1, 2);
  }

  private int savedWeight() {
    return SavedModel.load(at("m")).call(Map.of()).values().iterator().next().toInt();
  }

  @Test
  void aCheckpointSaveThatIsCutOffOnAnObjectStoreLeavesTheOldOrTheNew() {
    Variable step = Tf.variable(Tf.tensor(0));
    Checkpoint checkpoint = Checkpoint.of(Map.of("step", step)).keepingLast(1);
    var restored = new ArrayList<Integer>();
    boolean finished = false;
    for (int changes = 0; !finished; changes++) {
      driver = new BasicDriver(true);
      step.assign(Tf.tensor(1));
      checkpoint.save(at("run"));
      step.assign(Tf.tensor(2));
      finished = survives(changes, () -> checkpoint.save(at("run")));
      checkpoint.restore(at("run"));
      restored.add(step.value().toInt());
    }
    assertThat(restored).isSorted().containsOnly(1, 2);
  }

  @Test
  void aClaimOfTheFirstFormatIsFinished() {
    driver = new BasicDriver(true);
    var read = Tf.function(() -> List.of(Tf.tensor(7))).trace();
    SavedModel.save(at(".m.tmp5eed"), read);
    file("m/.unfinished", "1 5eed\n");
    assertFails(ALREADY_EXISTS, () -> SavedModel.save(at("m"), read));
    assertThat(savedWeight()).isEqualTo(7);
    assertThat(FileOps.list(root())).containsExactly("m");
  }
}
