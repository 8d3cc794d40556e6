package dev.millrace.accelerator.plugin;

import static dev.millrace.accelerator.plugin.Failures.assertFails;
import static dev.millrace.types.StatusCode.DEADLINE_EXCEEDED;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Plugins that would end the process, by themselves or through the libraries that they open. */
class FatalPluginTest {
  private static final String HEADERS =
      """
      #include <dlfcn.h>
      #include <stdio.h>
      #include <stdlib.h>
      #include <unistd.h>
      """;

  @AfterEach
  void nothingStaysLoaded() {
    System.clearProperty(TrialLoad.SECONDS);
    assertThat(Plugin.loaded()).isEmpty();
  }

  /** Returns a plugin that opens a library in one of its functions, and aborts if it cannot. */
  private static Path opening(Path library, String function, String mode) throws IOException {
    String open = "dlopen(\"%s\", %s)".formatted(library, mode);
    String body = "{ if (!" + open + ") { fputs(dlerror(), stderr); abort(); } }";
    return CCompiler.libraryOf(HEADERS + function + body, "-ldl");
  }

  private static Path calling(String mark, String symbol) throws IOException {
    String source = "%s void %s(void); void later(void) { %2$s(); }".formatted(mark, symbol);
    return CCompiler.libraryOf(source, "-Wl,-z,lazy");
  }

  /** Returns a plugin that adds a letter to a file each time that it is started. */
  private static Path counting(Path file) throws IOException {
    String body = "FILE *f = fopen(\"%s\", \"a\"); fputc('x', f); fclose(f);".formatted(file);
    return CCompiler.libraryOf(HEADERS + "void TF_InitKernel(void) { " + body + " }");
  }

  @ParameterizedTest
  @CsvSource({"__attribute__((constructor)) static void start(void)", "void TF_InitKernel(void)"})
  void anAbortOverAnotherLibraryIsQuoted(String function) throws IOException {
    Path plugin = opening(calling("", "acme_helper"), function, "RTLD_NOW");
    assertFails(FAILED_PRECONDITION, "undefined symbol: acme_helper", () -> Plugin.load(plugin));
    assertThat(HostLibrary.findOpen(plugin)).isZero();
  }

  @ParameterizedTest
  @CsvSource({"abort(), signal 6", "exit(0), exit status 0", "*(volatile int *)8 = 1, SIGSEGV"})
  void theWayThatItEndsIsNamed(String statement, String named) throws IOException {
    Path plugin = CCompiler.libraryOf(HEADERS + "void TF_InitKernel(void) { " + statement + "; }");
    assertFails(FAILED_PRECONDITION, named, () -> Plugin.load(plugin));
  }

  @ParameterizedTest
  @CsvSource({
    "'', TF_NewGraph, RTLD_LAZY",
    "'', _ZN3tsl5mutex4lockEv, RTLD_LAZY",
    "__attribute__((weak)), TF_NewGraph, RTLD_NOW"
  })
  void anImportThatWouldFailLaterIsNamed(String mark, String symbol, String mode)
      throws IOException {
    Path inner = calling(mark, symbol);
    Path plugin = opening(inner, "void TF_InitKernel(void)", mode);
    assertFails(NOT_FOUND, inner.getFileName() + " imports " + symbol, () -> Plugin.load(plugin));
  }

  @Test
  void theUseOfCxxClassesIsExplained() throws IOException {
    Path plugin = calling("", "_ZN10tensorflow8OpKernelD2Ev");
    assertFails(NOT_FOUND, "TensorFlow's C++ classes", () -> Plugin.load(plugin));
  }

  @Test
  void aPluginMayOpenALibraryThatAnEarlierOneBrought() throws IOException {
    Path inner = calling("", "TF_Version");
    Path second = opening(inner, "void TF_InitKernel(void)", "RTLD_NOW | RTLD_NOLOAD");
    try (Plugin _ = Plugin.load(opening(inner, "void TF_InitKernel(void)", "RTLD_LAZY"));
        Plugin _ = Plugin.load(second)) {
      assertThat(Plugin.loaded()).hasSize(2);
    }
  }

  @Test
  void aTrialThatHangsIsEnded() throws IOException {
    Path plugin = CCompiler.libraryOf(HEADERS + "void TF_InitKernel(void) { sleep(600); }");
    System.setProperty(TrialLoad.SECONDS, "1");
    assertFails(DEADLINE_EXCEEDED, TrialLoad.SECONDS, () -> Plugin.load(plugin));
  }

  @ParameterizedTest
  @CsvSource({"120, xx", "0, x"})
  void theTrialCanBeTurnedOff(String seconds, String starts) throws IOException {
    Path file = CCompiler.scratch("starts" + seconds);
    System.setProperty(TrialLoad.SECONDS, seconds);
    Plugin.load(counting(file)).close();
    assertThat(Files.readString(file)).isEqualTo(starts);
  }

  @Test
  void withoutALauncherThePluginLoadsWithAWarning() throws IOException {
    Path file = CCompiler.scratch("starts");
    Path plugin = counting(file);
    HostLibrary.load();
    List<String> warnings = new ArrayList<>();
    Logger log = Logger.getLogger("dev.millrace.plugin");
    log.setFilter(entry -> !warnings.add(entry.getMessage()));
    String home = System.setProperty("java.home", CCompiler.scratch("no-runtime").toString());
    try {
      Plugin.load(plugin).close();
    } finally {
      System.setProperty("java.home", home);
      log.setFilter(null);
    }
    assertThat(Files.readString(file)).isEqualTo("x");
    assertThat(warnings).singleElement().asString().contains("without a trial");
  }
}
