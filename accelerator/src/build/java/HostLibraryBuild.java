import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Compiles the library that native plugins import from, if this is Linux and there is a C compiler.
 * The arguments are the folder of the C sources and the folder of the compiled classes.
 */
final class HostLibraryBuild {
  /** Empty libraries under these names satisfy plugins that were linked against TensorFlow. */
  private static final List<String> STAND_INS =
      List.of(
          "libtensorflow_framework.so.2",
          "libtensorflow_cc.so.2",
          "libtensorflow.so.2",
          "_pywrap_tensorflow_internal.so");

  private static final List<String> COMPILER =
      List.of(System.getenv().getOrDefault("CC", "cc").strip().split("\\s+"));

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Path sources = Path.of(arguments[0]);
    Path folder =
        Path.of(arguments[1], "dev/millrace/accelerator/plugin")
            .resolve("linux-" + System.getProperty("os.arch"));
    if (!System.getProperty("os.name").equals("Linux") || !hasCompiler()) {
      IO.println("This build will not load native plugins, which needs Linux and a C compiler.");
      return;
    }
    Files.createDirectories(folder);
    List<String> files;
    try (Stream<Path> all = Files.list(sources)) {
      files = all.map(Path::toString).filter(name -> name.endsWith(".c")).sorted().toList();
    }
    List<String> host = new ArrayList<>(List.of("-std=c11", "-O2", "-Wall", "-pthread"));
    host.addAll(files);
    host.add("-ldl");
    link(sources, folder.resolve("libmillrace_host.so"), host);
    for (String name : STAND_INS) {
      link(sources, folder.resolve(name), List.of("-nostdlib", "-x", "c", "/dev/null"));
    }
    Files.write(folder.resolve("stand-ins.txt"), STAND_INS);
  }

  /** A compiler without the C library's headers, or without a linker, counts as none. */
  private static boolean hasCompiler() throws IOException, InterruptedException {
    Path output = Files.createTempFile("millrace-", ".so");
    var trial = List.of("-shared", "-include", "stdio.h", "-x", "c", "/dev/null");
    try {
      return compiler(output, trial)
              .redirectError(ProcessBuilder.Redirect.DISCARD)
              .start()
              .waitFor()
          == 0;
    } catch (IOException notInstalled) {
      return false;
    } finally {
      Files.deleteIfExists(output);
    }
  }

  private static void link(Path sources, Path library, List<String> inputs)
      throws IOException, InterruptedException {
    List<String> options = new ArrayList<>(List.of("-shared", "-fPIC", "-s", "-Wl,-Bsymbolic"));
    options.add("-Wl,-soname," + library.getFileName());
    options.add("-Wl,--version-script=" + sources.resolve("exports.map"));
    options.addAll(inputs);
    if (compiler(library, options).inheritIO().start().waitFor() != 0) {
      throw new IOException(library.getFileName() + " did not compile. CC=false leaves it out.");
    }
  }

  private static ProcessBuilder compiler(Path output, List<String> options) {
    List<String> command = new ArrayList<>(COMPILER);
    command.addAll(List.of("-o", output.toString()));
    command.addAll(options);
    return new ProcessBuilder(command);
  }
}
