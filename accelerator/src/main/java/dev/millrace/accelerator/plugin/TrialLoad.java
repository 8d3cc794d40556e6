package dev.millrace.accelerator.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.shaded.protobuf.ByteString;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.File;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Loads a plugin in a second JVM first, to learn whether that ends the process. Plugins commonly
 * call {@code abort} if a library that they open is missing, which nothing in a process survives.
 */
final class TrialLoad {
  /** The property that limits how long a trial may take. With 0, none is made. */
  static final String SECONDS = "millrace.plugins.trialSeconds";

  private static final int DEFAULT_SECONDS = 120;
  private static final int QUOTED_LINES = 5;

  /** What a Linux process that a signal has ended adds to the signal's number. */
  private static final int SIGNALLED = 128;

  private final Path folder;

  private TrialLoad(Path folder) {
    this.folder = folder;
  }

  /**
   * Throws if loading the plugin ends the process or takes too long. Any other refusal is left for
   * the real load to find. If no trial can be made, this logs why and returns.
   *
   * @param earlier the plugins that are in use, on which it may depend
   */
  static void check(List<Path> earlier, Path file) {
    int seconds = Integer.getInteger(SECONDS, DEFAULT_SECONDS);
    if (seconds <= 0) {
      return;
    }
    try {
      var trial = new TrialLoad(Files.createTempDirectory("millrace-"));
      try {
        trial.run(earlier, file, seconds);
      } finally {
        trial.deleteFiles();
      }
    } catch (IOException | URISyntaxException e) {
      HostFunctions.LOG.log(
          Level.WARNING,
          "%s is loaded without a trial in a second JVM, which failed: %s"
              .formatted(file, e.getMessage()));
    }
  }

  private void run(List<Path> earlier, Path file, int seconds)
      throws IOException, URISyntaxException {
    List<String> command = javaCommand();
    command.add(folder.toString());
    earlier.forEach(plugin -> command.add(plugin.toString()));
    command.add(file.toString());
    var builder =
        new ProcessBuilder(command)
            .redirectInput(new File("/dev/null"))
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("output").toFile());
    // These may name agents, ports and heap sizes that are meant for this process alone.
    builder
        .environment()
        .keySet()
        .removeAll(Set.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
    int status = await(builder.start(), seconds);
    if (Files.exists(folder.resolve(TrialProcess.LOADING))) {
      throw StatusCode.FAILED_PRECONDITION.error(
          "It ends the process that loads it: a trial ended with %s.%s",
          status > SIGNALLED ? "signal " + (status - SIGNALLED) : "exit status " + status,
          lastOutput());
    }
    if (status != 0) {
      throw new IOException("its exit status was " + status + "." + lastOutput());
    }
  }

  private List<String> javaCommand() throws URISyntaxException {
    return new ArrayList<>(
        List.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "--illegal-native-access=allow",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:-UsePerfData",
            "-XX:-CreateCoredumpOnCrash",
            "-XX:ErrorFile=" + folder.resolve("crash"),
            "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir"),
            "-D" + SECONDS + "=0",
            "-cp",
            classPath(),
            TrialProcess.class.getName()));
  }

  /** Modules that are linked into the runtime image are no files, and need no entry. */
  private static String classPath() throws URISyntaxException {
    List<String> entries = new ArrayList<>();
    for (Class<?> type : List.of(Plugin.class, MillraceException.class, ByteString.class)) {
      CodeSource source = type.getProtectionDomain().getCodeSource();
      if (source != null
          && source.getLocation() != null
          && source.getLocation().getProtocol().equals("file")) {
        entries.add(Path.of(source.getLocation().toURI()).toString());
      }
    }
    return String.join(File.pathSeparator, entries);
  }

  private int await(Process process, int seconds) throws IOException {
    try {
      if (!process.waitFor(seconds, TimeUnit.SECONDS)) {
        throw StatusCode.DEADLINE_EXCEEDED.error(
            "A trial did not load it within %d s. Set the property %s to allow more.%s",
            seconds, SECONDS, lastOutput());
      }
      return process.exitValue();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw StatusCode.CANCELLED.error(e, "The thread was interrupted.");
    } finally {
      process.destroyForcibly();
    }
  }

  /** Of the JVM's report of a crash, whose lines start with #, only the signal and place count. */
  private String lastOutput() throws IOException {
    List<String> lines =
        new String(Files.readAllBytes(folder.resolve("output")), UTF_8)
            .lines()
            .filter(line -> line.matches("[^#].*|# +(SIG|C +\\[).*"))
            .toList();
    return lines.isEmpty()
        ? ""
        : " Its last output was:\n"
            + String.join(
                "\n", lines.subList(Math.max(0, lines.size() - QUOTED_LINES), lines.size()));
  }

  /** Throws nothing, since that would replace the trial's verdict. */
  private void deleteFiles() {
    try {
      for (String name : List.of("output", "crash", TrialProcess.LOADING)) {
        Files.deleteIfExists(folder.resolve(name));
      }
      Files.delete(folder);
    } catch (IOException e) {
      HostFunctions.LOG.log(Level.WARNING, folder + " could not be deleted.", e);
    }
  }
}
