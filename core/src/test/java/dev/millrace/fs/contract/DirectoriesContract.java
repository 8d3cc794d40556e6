package dev.millrace.fs.contract;

import static dev.millrace.fs.contract.Subject.assertFails;
import static dev.millrace.fs.contract.Subject.text;
import static dev.millrace.fs.contract.Subject.together;
import static dev.millrace.types.StatusCode.ALREADY_EXISTS;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.millrace.fs.Deletion;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.FileStatus;
import dev.millrace.fs.Schemes;
import dev.millrace.fs.WriteMode;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;

/** Names, and what is created, found, listed and deleted by them. */
public interface DirectoriesContract extends Subject {
  @Test
  @DisplayName("FS-03 a name leads to its path, whatever slashes and dots it has")
  default void names() {
    Path file = file("a/b c+%é", "x");
    assertThat((Object) Schemes.path(Schemes.name(file))).isEqualTo(file);
    assertThat(text(Schemes.path(Schemes.name(root()) + "//none/.././a///b c+%é"))).isEqualTo("x");
    assertThat(FileOps.list(at("a"))).containsExactly("b c+%é");
  }

  @Test
  @DisplayName("FS-05 a path below a file gives FAILED_PRECONDITION")
  default void blockedPaths() {
    Path other = file("other", "x");
    file("f", "x");
    List<Consumer<Path>> operations =
        List.of(
            FileOps::openReader,
            FileOps::openRegion,
            path -> FileOps.openWriter(path, WriteMode.REPLACE),
            path -> FileOps.openWriter(path, WriteMode.APPEND),
            FileOps::createDirectory,
            FileOps::createDirectories,
            FileOps::deleteFile,
            FileOps::deleteDirectory,
            path -> FileOps.deleteTree(path).orThrow(),
            FileOps::stat,
            FileOps::size,
            FileOps::requireDirectory,
            FileOps::list,
            path -> FileOps.copy(path, at("new"), true),
            path -> FileOps.copy(other, path, true),
            path -> FileOps.rename(path, at("new"), true),
            path -> FileOps.rename(other, path, true));
    for (Path blocked : List.of(at("f/x"), at("f/x/y"))) {
      for (Consumer<Path> operation : operations) {
        assertFails(FAILED_PRECONDITION, () -> operation.accept(blocked));
      }
      assertThat(FileOps.exists(blocked)).isFalse();
      assertThat(FileOps.matching(Schemes.name(blocked) + "*")).isEmpty();
    }
    assertThat(FileOps.list(root())).containsExactly("f", "other");
  }

  @Test
  @DisplayName("FS-17 one directory needs its parent and a free name")
  default void creatingOneDirectory() {
    FileOps.createDirectory(at("d"));
    assertThat(FileOps.list(at("d"))).isEmpty();
    assertFails(ALREADY_EXISTS, () -> FileOps.createDirectory(at("d")));
    assertFails(ALREADY_EXISTS, () -> FileOps.createDirectory(file("f", "")));
    assertFails(NOT_FOUND, () -> FileOps.createDirectory(at("none/d")));
  }

  @Test
  @DisplayName("FS-18 ancestors are created, also by several callers at once")
  default void creatingAncestors() throws Exception {
    together(4, _ -> () -> directory("a/b/c/d"));
    directory("a/b");
    assertThat(FileOps.list(at("a/b/c"))).containsExactly("d");
    file("a/f", "");
    assertFails(FAILED_PRECONDITION, () -> directory("a/f"));
    assertFails(FAILED_PRECONDITION, () -> directory("a/f/g/h"));
  }

  @Test
  @DisplayName("FS-19 only a file can be deleted as one")
  default void deletingFiles() {
    FileOps.deleteFile(file("a/b/f", "x"));
    assertThat(FileOps.list(at("a/b"))).isEmpty();
    assertFails(NOT_FOUND, () -> FileOps.deleteFile(at("a/b/f")));
    assertFails(FAILED_PRECONDITION, () -> FileOps.deleteFile(at("a/b")));
    assertThat(FileOps.exists(at("a/b"))).isTrue();
  }

  @Test
  @DisplayName("FS-20 only an empty directory can be deleted as one")
  default void deletingDirectories() {
    directory("a/b");
    assertFails(FAILED_PRECONDITION, () -> FileOps.deleteDirectory(at("a")));
    assertFails(FAILED_PRECONDITION, () -> FileOps.deleteDirectory(file("f", "")));
    FileOps.deleteDirectory(at("a/b"));
    assertFails(NOT_FOUND, () -> FileOps.deleteDirectory(at("a/b")));
    assertThat(FileOps.list(at("a"))).isEmpty();
  }

  @Test
  @DisplayName("FS-21 a tree is deleted, and its parent and namesakes stay")
  default void deletingTrees() {
    file("p/tree/a/b/f", "x");
    file("p/tree/g", "x");
    directory("p/tree/empty");
    file("p/tree2", "x");
    assertThat(FileOps.deleteTree(at("p/tree"))).isEqualTo(new Deletion(0, 0, null));
    assertThat(FileOps.list(at("p"))).containsExactly("tree2");
    assertThat(FileOps.deleteTree(at("p/tree2"))).isEqualTo(new Deletion(0, 0, null));
    assertThat(FileOps.list(at("p"))).isEmpty();
  }

  @Test
  @DisplayName("FS-22 a missing tree is NOT_FOUND, with one directory undeleted")
  default void deletingAMissingTree() {
    Deletion deletion = FileOps.deleteTree(at("none"));
    assertThat(deletion.undeletedFiles()).isZero();
    assertThat(deletion.undeletedDirectories()).isOne();
    assertFails(NOT_FOUND, deletion::orThrow).hasMessageContaining("0 files and 1 folders");
  }

  @Test
  @DisplayName("FS-30 files and directories exist, and missing or blocked paths do not")
  default void existence() {
    assertThat(FileOps.exist(List.of(file("file", ""), directory("d"), at("fi"), at("file/x"))))
        .containsExactly(
            entry(at("file"), true),
            entry(at("d"), true),
            entry(at("fi"), false),
            entry(at("file/x"), false));
  }

  @Test
  @DisplayName("FS-31 statistics give the length, the time and the kind")
  default void statistics() {
    Instant before = Instant.now();
    FileStatus status = FileOps.stat(file("f", "four"));
    assertThat(status.length()).isEqualTo(4).isEqualTo(FileOps.size(at("f")));
    assertThat(status.isDirectory()).isFalse();
    assertThat(Instant.EPOCH.plusNanos(status.modifiedNanos()))
        .isBetween(before.minusSeconds(3), Instant.now().plusSeconds(3));
    assertThat(FileOps.stat(directory("d")).isDirectory()).isTrue();
    assertFails(FAILED_PRECONDITION, () -> FileOps.size(at("d")));
    assertFails(NOT_FOUND, () -> FileOps.stat(at("none")));
    assertFails(NOT_FOUND, () -> FileOps.size(at("none")));
  }

  @Test
  @DisplayName("FS-32 a path can be required to be a directory")
  default void requiringDirectories() {
    FileOps.requireDirectory(directory("d"));
    assertFails(FAILED_PRECONDITION, () -> FileOps.requireDirectory(file("f", "")));
    assertFails(NOT_FOUND, () -> FileOps.requireDirectory(at("none")));
  }

  @Test
  @DisplayName("FS-33 a listing has the sorted bare names of the direct children")
  default void listing() {
    List.of("b", "a.txt", "a/deep", "C", ".hidden").forEach(name -> file(name, ""));
    assertThat(FileOps.list(root())).containsExactly(".hidden", "C", "a", "a.txt", "b");
    assertFails(FAILED_PRECONDITION, () -> FileOps.list(at("b")));
    assertFails(NOT_FOUND, () -> FileOps.list(at("none")));
  }
}
