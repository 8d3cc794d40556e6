package dev.millrace.fs.contract;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@link Files} does on every file system what it does on the JDK's own. */
public interface NioContract extends Subject {
  @Test
  default void filesReadsAndWrites() throws IOException {
    Path file = Files.createDirectories(at("a/b")).resolve("f.txt");
    Files.writeString(file, "one\ntwo\n");
    assertThat(Files.readAllLines(file)).containsExactly("one", "two");
    assertThat(Files.getAttribute(file, "size")).isEqualTo(Files.size(file)).isEqualTo(8L);
    assertThat(Files.isRegularFile(file) && Files.isDirectory(at("a"))).isTrue();
    try (SeekableByteChannel channel = Files.newByteChannel(file)) {
      ByteBuffer into = ByteBuffer.allocate(1);
      assertThat(channel.position(4).read(into)).isOne();
      assertThat(into.get(0)).isEqualTo((byte) 't');
      assertThat(channel.position(channel.size()).read(into.clear())).isEqualTo(-1);
    }
  }

  @Test
  default void filesListsMovesAndDeletes(@TempDir Path local) throws IOException {
    Files.copy(file("a/f.txt", "x"), at("a/g.bin"));
    Files.move(at("a/g.bin"), file("h.txt", "y"), StandardCopyOption.REPLACE_EXISTING);
    Files.move(Files.copy(at("h.txt"), local.resolve("away")), at("back"));
    assertThat(Files.readString(at("back"))).isEqualTo("x");
    try (Stream<Path> all = Files.walk(root());
        DirectoryStream<Path> texts = Files.newDirectoryStream(root(), "*.txt")) {
      assertThat(all.map(path -> root().relativize(path).toString()))
          .containsExactlyInAnyOrder("", "a", "a/f.txt", "back", "h.txt");
      assertThat(texts).containsExactly(at("h.txt"));
    }
    assertThat(Files.deleteIfExists(at("a/f.txt"))).isTrue();
    assertThat(Files.deleteIfExists(at("a/f.txt"))).isFalse();
    Files.delete(at("a"));
    assertThat(Files.notExists(at("a"))).isTrue();
  }

  @Test
  default void filesThrowsItsUsualExceptions() {
    Path file = file("d/f", "x");
    assertThatThrownBy(() -> Files.readString(at("none"))).isInstanceOf(NoSuchFileException.class);
    assertThatThrownBy(() -> Files.size(at("none"))).isInstanceOf(NoSuchFileException.class);
    assertThatThrownBy(() -> Files.newByteChannel(file, CREATE_NEW, WRITE))
        .isInstanceOf(FileAlreadyExistsException.class);
    assertThatThrownBy(() -> Files.delete(at("d"))).isInstanceOf(DirectoryNotEmptyException.class);
    assertThatThrownBy(() -> Files.newDirectoryStream(file).close())
        .isInstanceOf(NotDirectoryException.class);
  }
}
