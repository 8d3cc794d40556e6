package dev.millrace.fuzz;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Jazzer's entry point. See {@code fuzz/run}. */
public final class Driver {
  private static final List<Target> TARGETS = new ArrayList<>();

  /** It warns of each unknown field in a text. The field keeps it, and so its level, alive. */
  private static final Logger PROTOBUF_LOG = Logger.getLogger("dev.millrace.shaded.protobuf");

  private Driver() {}

  /**
   * Takes the names of targets, joined by commas, the checkout, and an empty folder to write in.
   */
  public static void fuzzerInitialize(String[] args) throws IOException {
    PROTOBUF_LOG.setLevel(Level.OFF);
    var samples = new Samples(Path.of(args[1]));
    for (String name : args[0].split(",", -1)) {
      TARGETS.add(target(name, samples, Files.createDirectory(Path.of(args[2], name))));
    }
  }

  private static Target target(String name, Samples samples, Path scratch) throws IOException {
    return switch (name) {
      case "graph" -> new GraphTarget(samples, scratch);
      case "model" -> new ModelTarget(samples, scratch);
      case "checkpoint" -> new CheckpointTarget(samples, scratch);
      case "forest" -> new ForestTarget(samples, scratch);
      case "numpy" -> new NumpyTarget(samples, scratch);
      case "parquet" -> new ParquetTarget(samples, scratch);
      case "image" -> new ImageTarget(samples);
      case "tokenizer" -> new TokenizerTarget(samples);
      case "rest" -> new RestTarget(scratch);
      case "records" -> new RecordTarget(scratch);
      case "serve" -> new ServeTarget(scratch);
      case "snapshot" -> new SnapshotTarget(scratch);
      case "stablehlo" -> new StableHloTarget(samples);
      case "worker" -> new WorkerTarget(samples, scratch);
      default -> throw new IllegalArgumentException("There is no target " + name + ".");
    };
  }

  public static void fuzzerTestOneInput(FuzzedDataProvider data) throws IOException {
    var script = new Script(data);
    try {
      script.pick(TARGETS).run(script);
    } catch (RuntimeException | Error e) {
      System.err.println("== The input: " + script);
      throw e;
    }
  }
}
