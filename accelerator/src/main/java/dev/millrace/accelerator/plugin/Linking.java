package dev.millrace.accelerator.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.millrace.accelerator.plugin.ElfFile.Import;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Brings one plugin into the process, and refuses it if it or a library that comes with it needs a
 * part of TensorFlow that Millrace lacks. The linker finds only some such imports: it binds a weak
 * one to null and may put off binding others, and their first use then ends the process.
 */
final class Linking {
  private static final Pattern C_FUNCTION = Pattern.compile("(TF|TFE|TSL)_\\w+");

  /** A mangled name in one of TensorFlow's namespaces. */
  private static final Pattern CXX_SYMBOL =
      Pattern.compile("\\b_Z[A-Z]*N[A-Z]*(10tensorflow|3tsl)\\w+");

  /** A line of {@code /proc/self/maps} for code that comes from a file. */
  private static final Pattern MAPPED_CODE = Pattern.compile("\\S+ ..x. \\S+ \\S+ \\S+ +(/.*)");

  private final Path file;
  private final List<Import> lacking;
  private final Set<Path> presentBefore = mappedFiles();

  /** Checks the file, without running any of its code. */
  Linking(Path file) {
    this.file = file;
    lacking =
        ElfFile.imports(file).stream()
            .filter(symbol -> isFunction(symbol) && !HostLibrary.exports(symbol.name()))
            .toList();
    if (lacking.stream().anyMatch(Import::weak)) {
      throw lacks("It", lacking, "");
    }
  }

  /** Opens the library, which runs its static initializers, and returns its handle. */
  long open() {
    try {
      return HostLibrary.open(file);
    } catch (MillraceException e) {
      if (CXX_SYMBOL.matcher(String.valueOf(e.getMessage())).find()) {
        throw StatusCode.NOT_FOUND.error(
            "It uses TensorFlow's C++ classes, but Millrace provides only the C interface. %s",
            e.getMessage());
      }
      throw lacking.isEmpty() ? e : lacks("It", lacking, " " + e.getMessage());
    }
  }

  /** Checks the libraries that have come in since, as dependencies or through {@code dlopen}. */
  void checkFurtherLibraries() {
    Map<Path, Long> added = new TreeMap<>();
    for (Path library : mappedFiles()) {
      long handle = presentBefore.contains(library) ? 0 : HostLibrary.findOpen(library);
      if (handle != 0) {
        added.put(library, handle);
      }
    }
    for (Path library : added.keySet()) {
      List<Import> unbound =
          ElfFile.imports(library).stream()
              .filter(symbol -> isFunction(symbol) || isRequiredCxxSymbol(symbol))
              .filter(symbol -> !HostLibrary.exports(symbol.name()))
              .filter(symbol ->
                  added.values().stream()
                      .allMatch(other -> HostLibrary.find(other, symbol.name()) == 0))
              .toList();
      if (!unbound.isEmpty()) {
        throw lacks("Its library " + library, unbound, "");
      }
    }
  }

  private static boolean isFunction(Import symbol) {
    return C_FUNCTION.matcher(symbol.name()).matches();
  }

  /** Compilers make weak C++ imports of their own, and test them before use. */
  private static boolean isRequiredCxxSymbol(Import symbol) {
    return !symbol.weak() && CXX_SYMBOL.matcher(symbol.name()).matches();
  }

  private static Set<Path> mappedFiles() {
    try {
      return new String(Files.readAllBytes(Path.of("/proc/self/maps")), UTF_8)
          .lines()
          .map(MAPPED_CODE::matcher)
          .filter(Matcher::matches)
          .map(line -> new File(line.group(1)))
          .filter(File::isFile)
          .map(File::toPath)
          .collect(toSet());
    } catch (IOException e) {
      throw StatusCode.FAILED_PRECONDITION.error(
          e, "Plugins need /proc, which cannot be read: %s.", e);
    }
  }

  private static MillraceException lacks(String importer, List<Import> symbols, String detail) {
    return StatusCode.NOT_FOUND.error(
        "%s imports %s, which Millrace does not provide.%s",
        importer, symbols.stream().map(Import::name).sorted().collect(joining(", ")), detail);
  }
}
