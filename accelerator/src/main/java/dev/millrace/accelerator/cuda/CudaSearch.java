package dev.millrace.accelerator.cuda;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.accelerator.cuda.CudaFinding.Found;
import dev.millrace.accelerator.cuda.CudaFinding.Missing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Looks for NVIDIA's libraries where TensorFlow's build does, and with its variables. */
public final class CudaSearch {
  private static final List<String> HEADER_FOLDERS =
      List.of(
          ".",
          "include",
          "include/cuda",
          "include/*-linux-gnu",
          "targets/*/include",
          "include/[0-9]*");
  private static final List<String> LIBRARY_FOLDERS =
      List.of(".", "lib64", "lib", "lib/*-linux-gnu", "lib/x64", "targets/*/lib", "lib/[0-9]*/x64");
  private static final List<String> USUAL_ROOTS =
      List.of("usr/local/cuda", "usr/local/cuda-*", "opt/cuda", "usr", "usr/local/cudnn");
  private static final String WINDOWS_TOOLKIT =
      "Program Files/NVIDIA GPU Computing Toolkit/CUDA/v*";
  private static final String WINDOWS_CUDNN = "Program Files/NVIDIA/CUDNN/v*";

  /** Where pip puts NVIDIA's packages, below a Python installation or environment. */
  private static final String PIP_FOLDERS = "lib/python3*/*-packages/nvidia/*";

  private static final boolean IS_WINDOWS = System.getProperty("os.name").startsWith("Windows");

  /** The linker's cache holds each library's path as a C string. */
  private static final Pattern CACHED_PATH = Pattern.compile("(?<=\0)(/[ -~]+)/[ -.0-~]+(?=\0)");

  private final Map<String, String> environment;
  private final boolean windows;
  private final List<String> patterns;
  private final List<Path> roots;

  /** Prepares a search of this machine. */
  public CudaSearch() {
    this(System.getenv(), IS_WINDOWS, Path.of(IS_WINDOWS ? "C:/" : "/"));
  }

  /** Prepares a search in which the usual places are below {@code system}. */
  CudaSearch(Map<String, String> environment, boolean windows, Path system) {
    this.environment = environment;
    this.windows = windows;
    String given = variable("TF_CUDA_PATHS");
    if (!given.isEmpty()) {
      patterns = Stream.of(given.split(",")).map(String::strip).filter(p -> !p.isEmpty()).toList();
    } else if (windows) {
      String toolkit = variable("CUDA_PATH");
      patterns =
          List.of(
              toolkit.isEmpty() ? inside(system, WINDOWS_TOOLKIT) : toolkit,
              inside(system, WINDOWS_CUDNN));
    } else {
      patterns =
          Stream.of(
                  pipFolders("VIRTUAL_ENV", ""),
                  pipFolders("CONDA_PREFIX", ""),
                  USUAL_ROOTS.stream().map(root -> inside(system, root)),
                  linkerFolders(system.resolve("etc/ld.so.cache")),
                  pipFolders("HOME", "/.local"),
                  Stream.of(inside(system, "usr/local/" + PIP_FOLDERS)))
              .flatMap(some -> some)
              .distinct()
              .toList();
    }
    roots = patterns.stream().flatMap(Globs::expand).toList();
  }

  /** Windows allows no wildcard in a {@code Path}. */
  private static String inside(Path folder, String pattern) {
    return (folder.getParent() == null ? folder.toString() : folder + "/") + pattern;
  }

  private Stream<String> pipFolders(String variable, String prefix) {
    String home = variable(variable);
    return home.isEmpty() ? Stream.empty() : Stream.of(home + prefix + "/" + PIP_FOLDERS);
  }

  /** Returns the files in the folders of libraries whose names match a glob, likeliest first. */
  List<Path> libraries(String glob) {
    return roots.stream()
        .flatMap(root -> below(root, LIBRARY_FOLDERS))
        .flatMap(folder -> Globs.expand(folder, glob))
        .toList();
  }

  /** Returns the first complete installation of the version that is asked for, if any is. */
  public CudaFinding find(CudaLibrary library) {
    String wanted = variable(library.versionVariable());
    List<String> others = new ArrayList<>();
    Missing incomplete = null;
    for (Path root : roots) {
      for (Path header : headers(library, root)) {
        Optional<String> version = library.versionIn(header);
        if (version.isEmpty()) {
          others.add(header + " states no version.");
          continue;
        }
        String sighting = "%s is of version %s".formatted(header, version.get());
        if (!wanted.isEmpty() && !(version.get() + ".").startsWith(wanted + ".")) {
          others.add("%s, but %s is %s.".formatted(sighting, library.versionVariable(), wanted));
          continue;
        }
        String file = library.file(version.get(), windows);
        Optional<Path> folder = libraryFolder(file, root);
        if (folder.isPresent()) {
          return new Found(version.get(), header.resolveSibling("").normalize(), folder.get());
        }
        if (incomplete == null) {
          String hint = sighting + ", but its library is missing. " + advice(library);
          incomplete = new Missing(file, patterns, LIBRARY_FOLDERS, hint);
        }
      }
    }
    others.add(advice(library));
    return incomplete != null
        ? incomplete
        : new Missing(
            String.join(" or ", library.headers()),
            patterns,
            HEADER_FOLDERS,
            String.join(" ", others));
  }

  private static String advice(CudaLibrary library) {
    return "Install " + library.title() + ", or add its folder to TF_CUDA_PATHS.";
  }

  private static List<Path> headers(CudaLibrary library, Path root) {
    return below(root, HEADER_FOLDERS)
        .flatMap(folder -> library.headers().stream().map(folder::resolve))
        .filter(Files::isRegularFile)
        .toList();
  }

  /** Looks beside the header first, so that two installations are not mixed without need. */
  private Optional<Path> libraryFolder(String file, Path headerRoot) {
    return Stream.concat(Stream.of(headerRoot), roots.stream())
        .flatMap(root -> below(root, LIBRARY_FOLDERS))
        .filter(folder ->
            Stream.concat(Stream.of(folder.resolve(file)), Globs.expand(folder, file + ".*"))
                .anyMatch(Files::isRegularFile))
        .findFirst();
  }

  private static Stream<Path> below(Path root, List<String> folders) {
    return folders.stream().flatMap(folder -> Globs.expand(root, folder));
  }

  private static Stream<String> linkerFolders(Path cache) {
    try {
      return CACHED_PATH
          .matcher(Files.readString(cache, ISO_8859_1))
          .results()
          .map(path -> path.group(1));
    } catch (IOException noCache) {
      return Stream.empty();
    }
  }

  private String variable(String name) {
    return environment.getOrDefault(name, "").strip();
  }
}
