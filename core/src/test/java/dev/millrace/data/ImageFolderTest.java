package dev.millrace.data;

import static dev.millrace.testing.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Raw;
import dev.millrace.Tf;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImageFolderTest {
  @TempDir Path folder;

  /** Writes a grey image, whose size differs with its value. */
  private void write(String name, int value) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    var pixels = Tf.ones(2 + value, 3, 1).mul(value).cast(DType.UINT8);
    Files.write(file, Raw.encodePng(pixels).toByteStrings()[0]);
  }

  private static List<Integer> values(Dataset images) {
    return images.stream().map(e -> Math.round(e.get("image").reduceMean().toFloat())).toList();
  }

  @Test
  void labelsImagesByTheirFolders() throws IOException {
    write("dogs/a.png", 1);
    write("cats [1]/b.PNG", 2);
    write("dogs/._a.png", 3);
    write(".thumbnails/a.png", 4);
    write("notes/a.txt", 5);
    ImageFolder photos = ImageFolder.open(folder);
    assertThat(photos.classes()).containsExactly("cats [1]", "dogs");
    Element batch = photos.images(4, 5).batch(2).stream().toList().getFirst();
    assertThat(batch.get("image").shape()).isEqualTo(Shape.of(2, 4, 5, 3));
    assertThat(batch.get("label").toIntArray()).containsExactly(0, 1);
    assertThat(values(photos.images(4, 5))).containsExactly(2, 1);
  }

  @Test
  void splitsEachClassAndShufflesAnewInEachPass() throws IOException {
    for (int i = 0; i < 16; i++) {
      write((i < 10 ? "a/" : i < 15 ? "b/" : "c/") + i + ".png", i);
    }
    ImageFolder.Split parts = ImageFolder.open(folder).split(0.6, 1);
    assertThat(parts.validation().images(2, 2).stream().map(e -> e.get("label").toInt()))
        .containsExactly(0, 0, 0, 0, 0, 0, 1, 1, 1);
    Dataset train = parts.train().shuffledImages(2, 2, 1);
    assertThat(values(train))
        .hasSize(7)
        .doesNotContainAnyElementsOf(values(parts.validation().images(2, 2)))
        .isNotEqualTo(values(train));
  }

  @Test
  void saysWhatIsWrong() throws IOException {
    write("a.png", 1);
    assertFails(StatusCode.INVALID_ARGUMENT, () -> ImageFolder.open(folder))
        .hasMessageContaining("sub-folder");
    assertFails(StatusCode.NOT_FOUND, () -> ImageFolder.open(folder.resolve("absent")));
    write("a/good.png", 1);
    Files.writeString(folder.resolve("a/broken.jpg"), "not an image");
    assertFails(StatusCode.INVALID_ARGUMENT, () -> values(ImageFolder.open(folder).images(2, 2)))
        .hasMessageContaining("broken.jpg");
    Path cut = folder.resolve("a/cut.png");
    Files.write(cut, Arrays.copyOf(Files.readAllBytes(folder.resolve("a/good.png")), 30));
    assertThat(ImageFolder.open(folder).unreadable())
        .containsExactly(folder.resolve("a/broken.jpg"), cut);
  }
}
