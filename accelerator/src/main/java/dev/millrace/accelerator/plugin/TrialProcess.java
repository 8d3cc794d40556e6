package dev.millrace.accelerator.plugin;

import dev.millrace.types.MillraceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The program that a {@link TrialLoad} starts. */
final class TrialProcess {
  /** The file that exists while the plugin on trial is loaded, and stays if that is fatal. */
  static final String LOADING = "loading";

  private TrialProcess() {}

  /** Takes a folder, and then the plugins to load. The last of them is on trial. */
  static void main(String[] arguments) throws IOException {
    for (int i = 1; i < arguments.length - 1; i++) {
      load(arguments[i]);
    }
    Path marker = Files.createFile(Path.of(arguments[0], LOADING));
    try {
      load(arguments[arguments.length - 1]);
    } finally {
      Files.delete(marker);
    }
    Runtime.getRuntime().halt(0); // A plugin's threads must not keep the process alive.
  }

  private static void load(String file) {
    try {
      Plugin.load(Path.of(file));
    } catch (MillraceException _) {
      // The process has survived, which is all that a trial asks.
    }
  }
}
