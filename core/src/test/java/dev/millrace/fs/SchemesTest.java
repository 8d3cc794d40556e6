package dev.millrace.fs;

import static dev.millrace.Tf.tensor;
import static dev.millrace.fs.contract.Subject.assertFails;
import static dev.millrace.types.StatusCode.ALREADY_EXISTS;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.UNIMPLEMENTED;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import dev.millrace.Raw;
import dev.millrace.fs.contract.Subject;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SchemesTest {
  @TempDir Path folder;

  private static class Recorder implements FileDriver {
    final List<String> asked = new ArrayList<>();

    @Override
    public boolean exists(String path) {
      return asked.add(path);
    }
  }

  @Test
  @DisplayName("FS-01 plain names and file:// are local, and the process shares ram://")
  void builtInSchemes() throws Exception {
    Path file = Files.writeString(folder.resolve("f"), "local");
    for (String start : List.of("", "file://", "file://host")) {
      assertThat(Schemes.path(start + file)).isEqualTo(file);
    }
    assertThat(FileOps.matching("file://" + folder + "/*")).containsExactly("file://" + file);
    Subject.together(1, _ -> () -> Files.writeString(Schemes.path("ram://shared.txt"), "memory"));
    assertThat(Raw.readFile(tensor("ram://shared.txt")).toText()).isEqualTo("memory");
    assertThat(FileOps.matching("ram://share?.txt")).containsExactly("ram://shared.txt");
    FileOps.deleteFile(Schemes.path("ram://shared.txt"));
    Schemes.register("listed", new Recorder());
    assertThat(Schemes.list()).contains("file", "ram", "listed", "jimfs").isSorted();
  }

  @Test
  @DisplayName("FS-02 a scheme that is not registered is named")
  void unknownSchemes() {
    assertFails(UNIMPLEMENTED, () -> FileOps.exists(Schemes.path("nope://a/b")))
        .hasMessageContaining("'nope'");
    assertFails(UNIMPLEMENTED, () -> FileOps.matching("nope://a/*")).hasMessageContaining("'nope'");
    assertFails(UNIMPLEMENTED, () -> Raw.readFile(tensor("nope://a")));
    assertFails(INVALID_ARGUMENT, () -> Schemes.path("ram://a\0b"));
  }

  @Test
  @DisplayName("FS-03 a driver gets a clean path, unless it translates names itself")
  void translation() {
    var plain = new Recorder();
    var bucketed =
        new Recorder() {
          @Override
          public String translate(String name) {
            return name;
          }
        };
    Schemes.register("plain", plain);
    Schemes.register("bucketed", bucketed);
    for (String name : List.of("host/a//b/./../c/", "/a/c", "host/../../a", "host")) {
      assertThat(FileOps.exists(Schemes.path("plain://" + name))).isTrue();
    }
    assertThat(plain.asked).containsExactly("/a/c", "/a/c", "/a", "/");
    assertThat(FileOps.exists(Schemes.path("bucketed://bucket/a/../b"))).isTrue();
    assertThat(bucketed.asked).containsExactly("bucketed://bucket/a/../b");
    assertThat(Schemes.path("a/..")).hasToString(".");
  }

  @Test
  @DisplayName("FS-04 a drive letter is no scheme")
  void windowsPaths() throws IOException {
    try (FileSystem windows = Jimfs.newFileSystem(Configuration.windows())) {
      Path file = windows.getPath("C:\\data\\x");
      for (String name : List.of("C:\\data\\x", "C:/data/x", "file:///C:/data/x")) {
        assertThat(Schemes.path(name, windows)).isEqualTo(file);
      }
      assertThat(Schemes.path(Schemes.name(file))).isEqualTo(file);
    }
    assertThat(Schemes.path("a/b://c").getFileSystem()).isEqualTo(FileSystems.getDefault());
  }

  @Test
  @DisplayName("FS-39 a scheme keeps its first file system")
  void registeringTwice() {
    var first = new Recorder();
    Schemes.register("twice", first);
    for (String taken : List.of("twice", "ram", "file", "")) {
      assertFails(ALREADY_EXISTS, () -> Schemes.register(taken, new Recorder()));
    }
    assertFails(INVALID_ARGUMENT, () -> Schemes.register("no/scheme", first));
    assertThat(FileOps.exists(Schemes.path("twice:///f"))).isTrue();
    assertThat(first.asked).containsExactly("/f");
  }

  @Test
  void theNameOfAFileInAJarEndsWithItsFileSystem() throws IOException {
    String name;
    try (FileSystem jar =
        FileSystems.newFileSystem(folder.resolve("a.jar"), Map.of("create", true))) {
      name = Schemes.name(Files.writeString(jar.getPath("f"), "packed"));
      assertThat(Raw.readFile(tensor(name)).toText()).isEqualTo("packed");
    }
    assertFails(FAILED_PRECONDITION, () -> Schemes.path(name)).hasMessageContaining("closed");
  }

  @Test
  void pathsOfASchemeComputeAsUnixPathsDo() {
    List<String> texts = List.of("", "a", "a/b", "b", "/", "/a", "/a/b/", "/a/../c", "../a", "./a");
    FileSystem ram = Schemes.path("ram://").getFileSystem();
    for (String one : texts) {
      for (String other : texts) {
        Function<FileSystem, String> facts =
            files -> {
              Path a = files.getPath(one);
              Path b = files.getPath(other);
              return "%s %s %s %s %s %s %s"
                  .formatted(
                      a.normalize(),
                      a.getParent(),
                      a.getFileName(),
                      a.getNameCount(),
                      a.resolve(b),
                      a.startsWith(b),
                      a.endsWith(b))
                  .replace("ram://", "");
            };
        assertThat(facts.apply(ram))
            .as("'%s' and '%s'", one, other)
            .isEqualTo(facts.apply(FileSystems.getDefault()));
      }
    }
    Path path = Schemes.path("ram://a/b c");
    assertThat(path.toUri()).hasToString("ram://a/b%20c");
    assertThat((Object) ram.provider().getPath(path.toUri())).isEqualTo(path);
    assertThat(path.relativize(Schemes.path("ram://a/d"))).hasToString("../d");
  }
}
