package dev.millrace.benchmarks;

import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.model.SavedModel;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Has the {@code millrace} command score a long table in a heap of 256 MB, from CSV and from
 * Parquet. It watches the memory, and checks every score against a direct call of the model.
 */
public final class ManyRows {
  private static final int WIDTH = 8;
  private static final int CHECKED_AT_ONCE = 1000;

  private ManyRows() {}

  /** Takes the command, and optionally the number of rows. */
  public static void main(String[] args) throws IOException, InterruptedException {
    int rows = args.length > 1 ? Integer.parseInt(args[1]) : 10_000_000;
    Path folder = Files.createTempDirectory("many-rows");
    try {
      saveModel(folder.resolve("model"));
      writeRows(folder.resolve("rows.csv"), rows);
      SavedModel model = SavedModel.load(folder.resolve("model"));
      score(args[0], folder, rows, "rows.csv", "scores.csv", "--keep=id");
      check(model, folder.resolve("scores.csv"), rows);
      // Kept cells of a CSV file stay text, so this model hands the numbers on as an output.
      score(args[0], folder, rows, "rows.csv", "rows.parquet", "--keep=id", "--signature=copy");
      score(args[0], folder, rows, "rows.parquet", "scores.csv", "--keep=id");
      check(model, folder.resolve("scores.csv"), rows);
    } finally {
      try (Stream<Path> files = Files.walk(folder)) {
        for (Path file : files.toList().reversed()) {
          Files.delete(file);
        }
      }
    }
  }

  private static void saveModel(Path path) {
    Rng random = Rng.seeded(1);
    Tensor hidden = random.normal(WIDTH, 32).div(8);
    Tensor last = random.normal(32, 1).div(8);
    TensorSpec spec = TensorSpec.of("x", DType.FLOAT32, -1, WIDTH);
    SavedModel.save(
        path,
        Map.of(
            "serving_default",
            Tf.function(
                    (Tensor x) -> Map.of("score", x.matmul(hidden).relu().matmul(last).sigmoid()))
                .trace(spec),
            "copy",
            Tf.function((Tensor x) -> Map.of("features", x.mul(1))).trace(spec)));
  }

  /** Returns a number between -10 and 10, with four decimals. */
  private static float feature(int row, int column) {
    long mixed = (((long) row * WIDTH + column) * 0x9E3779B97F4A7C15L) >>> 32;
    return (mixed % 200_000 - 100_000) / 1e4f;
  }

  private static void writeRows(Path path, int rows) throws IOException {
    try (Writer out = Files.newBufferedWriter(path)) {
      out.write("id,a,b,c,d,e,f,g,h\n");
      for (int row = 0; row < rows; row++) {
        var line = new StringBuilder().append(row);
        for (int column = 0; column < WIDTH; column++) {
          line.append(',').append(feature(row, column));
        }
        out.append(line.append('\n'));
      }
    }
  }

  private static void score(
      String command, Path folder, int rows, String input, String output, String... options)
      throws IOException, InterruptedException {
    var builder =
        new ProcessBuilder(command, "run", "model", "--inputs", input, "--output", output)
            .directory(folder.toFile())
            .inheritIO();
    builder.command().addAll(List.of(options));
    builder.environment().put("MILLRACE_OPTS", "-Xmx256m");
    long started = System.nanoTime();
    Process process = builder.start();
    List<String> resident = new ArrayList<>();
    while (!process.waitFor(500, TimeUnit.MILLISECONDS)) {
      resident.addAll(resident(process));
    }
    double seconds = (System.nanoTime() - started) / 1e9;
    if (process.exitValue() != 0) {
      throw new IllegalStateException("The command exited with " + process.exitValue());
    }
    IO.println(
        String.format(
            Locale.ROOT,
            "%s to %s: %,d rows (%,d MB) in %.1f s under -Xmx256m: %,.0f a second",
            input,
            output,
            rows,
            Files.size(folder.resolve(input)) / 1_000_000,
            seconds,
            rows / seconds));
    if (!resident.isEmpty()) {
      IO.println(
          "resident: %s after a quarter of the time, %s at the end"
              .formatted(resident.get(resident.size() / 4), resident.getLast()));
    }
  }

  /** Returns the resident size of a process, where Linux tells it. */
  private static List<String> resident(Process process) {
    try {
      return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
          .filter(line -> line.startsWith("VmRSS:"))
          .map(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024 + " MiB")
          .toList();
    } catch (IOException _) {
      return List.of();
    }
  }

  private static void check(SavedModel model, Path scores, int rows) throws IOException {
    try (BufferedReader in = Files.newBufferedReader(scores)) {
      boolean right = "id,score".equals(in.readLine());
      for (int first = 0; right && first < rows; first += CHECKED_AT_ONCE) {
        int count = Math.min(CHECKED_AT_ONCE, rows - first);
        float[] features = new float[count * WIDTH];
        for (int i = 0; i < features.length; i++) {
          features[i] = feature(first + i / WIDTH, i % WIDTH);
        }
        float[] wanted = model.call(Tf.tensor(Shape.of(count, WIDTH), features)).toFloatArray();
        for (int i = 0; right && i < count; i++) {
          String line = String.valueOf(in.readLine());
          String id = (first + i) + ",";
          right =
              line.startsWith(id)
                  && Math.abs(Float.parseFloat(line.substring(id.length())) - wanted[i]) < 1e-6;
        }
      }
      if (!right || in.readLine() != null) {
        throw new IllegalStateException("The scores differ from the model's.");
      }
    }
    IO.println("Every row has its id and the model's score.");
  }
}
