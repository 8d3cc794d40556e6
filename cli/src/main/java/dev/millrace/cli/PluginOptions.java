package dev.millrace.cli;

import dev.millrace.accelerator.plugin.Plugin;
import dev.millrace.types.StatusCode;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The option {@code --plugin}, which every command takes. */
final class PluginOptions {
  static final String NAME = "--plugin";

  private static final List<Plugin> LOADED = new CopyOnWriteArrayList<>();

  @Option(
      names = NAME,
      paramLabel = "FILE",
      scope = ScopeType.INHERIT,
      description = "Loads a native device or filesystem plugin; repeatable.")
  List<String> files = List.of();

  /**
   * Loads the plugins ahead of parsing, since other arguments may use their schemes and devices.
   */
  static void load(String... arguments) {
    for (int i = 0; i < arguments.length && !arguments[i].equals("--"); i++) {
      if (arguments[i].startsWith(NAME + "=")) {
        loadFile(arguments[i].substring(NAME.length() + 1));
      } else if (arguments[i].equals(NAME) && i + 1 < arguments.length) {
        loadFile(arguments[i + 1]);
      }
    }
  }

  private static void loadFile(String name) {
    try {
      LOADED.add(Plugin.load(Path.of(name)));
    } catch (InvalidPathException e) {
      throw StatusCode.INVALID_ARGUMENT.error(e, "%s needs a local file, not '%s'.", NAME, name);
    }
  }

  /** Gives each plugin the chance to release its hardware, or to write what it has buffered. */
  static void shutDown() {
    for (Plugin plugin : LOADED.reversed()) {
      plugin.close();
    }
  }
}
