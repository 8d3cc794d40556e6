package dev.millrace.accelerator;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final Path LOWERING = Path.of("src/main/java/dev/millrace/accelerator/lowering");
  private static final Pattern CLASS_NAME =
      Pattern.compile("(?<=dev\\.millrace\\.)[a-z0-9.]*[A-Z]\\w*");

  /** The contracts, what ops are and compute, and the tensors and attributes that those use. */
  private static final String ALLOWED =
      "(accelerator\\.lowering|spi|ops|expr|types|host|graph)\\..*|Tensor|bridge\\.Bridge"
          + "|kernel\\.array\\.index\\.(Indices|NdIndices|SliceSpec)";

  @Test
  void theLoweringUsesNoCodeOfTheCpuOrOfOneDevice() throws IOException {
    Set<String> used = new TreeSet<>();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(LOWERING, "*.java")) {
      for (Path file : files) {
        CLASS_NAME
            .matcher(Files.readString(file))
            .results()
            .map(MatchResult::group)
            .forEach(used::add);
      }
    }
    assertThat(used).contains("spi.DeviceKernel").allMatch(name -> name.matches(ALLOWED));
  }
}
