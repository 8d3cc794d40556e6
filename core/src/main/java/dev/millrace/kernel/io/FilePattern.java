package dev.millrace.kernel.io;

import dev.millrace.format.FileErrors;
import dev.millrace.kernel.FileAccess;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.PatternSyntaxException;

/** Shell patterns over paths: {@code *}, {@code ?} and {@code [a-z]}, each within one name. */
public final class FilePattern {
  private FilePattern() {}

  /** Returns the names of the files and folders that match, in no particular order. */
  public static List<String> matches(String pattern, FileAccess files) {
    if (pattern.isEmpty()) {
      return List.of();
    }
    List<String> found = List.of("");
    String[] segments = pattern.replace(File.separatorChar, '/').split("/", -1);
    for (int i = 0; i < segments.length; i++) {
      String separator = i < segments.length - 1 ? "/" : "";
      var deeper = new ArrayList<String>();
      for (String folder : found) {
        for (String name : expand(folder, segments[i], files)) {
          deeper.add(folder + name + separator);
        }
      }
      found = deeper;
    }
    return found.stream().filter(name -> Files.exists(files.forReading(name))).toList();
  }

  private static List<String> expand(String folder, String segment, FileAccess files) {
    if (segment.chars().noneMatch(c -> "*?[\\".indexOf(c) >= 0)) {
      return List.of(segment);
    }
    Path path = files.forReading(folder.isEmpty() ? "." : folder);
    if (!Files.isDirectory(path)) {
      return List.of();
    }
    // Java's globs have {a,b} and lack [^a]; shell patterns are the other way round.
    String glob = segment.replace("{", "\\{").replace("[^", "[!");
    var names = new ArrayList<String>();
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(path, glob)) {
      entries.forEach(entry -> names.add(String.valueOf(entry.getFileName())));
    } catch (PatternSyntaxException _) {
      return Files.exists(path.resolve(segment)) ? List.of(segment) : List.of();
    } catch (IOException e) {
      throw FileErrors.reading(path, e);
    }
    return names;
  }
}
