package dev.millrace.model;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Fixtures;
import dev.millrace.types.MillraceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Every file of every kind of SavedModel, damaged in each of the usual ways. */
class DamagedModelTest {
  private static final String LFS_POINTER =
      "version https://git-lfs.github.com/spec/v1\noid sha256:" + "0".repeat(64) + "\nsize 1\n";

  @TempDir Path folder;

  static Stream<Arguments> files() {
    return Stream.of("dense", "tables", "version_1")
        .flatMap(model ->
            Stream.of(
                Arguments.of(
                    model, model.equals("version_1") ? "saved_model.pbtxt" : "saved_model.pb"),
                Arguments.of(model, "variables/variables.index"),
                Arguments.of(model, "variables/variables.data-00000-of-00001")));
  }

  private static void assertRefused(Path model, String... words) {
    assertThatThrownBy(() -> SavedModel.load(model))
        .isInstanceOf(MillraceException.class)
        .hasMessageContainingAll(words);
  }

  @ParameterizedTest
  @MethodSource("files")
  void cutShort(String name, String file) throws IOException {
    Path model = Fixtures.copy(name, folder);
    byte[] bytes = Files.readAllBytes(model.resolve(file));
    for (int length : new int[] {0, 1, 2, bytes.length / 3, bytes.length / 2, bytes.length - 2}) {
      Files.write(model.resolve(file), Arrays.copyOf(bytes, length));
      assertRefused(model, model.resolve(file).toString(), "cut short");
    }
  }

  @ParameterizedTest
  @MethodSource("files")
  void replacedByAnLfsPointer(String name, String file) throws IOException {
    Path model = Fixtures.copy(name, folder);
    Files.writeString(model.resolve(file), LFS_POINTER);
    assertRefused(model, model.resolve(file).toString(), "git lfs pull");
  }

  @ParameterizedTest
  @MethodSource("files")
  void missing(String name, String file) throws IOException {
    Path model = Fixtures.copy(name, folder);
    Files.delete(model.resolve(file));
    assertRefused(model, model.resolve(file.replace(".pbtxt", ".pb")).toString(), "is missing");
  }

  @Test
  void damagedAssets() throws IOException {
    Path model = Fixtures.copy("tables", folder);
    Path words = Files.writeString(model.resolve("assets/words.txt"), LFS_POINTER);
    assertRefused(model, "words.txt", "git lfs pull");
    Files.delete(words);
    assertRefused(model, "words.txt", "is missing");
  }

  @Test
  void weightsOfAnotherModel() throws IOException {
    Path model = Fixtures.copy("dense", folder);
    Files.copy(
        Fixtures.path("keras_save/saved_model.pb"),
        model.resolve("saved_model.pb"),
        StandardCopyOption.REPLACE_EXISTING);
    assertRefused(model, "variables", "another model");
  }
}
