package dev.millrace.cli;

import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.cli.scoring.Scoring;
import dev.millrace.cli.scoring.ScoringOptions;
import dev.millrace.format.npy.Npz;
import dev.millrace.host.HostTensor;
import dev.millrace.model.ModelFunction;
import dev.millrace.ops.OpProperty;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Calls a model once, or scores a file of rows or a folder of files.")
final class RunCommand implements Runnable {
  private final PrintWriter out;

  @Mixin CallOptions call = new CallOptions();

  @Option(
      names = "--output",
      paramLabel = "FILE",
      description =
          "Writes the outputs here, instead of printing them: arrays to .npz, rows to .csv, .tsv, .jsonl, .parquet or .tfrecord.")
  @Nullable Path output;

  @Mixin ScoringOptions rows = new ScoringOptions();

  RunCommand(PrintWriter out) {
    this.out = out;
  }

  @Override
  public void run() {
    if (rows.appliesTo(call.archive, output)) {
      score(Objects.requireNonNull(call.archive));
    } else {
      callOnce();
    }
  }

  private void score(Path file) {
    PrintWriter err = Objects.requireNonNull(call.command).commandLine().getErr();
    var scoring = new Scoring(rows, file, output, out, err);
    var constants = new Inputs(Map.of(), call.readAssignments());
    ModelFunction function = call.loadForRows(constants);
    int threads =
        Objects.requireNonNullElse(call.threads, Runtime.getRuntime().availableProcessors());
    scoring.run(
        new Scoring.Model(function, constants.tensorsFor(function), this::parsesExamples, threads));
  }

  private boolean parsesExamples() {
    return call.model.loader().inspect(call.model.path).ops().keySet().stream()
        .anyMatch(OpProperty.PARSES_MESSAGES::holdsFor);
  }

  private void callOnce() {
    Inputs inputs = call.readInputs();
    ModelFunction function = call.load(inputs);
    Map<String, Tensor> results = function.call(inputs.tensorsFor(function));
    if (output == null) {
      results.forEach((name, value) -> out.println(name + ": " + value));
      return;
    }
    Map<String, HostTensor> arrays = new LinkedHashMap<>();
    results.forEach((name, value) -> arrays.put(name, Bridge.host(value)));
    Npz.write(output, arrays);
  }
}
