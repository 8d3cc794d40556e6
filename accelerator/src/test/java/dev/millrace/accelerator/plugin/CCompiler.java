package dev.millrace.accelerator.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Builds plugins for tests, or skips the test and says why it cannot. */
final class CCompiler {
  private static Path folder;
  private static int files;

  private CCompiler() {}

  /** Returns a name in a folder that goes when the tests end. */
  static Path scratch(String name) throws IOException {
    if (folder == null) {
      folder = Files.createTempDirectory("millrace-plugins").toAbsolutePath();
      folder.toFile().deleteOnExit();
    }
    Path file = folder.resolve(name);
    file.toFile().deleteOnExit();
    return file;
  }

  static Path libraryOf(String source, String... options) throws IOException {
    List<String> arguments = new ArrayList<>();
    arguments.add(Files.writeString(scratch(++files + ".c"), source).toString());
    arguments.addAll(List.of(options));
    return library(arguments.toArray(String[]::new));
  }

  static Path library(String... arguments) {
    Plugin.obstacle().ifPresent(reason -> abort(reason));
    try {
      Path library = scratch("lib" + ++files + ".so");
      var command = new ArrayList<>(List.of(System.getenv().getOrDefault("CC", "cc").split(" ")));
      command.addAll(List.of("-shared", "-fPIC", "-Wl,-Bsymbolic", "-o", library.toString()));
      command.addAll(List.of(arguments));
      Process compiler = start(command);
      String output = new String(compiler.getInputStream().readAllBytes(), UTF_8);
      assertThat(compiler.onExit().join().exitValue()).as(output).isZero();
      return library;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Process start(List<String> command) {
    try {
      return new ProcessBuilder(command).redirectErrorStream(true).start();
    } catch (IOException e) {
      return abort("Tests of native plugins need a C compiler: " + e.getMessage());
    }
  }
}
