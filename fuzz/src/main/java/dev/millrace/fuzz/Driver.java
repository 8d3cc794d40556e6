package dev.millrace.fuzz;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Jazzer's entry point. See {@code fuzz/run}. */
public final class Driver {
  private static @Nullable Target target;

  private Driver() {}

  /** Takes the target's name, the checkout, and an empty folder to write in. */
  public static void fuzzerInitialize(String[] args) throws IOException {
    var samples = new Samples(Path.of(args[1]));
    Path scratch = Path.of(args[2]);
    target =
        switch (args[0]) {
          case "graph" -> new GraphTarget(samples, scratch);
          case "model" -> new ModelTarget(samples, scratch);
          case "checkpoint" -> new CheckpointTarget(samples, scratch);
          case "numpy" -> new NumpyTarget(samples, scratch);
          case "records" -> new RecordTarget(scratch);
          case "snapshot" -> new SnapshotTarget(scratch);
          case "worker" -> new WorkerTarget(samples, scratch);
          default -> throw new IllegalArgumentException("There is no target " + args[0] + ".");
        };
  }

  public static void fuzzerTestOneInput(FuzzedDataProvider data) throws IOException {
    var script = new Script(data);
    try {
      Objects.requireNonNull(target).run(script);
    } catch (RuntimeException | Error e) {
      System.err.println("== The input: " + script);
      throw e;
    }
  }
}
