import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A source file that the build makes. */
final class GeneratedFile {
  private GeneratedFile() {}

  /** Leaves a file untouched if it has this text already, which spares a recompilation. */
  static void write(Path file, String text) throws IOException {
    if (!Files.exists(file) || !Files.readString(file).equals(text)) {
      Files.createDirectories(file.getParent());
      Files.writeString(file, text);
    }
  }
}
