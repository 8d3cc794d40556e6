package dev.millrace.cli;

import dev.millrace.Tensor;
import dev.millrace.format.Npz;
import dev.millrace.host.HostTensor;
import dev.millrace.internal.Bridge;
import dev.millrace.model.ModelFunction;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Calls a model once.")
final class RunCommand implements Runnable {
  private final PrintWriter out;

  @Mixin CallOptions call = new CallOptions();

  @Option(
      names = "--output",
      paramLabel = "OUT.npz",
      description = "Writes the outputs here, instead of printing them.")
  @Nullable Path output;

  RunCommand(PrintWriter out) {
    this.out = out;
  }

  @Override
  public void run() {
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
