package dev.millrace.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import dev.millrace.ConcreteFunction;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Saves that a kill or a full disk cuts off. */
class InterruptedSaveTest {
  private static final int KILLS = 12;
  private static final int BLOCK_BYTES = 64;

  @TempDir Path folder;

  /** Weights whose every element is the number of the step, so that a mixed save shows. */
  static final class Run {
    final List<Variable> weights;
    final Checkpoint checkpoint;
    final ConcreteFunction<List<Tensor>> read;

    Run(int size) {
      weights = Stream.generate(() -> Tf.variable(Tf.tensor(new int[size]))).limit(3).toList();
      checkpoint = Checkpoint.of(Map.of("weights", weights)).keepingLast(1);
      read = Tf.function(() -> weights.stream().map(Variable::value).toList()).trace();
    }

    void advance() {
      weights.forEach(weight -> weight.assignAdd(1));
    }

    int step() {
      return stepOf(read.call());
    }

    /** Resumes, and then saves for as long as its parent lives. */
    public static void main(String[] arguments) {
      Path folder = Path.of(arguments[0]);
      var run = new Run(Integer.parseInt(arguments[1]));
      Checkpoint.latest(folder).ifPresent(run.checkpoint::restore);
      while (!System.out.checkError()) {
        run.advance();
        run.checkpoint.save(folder);
        SavedModel.save(folder.resolve("model-" + run.step()), run.read);
        System.out.println(run.step());
      }
    }
  }

  private static int stepOf(Collection<Tensor> weights) {
    int[] steps =
        weights.stream()
            .flatMapToInt(weight -> Arrays.stream(weight.toIntArray()))
            .distinct()
            .toArray();
    if (steps.length != 1) {
      throw new AssertionError("The weights mix the steps " + Arrays.toString(steps));
    }
    return steps[0];
  }

  private Process start(int size) throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classes =
        System.getProperty("java.class.path")
            + File.pathSeparator
            + System.getProperty("jdk.module.path", "");
    return new ProcessBuilder(
            java,
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-cp",
            classes,
            Run.class.getName(),
            folder.toString(),
            Integer.toString(size))
        .redirectError(ProcessBuilder.Redirect.INHERIT)
        .start();
  }

  private static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.sorted().toList();
    }
  }

  @Test
  void theLastCompleteSaveAlwaysRestoresAfterAKill() throws Exception {
    int size = 20_000;
    var random = new Random(1);
    var run = new Run(size);
    for (int kill = 0; kill < KILLS; kill++) {
      Process process = start(size);
      int acknowledged;
      try (BufferedReader lines = process.inputReader(UTF_8)) {
        acknowledged = Integer.parseInt(lines.readLine());
        Thread.sleep(Duration.ofNanos(random.nextLong(40_000_000)));
        process.toHandle().destroyForcibly();
        process.waitFor();
        acknowledged = lines.lines().mapToInt(Integer::parseInt).max().orElse(acknowledged);
      } finally {
        process.destroyForcibly();
      }
      run.checkpoint.restore(folder);
      assertThat(run.step()).isBetween(acknowledged, acknowledged + 1);
      assertThat(folder.resolve("model-" + acknowledged)).isDirectory();
    }
    for (Path model : list(folder)) {
      String name = model.getFileName().toString();
      if (name.startsWith("model-")) {
        assertThat("model-" + stepOf(SavedModel.load(model).call(Map.of()).values()))
            .isEqualTo(name);
      }
    }
  }

  /**
   * Runs a save with more and more free space, and returns how often it failed before it fitted.
   */
  private static int failures(Consumer<Path> prepare, Consumer<Path> save, Consumer<Path> check)
      throws IOException {
    var disk =
        Configuration.unix().toBuilder().setBlockSize(BLOCK_BYTES).setMaxSize(1 << 16).build();
    try (FileSystem files = Jimfs.newFileSystem(disk)) {
      Path root = files.getPath("/run");
      prepare.accept(root);
      List<Path> before = list(root);
      for (int free = 0; ; free++) {
        Path ballast = files.getPath("/ballast");
        Files.deleteIfExists(ballast);
        Files.write(
            ballast,
            new byte[(int) Files.getFileStore(root).getUsableSpace() - free * BLOCK_BYTES]);
        try {
          save.accept(root);
          return free;
        } catch (MillraceException e) {
          assertThat(e.code()).isEqualTo(StatusCode.RESOURCE_EXHAUSTED);
          assertThat(list(root)).isEqualTo(before);
          check.accept(root);
        }
      }
    }
  }

  @Test
  void aFullDiskLeavesThePreviousCheckpointAndNothingElse() throws IOException {
    var run = new Run(50);
    var resumed = new Run(50);
    Consumer<Path> save =
        root -> {
          run.advance();
          run.checkpoint.save(root);
        };
    Consumer<Path> check =
        root -> {
          resumed.checkpoint.restore(root);
          assertThat(resumed.step()).isEqualTo(1);
        };
    assertThat(failures(save, save, check)).isGreaterThan(10);
  }

  @Test
  void aFullDiskLeavesNoPartOfAModel() throws IOException {
    var run = new Run(50);
    Consumer<Path> first = root -> SavedModel.save(root.resolve("1"), run.read);
    Consumer<Path> check =
        root -> assertThat(SavedModel.load(root.resolve("1")).variables()).hasSize(3);
    assertThat(failures(first, root -> SavedModel.save(root.resolve("2"), run.read), check))
        .isGreaterThan(10);
    assertThat(
            failures(
                first, root -> SavedModel.load(root.resolve("1")).save(root.resolve("2")), check))
        .isGreaterThan(10);
  }
}
