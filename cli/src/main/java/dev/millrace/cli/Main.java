package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.fs.Schemes;
import dev.millrace.types.MillraceException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.ScopeType;

/** The {@code millrace} command. Results go to stdout, and everything else to stderr. */
@Command(
    name = "millrace",
    description = "Runs TensorFlow models on the JVM.",
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    scope = ScopeType.INHERIT,
    sortOptions = false,
    usageHelpWidth = 100)
public final class Main {
  private static final int FAILURE = 1;
  private static final int WRONG_USAGE = 2;
  private static final List<String> COMMANDS =
      List.of("inspect", "run", "bench", "profile", "ops", "serve", "worker", "data", "devices");

  /** The options of commands that may also come before the command's name. Each has a value. */
  private static final List<String> LEADING_OPTIONS = List.of("--device", PluginOptions.NAME);

  @Mixin PluginOptions plugins = new PluginOptions();

  private Main() {}

  public static void main(String[] arguments) {
    // Looking for these optional classes would take a good part of the start-up time.
    System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
    System.setProperty("picocli.disable.closures", "true");
    if (Boolean.getBoolean(HeapWatch.PROPERTY)) {
      HeapWatch.start();
    }
    var out =
        new PrintWriter(new OutputStreamWriter(new FileOutputStream(FileDescriptor.out), UTF_8));
    var err = new PrintWriter(new OutputStreamWriter(System.err, UTF_8));
    int code = execute(out, err, arguments);
    PluginOptions.shutDown();
    System.exit(code);
  }

  /** Runs one command, and returns its exit code. */
  static int execute(PrintWriter out, PrintWriter err, String... given) {
    String[] arguments = commandFirst(given);
    var line = new CommandLine(new Main());
    // Picocli reflects over each command that it is given, so it gets only the one that is named.
    boolean named = arguments.length > 0 && COMMANDS.contains(arguments[0]);
    for (String name : named ? List.of(arguments[0]) : COMMANDS) {
      line.addSubcommand(name, command(name, out));
    }
    line.registerConverter(Path.class, new PathConverter());
    line.setOut(out).setErr(err).setExpandAtFiles(false);
    line.setParameterExceptionHandler(Main::wrongUsage).setExecutionExceptionHandler(Main::failed);
    try {
      PluginOptions.load(arguments);
      int code = line.execute(arguments);
      return out.checkError() ? FAILURE : code;
    } catch (MillraceException e) {
      err.println(e.getMessage());
      return FAILURE;
    } catch (OutOfMemoryError e) {
      err.println(outOfMemory());
      return FAILURE;
    } finally {
      err.flush();
    }
  }

  private static Object command(String name, PrintWriter out) {
    return switch (name) {
      case "inspect" -> new InspectCommand(out);
      case "run" -> new RunCommand(out);
      case "bench" -> new BenchCommand(out);
      case "profile" -> new ProfileCommand(out);
      case "serve" -> ServeCommand.withAllFlags(out);
      case "worker" -> new WorkerCommand(out);
      case "data" -> DataCommand.withSubcommands(out);
      case "devices" -> new DevicesCommand(out);
      default -> new OpsCommand(out);
    };
  }

  private static String[] commandFirst(String[] arguments) {
    int at = 0;
    while (at < arguments.length && LEADING_OPTIONS.contains(arguments[at].split("=", 2)[0])) {
      at += arguments[at].contains("=") ? 1 : 2;
    }
    if (at == 0 || at >= arguments.length) {
      return arguments;
    }
    List<String> moved = new ArrayList<>(Arrays.asList(arguments));
    moved.addFirst(moved.remove(at));
    return moved.toArray(String[]::new);
  }

  private static int wrongUsage(CommandLine.ParameterException mistake, String[] arguments) {
    CommandLine line = mistake.getCommandLine();
    PrintWriter err = line.getErr();
    if (arguments.length == 0) {
      line.usage(err);
    } else {
      err.println(mistake.getMessage());
      CommandLine.UnmatchedArgumentException.printSuggestions(mistake, err);
      err.println("See `" + line.getCommandSpec().qualifiedName() + " --help`.");
    }
    return WRONG_USAGE;
  }

  private static int failed(Exception failure, CommandLine line, CommandLine.ParseResult parsed)
      throws Exception {
    if (!(failure instanceof MillraceException)) {
      throw failure; // A bug, whose stack trace is worth reporting.
    }
    line.getErr()
        .println(
            failure.getCause() instanceof OutOfMemoryError ? outOfMemory() : failure.getMessage());
    return FAILURE;
  }

  private static String outOfMemory() {
    long limit = Runtime.getRuntime().maxMemory() >> 20;
    return "The model and its data do not fit in the Java heap, which is limited to "
        + limit
        + " MiB. Raise the limit with -Xmx, as in `MILLRACE_OPTS=-Xmx"
        + (limit / 512 + 2)
        + "g millrace ...`, or use a smaller batch.";
  }

  /** Lets every path argument have a scheme. */
  private static final class PathConverter implements CommandLine.ITypeConverter<Path> {
    @Override
    public Path convert(String name) {
      try {
        return Schemes.path(name);
      } catch (MillraceException e) {
        throw new CommandLine.TypeConversionException(e.getMessage());
      }
    }
  }

  /** Reads the version from the jar's manifest. */
  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Main.class.getPackage().getImplementationVersion();
      return new String[] {"millrace " + Objects.requireNonNullElse(version, "(not packaged)")};
    }
  }
}
