package dev.millrace.cli;

import dev.millrace.cli.serve.IgnoredFlags;
import dev.millrace.cli.serve.LogLines;
import dev.millrace.cli.serve.ModelServer;
import dev.millrace.cli.serve.ServerFlags;
import dev.millrace.model.ModelLoader;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code millrace serve}. */
@Command(
    name = "serve",
    description = "Serves models over gRPC and REST, with TensorFlow Serving's flags.",
    abbreviateSynopsis = true)
final class ServeCommand implements Runnable {
  @Spec @Nullable CommandSpec command;

  @Mixin ServerFlags flags = new ServerFlags();

  @Option(
      names = "--device",
      paramLabel = "NAME",
      description = "An accelerator, such as GPU:0, for the ops that it has kernels for.")
  @Nullable String device;

  @Option(
      names = "--allow-read",
      paramLabel = "PATH",
      description = "Let the models' ops read here, besides their own folders. May be repeated.")
  List<Path> readable = new ArrayList<>();

  private final PrintWriter out;

  private ServeCommand(PrintWriter out) {
    this.out = out;
  }

  static CommandSpec withAllFlags(PrintWriter out) {
    CommandSpec spec = CommandSpec.forAnnotatedObject(new ServeCommand(out));
    spec.parser().overwrittenOptionsAllowed(true); // As in TensorFlow, the last one counts.
    IgnoredFlags.addTo(spec);
    return spec;
  }

  @Override
  public void run() {
    CommandSpec spec = Objects.requireNonNull(command);
    PrintWriter err = spec.commandLine().getErr();
    Consumer<String> notes =
        note -> {
          err.println("Note: " + note);
          err.flush();
        };
    IgnoredFlags.explain(spec, notes);
    LogLines.install(err);
    ModelLoader loader = ModelOptions.loader(flags.tags(), device);
    for (Path path : readable) {
      loader = loader.allowReading(path);
    }
    var server = new ModelServer(flags, loader, notes);
    String sample = server.sampleCall().map(line -> "\nTry it:\n  " + line).orElse("");
    Serving.untilStopped(
        out, "The model server", server.addresses() + sample, server::join, server::close);
    server.close();
  }
}
