package dev.millrace.cli;

import java.io.PrintWriter;
import picocli.CommandLine;
import picocli.CommandLine.Command;

@Command(description = "Prepares and shows training data.")
final class DataCommand {
  private DataCommand() {}

  static CommandLine withSubcommands(PrintWriter out) {
    var data = new CommandLine(new DataCommand());
    data.addSubcommand("cat", new CatCommand(out));
    data.addSubcommand("dispatcher", new DispatcherCommand(out));
    data.addSubcommand("worker", new DataWorkerCommand(out));
    data.addSubcommand("status", new StatusCommand(out));
    return data;
  }
}
