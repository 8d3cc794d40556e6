package dev.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ManualTest {
  private static final Path README = Path.of("..", "README.md");
  private static final Path INDEX = Path.of("..", "docs", "README.md");
  private static final Pattern LINK = Pattern.compile("\\]\\(([^):#]*)(?:#([^)]+))?\\)");

  static List<Path> pages() throws IOException {
    try (Stream<Path> docs = Files.walk(INDEX.getParent())) {
      return Stream.concat(
              Stream.of(README, README.resolveSibling("CHANGELOG.md")),
              docs.filter(p -> p.toString().endsWith(".md")))
          .sorted()
          .toList();
    }
  }

  @ParameterizedTest
  @MethodSource("pages")
  void snippetsCompile(Path page, @TempDir Path classes) throws IOException {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    var errors = new ArrayList<String>();
    try (var files = compiler.getStandardFileManager(null, Locale.ROOT, UTF_8)) {
      for (Snippet snippet : Snippet.allIn(page)) {
        var found = new DiagnosticCollector<JavaFileObject>();
        Path file = classes.resolve(snippet.className() + ".java");
        var source = SimpleJavaFileObject.forSource(file.toUri(), snippet.source());
        List<String> options = List.of("-proc:none", "-d", classes.toString());
        compiler.getTask(null, files, found, options, null, List.of(source)).call();
        found.getDiagnostics().stream()
            .filter(diagnostic -> diagnostic.getKind() == Diagnostic.Kind.ERROR)
            .map(error -> error.getMessage(Locale.ROOT).replaceAll("\\s+", " "))
            .distinct()
            .forEach(message -> errors.add(snippet.place() + ": " + message));
      }
    }
    assertThat(errors).isEmpty();
  }

  @ParameterizedTest
  @MethodSource("pages")
  void linksLeadSomewhere(Path page) throws IOException {
    String prose = Files.readString(page).replaceAll("(?s)```.*?```|`[^`\\n]*`", "");
    for (Matcher link = LINK.matcher(prose); link.find(); ) {
      Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
      assertThat(target).exists();
      if (link.group(2) != null) {
        assertThat(anchors(target)).as("headings of %s", target).contains(link.group(2));
      }
    }
  }

  @Test
  void theIndexListsEveryPage() throws IOException {
    String index = Files.readString(INDEX);
    assertThat(pages())
        .filteredOn(page -> !page.endsWith("README.md"))
        .allSatisfy(page ->
            assertThat(index)
                .contains(
                    "(" + INDEX.getParent().relativize(page).toString().replace('\\', '/') + ")"));
  }

  private static List<String> anchors(Path page) throws IOException {
    return Files.readAllLines(page).stream()
        .filter(line -> line.startsWith("#"))
        .map(line -> line.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").strip())
        .map(heading -> heading.replace(' ', '-'))
        .toList();
  }
}
