package dev.millrace.accelerator.cuda;

import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/** Expands shell patterns. One that is malformed or cannot be listed matches nothing. */
final class Globs {
  private static final Pattern WILDCARD = Pattern.compile("[*?\\[]");

  private Globs() {}

  /** Returns the existing paths that an absolute or relative pattern matches, by name. */
  static Stream<Path> expand(String pattern) {
    String text = pattern.replace(File.separatorChar, '/');
    int fixed =
        WILDCARD.matcher(text).results().findFirst().map(m -> m.start()).orElse(text.length());
    int split = text.lastIndexOf('/', fixed) + 1;
    try {
      return expand(Path.of(text.substring(0, split)).toAbsolutePath(), text.substring(split));
    } catch (InvalidPathException e) {
      return Stream.empty();
    }
  }

  static Stream<Path> expand(Path base, String pattern) {
    List<Path> paths = List.of(base);
    for (String part : pattern.split("/", -1)) {
      paths = paths.stream().flatMap(folder -> children(folder, part)).toList();
    }
    return paths.stream().filter(Files::exists);
  }

  private static Stream<Path> children(Path folder, String pattern) {
    if (!WILDCARD.matcher(pattern).find()) {
      return Stream.of(pattern.equals(".") ? folder : folder.resolve(pattern));
    }
    List<Path> matches = new ArrayList<>();
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder, pattern)) {
      entries.forEach(matches::add);
    } catch (IOException | DirectoryIteratorException | PatternSyntaxException e) {
      return Stream.empty();
    }
    return matches.stream().sorted();
  }
}
