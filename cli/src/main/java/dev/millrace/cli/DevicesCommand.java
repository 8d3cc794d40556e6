package dev.millrace.cli;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.accelerator.cuda.CudaFinding;
import dev.millrace.accelerator.cuda.CudaFinding.Found;
import dev.millrace.accelerator.cuda.CudaFinding.Missing;
import dev.millrace.accelerator.cuda.CudaLibrary;
import dev.millrace.accelerator.cuda.CudaSearch;
import dev.millrace.accelerator.plugin.Plugin;
import dev.millrace.cpu.jit.VectorSupport;
import dev.millrace.spi.AcceleratorInfo;
import dev.millrace.spi.Accelerators;
import java.io.PrintWriter;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "Lists the devices and plugins, and NVIDIA's libraries on this machine.")
final class DevicesCommand implements Runnable {
  private final PrintWriter out;

  @Option(names = "--json", description = "Prints one JSON object.")
  boolean json;

  @Option(names = "--nccl", description = "Looks for NCCL too.")
  boolean nccl;

  @Option(names = "--tensorrt", description = "Looks for TensorRT too.")
  boolean tensorRt;

  DevicesCommand(PrintWriter out) {
    this.out = out;
  }

  @Override
  public void run() {
    var search = new CudaSearch();
    Map<CudaLibrary, CudaFinding> libraries = new EnumMap<>(CudaLibrary.class);
    for (CudaLibrary library : CudaLibrary.values()) {
      if ((nccl || library != CudaLibrary.NCCL) && (tensorRt || library != CudaLibrary.TENSORRT)) {
        libraries.put(library, search.find(library));
      }
    }
    if (json) {
      out.println(toJson(libraries).toPrettyString());
    } else {
      printDevices();
      printPlugins();
      printLibraries(libraries);
    }
  }

  private void printDevices() {
    out.println("Devices");
    var table = new Table("ll");
    int bits = VectorSupport.vectorBits();
    table.add(
        "CPU:0",
        "%s, %d processors, %sfast path %s"
            .formatted(
                System.getProperty("os.arch"),
                Runtime.getRuntime().availableProcessors(),
                bits == 0 ? "" : bits + "-bit vectors, ",
                VectorSupport.remedy().map(remedy -> "off: " + remedy).orElse("on")));
    for (AcceleratorInfo device : Accelerators.list()) {
      String memory = memory(device).map(bytes -> ", " + (bytes >> 20) + " MiB").orElse("");
      table.add(device.name(), device.description() + memory);
    }
    Accelerators.problems().forEach((type, problem) -> table.add(type, "none. " + problem));
    table.print(out, "  ");
  }

  private static Optional<Long> memory(AcceleratorInfo device) {
    return Optional.of(device.memory().limit()).filter(limit -> limit != Long.MAX_VALUE);
  }

  private void printPlugins() {
    out.println("Plugins");
    var table = new Table("ll");
    for (Plugin plugin : Plugin.loaded()) {
      var parts = new StringJoiner("; ").setEmptyValue("adds nothing");
      plugin.deviceType().ifPresent(type -> parts.add("devices of type " + type));
      if (!plugin.ops().isEmpty()) {
        List<String> ops = plugin.ops();
        parts.add("kernels for " + (ops.size() > 5 ? ops.size() + " ops" : String.join(", ", ops)));
      }
      plugin.schemes().forEach(scheme -> parts.add(scheme + "://"));
      table.add(plugin.file().toString(), parts.toString());
    }
    table.print(out, "  ");
    if (Plugin.loaded().isEmpty()) {
      out.println("  none. " + Plugin.obstacle().orElse("Load one with --plugin FILE."));
    }
  }

  private void printLibraries(Map<CudaLibrary, CudaFinding> libraries) {
    out.println("NVIDIA's libraries");
    var table = new Table("ll");
    libraries.forEach((library, finding) -> {
      switch (finding) {
        case Found found ->
            table.add(
                library.title(),
                "%s, headers in %s, libraries in %s"
                    .formatted(found.version(), found.headerDirectory(), found.libraryDirectory()));
        case Missing missing -> {
          table.add(library.title(), "not found. " + missing.hint());
          table.add("", "Sought " + missing.file() + " in " + String.join(", ", missing.folders()));
          table.add("", "below " + String.join(", ", missing.roots()));
        }
      }
    });
    table.print(out, "  ");
  }

  private static ObjectNode toJson(Map<CudaLibrary, CudaFinding> libraries) {
    ObjectNode root = JsonNodeFactory.instance.objectNode();
    ObjectNode cpu =
        root.putObject("cpu")
            .put("architecture", System.getProperty("os.arch"))
            .put("processors", Runtime.getRuntime().availableProcessors())
            .put("vector_bits", VectorSupport.vectorBits())
            .put("fast_path", VectorSupport.enabled());
    VectorSupport.remedy().ifPresent(remedy -> cpu.put("hint", remedy));
    var accelerators = root.putArray("accelerators");
    for (AcceleratorInfo device : Accelerators.list()) {
      ObjectNode entry =
          accelerators
              .addObject()
              .put("name", device.name())
              .put("description", device.description());
      memory(device).ifPresent(bytes -> entry.put("memory_bytes", bytes));
    }
    var plugins = root.putArray("plugins");
    for (Plugin plugin : Plugin.loaded()) {
      ObjectNode entry = plugins.addObject().put("file", plugin.file().toString());
      plugin.deviceType().ifPresent(type -> entry.put("device_type", type));
      plugin.ops().forEach(entry.putArray("ops")::add);
      plugin.schemes().forEach(entry.putArray("schemes")::add);
    }
    ObjectNode hints = root.putObject("hints");
    Accelerators.problems().forEach(hints::put);
    Plugin.obstacle().ifPresent(obstacle -> hints.put("plugins", obstacle));
    libraries.forEach((library, finding) ->
        describe(finding, root.putObject(library.name().toLowerCase(Locale.ROOT))));
    return root;
  }

  private static void describe(CudaFinding finding, ObjectNode entry) {
    entry.put("found", finding instanceof Found);
    switch (finding) {
      case Found found ->
          entry
              .put("version", found.version())
              .put("header_directory", found.headerDirectory().toString())
              .put("library_directory", found.libraryDirectory().toString());
      case Missing missing -> {
        entry.put("sought", missing.file()).put("hint", missing.hint());
        missing.roots().forEach(entry.putArray("roots")::add);
        missing.folders().forEach(entry.putArray("folders")::add);
      }
    }
  }
}
