package dev.millrace.fs.contract;

import static dev.millrace.fs.contract.Subject.assertFails;
import static dev.millrace.fs.contract.Subject.bytes;
import static dev.millrace.fs.contract.Subject.noise;
import static dev.millrace.fs.contract.Subject.text;
import static dev.millrace.types.StatusCode.ALREADY_EXISTS;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static dev.millrace.types.StatusCode.UNIMPLEMENTED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.fs.FileOps;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Renames and copies. */
public interface TransfersContract extends Subject {
  @Test
  @DisplayName("FS-24 a rename replaces the file at its destination")
  default void renaming() {
    FileOps.rename(file("a", "new"), file("d/b", "older"), true);
    FileOps.rename(at("d/b"), at("d/c"), false);
    FileOps.rename(at("d/c"), at("d/./c"), true);
    assertThat(text(at("d/c"))).isEqualTo("new");
    assertThat(FileOps.list(root())).containsExactly("d");
    assertThat(FileOps.list(at("d"))).containsExactly("c");
  }

  @Test
  @DisplayName("FS-24 FS-25 a rename or a copy that cannot be done changes nothing")
  default void impossibleTransfers() {
    Path file = file("f", "x");
    Path directory = directory("d");
    assertFails(NOT_FOUND, () -> FileOps.rename(at("none"), file, true));
    assertFails(NOT_FOUND, () -> FileOps.copy(at("none"), file, true));
    assertFails(NOT_FOUND, () -> FileOps.rename(file, at("none/f"), true));
    assertFails(NOT_FOUND, () -> FileOps.copy(file, at("none/f"), true));
    assertFails(FAILED_PRECONDITION, () -> FileOps.rename(file, directory, true));
    assertFails(FAILED_PRECONDITION, () -> FileOps.copy(file, directory, true));
    assertFails(FAILED_PRECONDITION, () -> FileOps.rename(directory, file, true));
    assertFails(FAILED_PRECONDITION, () -> FileOps.copy(directory, at("e"), true));
    assertThat(FileOps.list(root())).containsExactly("d", "f");
    assertThat(FileOps.list(directory)).isEmpty();
    assertThat(text(file)).isEqualTo("x");
  }

  @Test
  @DisplayName("FS-26 a directory is renamed, or refused whole")
  default void renamingDirectories() {
    file("a/f", "x");
    file("full/g", "y");
    assertFails(FAILED_PRECONDITION, () -> FileOps.rename(at("a"), at("full"), true));
    assertFails(FAILED_PRECONDITION, () -> FileOps.rename(at("a"), at("a/inner"), true));
    if (renamesDirectories()) {
      FileOps.rename(at("a"), at("b"), false);
      FileOps.rename(at("b"), directory("empty"), true);
      assertThat(text(at("empty/f"))).isEqualTo("x");
      assertThat(FileOps.list(root())).containsExactly("empty", "full");
    } else {
      assertFails(FAILED_PRECONDITION, () -> FileOps.rename(at("a"), at("b"), true));
      assertThat(text(at("a/f"))).isEqualTo("x");
      assertThat(FileOps.list(root())).containsExactly("a", "full");
    }
  }

  @Test
  @DisplayName("FS-27 what must not overwrite gives ALREADY_EXISTS")
  default void notOverwriting() {
    assertFails(ALREADY_EXISTS, () -> FileOps.rename(file("a", "a"), file("b", "b"), false));
    assertFails(ALREADY_EXISTS, () -> FileOps.copy(at("a"), at("b"), false));
    assertThat(text(at("a")) + text(at("b"))).isEqualTo("ab");
    FileOps.copy(at("a"), at("c"), false);
    FileOps.copy(at("b"), at("a"), true);
    FileOps.copy(file("empty", ""), at("d"), false);
    assertThat(text(at("a")) + text(at("c")) + text(at("d"))).isEqualTo("ba");
  }

  @Test
  @DisplayName("FS-28 a file that is copied onto itself is kept")
  default void copyingOntoItself() {
    Path file = file("d/f", "kept");
    FileOps.copy(file, file, true);
    FileOps.copy(file, at("d/../d/f"), true);
    assertThat(text(file)).isEqualTo("kept");
  }

  @Test
  @DisplayName("FS-29 a copy crosses file systems, and a rename does not")
  default void crossing(@TempDir Path folder) throws IOException {
    byte[] content = noise(700_000);
    try (FileSystem zip =
        FileSystems.newFileSystem(folder.resolve("other.zip"), Map.of("create", true))) {
      Path away = zip.getPath("/f");
      FileOps.copy(file("f", content), away, false);
      FileOps.copy(away, at("back"), false);
      assertThat(bytes(at("back"))).isEqualTo(content);
      assertFails(UNIMPLEMENTED, () -> FileOps.rename(at("f"), away, true));
      assertThat(FileOps.exists(at("f"))).isTrue();
    }
  }
}
