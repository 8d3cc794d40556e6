package dev.millrace.accelerator.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A fresh copy of one of the plugins in {@code src/test/c}, which is steered by options and notes
 * what is done to it. Closing it shuts it down, and checks that the host did nothing wrong.
 */
final class Probe implements AutoCloseable {
  private static Path device;
  private static Path filesystem;
  private static Path ops;
  private static int copies;

  final Path file;
  final int id;
  private final long library;

  private Probe(Path original, String options) {
    id = ++copies;
    try {
      file = Files.copy(original, CCompiler.scratch("probe" + id + ".so"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    HostLibrary.load();
    library = HostLibrary.open(file);
    set(options);
  }

  static Probe device(String options) {
    if (device == null) {
      device = CCompiler.library("src/test/c/probe_device.c", "src/test/c/probe_kernels.c");
    }
    return new Probe(device, options);
  }

  static Probe filesystem(String options) {
    if (filesystem == null) {
      filesystem = CCompiler.library("src/test/c/probe_filesystem.c");
    }
    return new Probe(filesystem, options);
  }

  static Probe ops(String options) {
    if (ops == null) {
      ops = CCompiler.library("src/test/c/probe_ops.c");
    }
    return new Probe(ops, options);
  }

  /** Replaces the options. */
  void set(String options) {
    variable("probe_options", 512).setString(0, " id=" + id + " " + options + " ");
  }

  Plugin load() {
    return Plugin.load(file);
  }

  List<String> log() {
    return variable("probe_log", 1 << 16).getString(0).lines().toList();
  }

  long count(String line) {
    return log().stream().filter(line::equals).count();
  }

  private MemorySegment variable(String name, int size) {
    return Native.memory(HostLibrary.find(library, name), size);
  }

  @Override
  public void close() {
    Plugin.loaded().stream().filter(plugin -> plugin.file().equals(file)).forEach(Plugin::close);
    assertThat(log()).noneMatch(line -> line.startsWith("WRONG"));
    assertThat(count("deallocate")).isEqualTo(count("allocate"));
    assertThat(count("host_free")).isEqualTo(count("host_allocate"));
  }
}
