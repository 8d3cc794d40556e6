package dev.millrace.examples;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A Java block of the manual, made into a source file.
 *
 * <p>A block with imports and a {@code main} method is a whole program, and is compiled as it
 * stands. Any other is a method's body, or a member if it starts with {@code public}. What it uses
 * without declaring stands in a comment earlier on its page, as in {@code <!-- given: Path path;
 * -->}.
 */
record Snippet(String place, String source) {
  private static final Pattern PART =
      Pattern.compile("<!-- given:(.*?)-->|```java\\R(.*?)```", Pattern.DOTALL);
  private static final Pattern IMPORT = Pattern.compile("\\bimport (static )?[\\w.*]+;");
  private static final Pattern CLASS = Pattern.compile("\\bclass (\\w+) \\{");
  private static final Pattern FIELD = Pattern.compile("[^;]*?(\\w+);");
  private static final String IMPORTS =
      Stream.of(
                  "java.io",
                  "java.nio",
                  "java.nio.file",
                  "java.time",
                  "java.util",
                  "java.util.stream",
                  "dev.millrace",
                  "dev.millrace.autodiff",
                  "dev.millrace.cluster",
                  "dev.millrace.data",
                  "dev.millrace.features",
                  "dev.millrace.fs",
                  "dev.millrace.model",
                  "dev.millrace.nn",
                  "dev.millrace.parallel",
                  "dev.millrace.spi",
                  "dev.millrace.types",
                  "static dev.millrace.Tf",
                  "static dev.millrace.types.DType")
              .map(name -> "import " + name + ".*;")
              .collect(joining())
          + "import java.nio.file.FileSystem;";

  static List<Snippet> allIn(Path page) throws IOException {
    String text = Files.readString(page);
    var snippets = new ArrayList<Snippet>();
    var imports = new StringBuilder(IMPORTS);
    Map<String, String> given = new LinkedHashMap<>();
    for (Matcher part = PART.matcher(text); part.find(); ) {
      String written = part.group(part.group(1) != null ? 1 : 2);
      IMPORT.matcher(written).results().forEach(line -> imports.append(line.group()));
      String code = IMPORT.matcher(written).replaceAll("").strip();
      if (part.group(1) != null) {
        FIELD.matcher(code).results().forEach(field -> given.put(field.group(1), field.group()));
      } else if (written.startsWith("import ") && written.contains("void main(")) {
        snippets.add(new Snippet(placeOf(page, text, part), written));
      } else {
        String member =
            code.startsWith("public") ? code : "void run() throws Exception {" + code + "\n}";
        String fields = String.join("", given.values());
        snippets.add(
            new Snippet(
                placeOf(page, text, part),
                "package manual; %s class Snippet%d {%s %s\n}"
                    .formatted(imports, snippets.size(), fields, member)));
      }
    }
    return snippets;
  }

  /** Returns the name that the source's file must have. */
  String className() {
    Matcher name = CLASS.matcher(source);
    return name.find() ? name.group(1) : "Program";
  }

  private static String placeOf(Path page, String text, Matcher block) {
    return page.getFileName() + ":" + (text.substring(0, block.start()).lines().count() + 1);
  }
}
