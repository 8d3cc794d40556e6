package dev.millrace.cli.scoring.parquet;

import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.scoring.files.FileRows;
import dev.millrace.cli.scoring.table.RowFormat;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import dev.millrace.fs.errors.FileErrors;
import dev.millrace.types.MillraceException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the files of a table in a folder, as Spark, Hive and pyarrow lay them out. */
public final class Parts {
  private static final String NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__";
  private static final Pattern DIGITS = Pattern.compile("\\d+");
  private static final int MAX_DEPTH = 32;

  /** A file, with the names and values of the {@code key=value} folders that it lies in. */
  record Part(Path file, Map<String, String> partition) {}

  private Parts() {}

  /** Tells whether a path is a folder whose first file, hidden ones aside, is a Parquet file. */
  public static boolean isFolderOfParts(Path path) {
    if (!Files.isDirectory(path)) {
      return false;
    }
    List<Part> first = new ArrayList<>();
    try {
      collect(path, Map.of(), 0, first, 1);
      return !first.isEmpty()
          && (hasExtension(first.getFirst().file) || Footer.hasMagic(first.getFirst().file));
    } catch (MillraceException _) {
      return false; // It is then read as a folder of any files, which reports the failure.
    }
  }

  /** Returns a file alone, or those of a folder or a pattern in the order of their names. */
  static List<Part> of(Path path) {
    if (!Files.isDirectory(path) && !FileRows.isFolderOrPattern(path)) {
      require(
          Files.isRegularFile(path) || !Files.exists(path),
          "%s is not a regular file. Parquet is read from its end, so save it to a file first.",
          path);
      return List.of(new Part(path, Map.of()));
    }
    for (String log : List.of("_delta_log", ".hoodie")) {
      require(
          !Files.exists(path.resolve(log)),
          "%s is a Delta Lake or Hudi table, whose files also hold rows that were deleted. Export it as plain Parquet, or use millrace-spark.",
          path);
    }
    List<Part> parts = new ArrayList<>();
    if (Files.isDirectory(path)) {
      collect(path, Map.of(), 0, parts, Integer.MAX_VALUE);
    } else {
      collectMatches(path, parts);
    }
    require(!parts.isEmpty(), "There are no Parquet files in %s.", path);
    return parts;
  }

  /** Only the folders that a wildcard leads to add columns, and none of them may be hidden. */
  private static void collectMatches(Path pattern, List<Part> parts) {
    Stream<Path> matches = FileOps.matching(Schemes.name(pattern)).stream().map(Schemes::path);
    for (Path match : sorted(matches)) {
      Map<String, String> partition = Map.of();
      boolean hidden = false;
      int levels = Math.min(match.getNameCount(), pattern.getNameCount());
      for (int up = levels; up > 0; up--) {
        String name = match.getName(match.getNameCount() - up).toString();
        if (!name.equals(pattern.getName(pattern.getNameCount() - up).toString())) {
          hidden |= isHidden(name);
          partition = up > 1 ? with(partition, name) : partition;
        }
      }
      if (!hidden) {
        for (Part part :
            Files.isDirectory(match) ? of(match) : List.of(new Part(match, Map.of()))) {
          Map<String, String> all = new LinkedHashMap<>(partition);
          all.putAll(part.partition);
          parts.add(new Part(part.file, all));
        }
      }
    }
  }

  private static void collect(
      Path folder, Map<String, String> partition, int depth, List<Part> parts, int limit) {
    require(depth <= MAX_DEPTH, "%s lies more than %d folders deep.", folder, MAX_DEPTH);
    try {
      for (Path entry : visibleEntries(folder)) {
        if (parts.size() == limit) {
          return;
        } else if (Files.isDirectory(entry)) {
          collect(entry, with(partition, name(entry)), depth + 1, parts, limit);
        } else if (hasExtension(entry) || Files.size(entry) > 0) { // Stores leave empty markers.
          parts.add(new Part(entry, partition));
        }
      }
    } catch (IOException e) {
      throw FileErrors.reading(folder, e);
    } catch (UncheckedIOException e) {
      throw FileErrors.reading(folder, Objects.requireNonNull(e.getCause()));
    }
  }

  private static List<Path> visibleEntries(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return sorted(entries.filter(entry -> !isHidden(name(entry))));
    }
  }

  private static List<Path> sorted(Stream<Path> paths) {
    return paths
        .map(path -> Map.entry(sortKey(path.toString()), path))
        .sorted(Comparator.comparing(Map.Entry::getKey))
        .map(Map.Entry::getValue)
        .toList();
  }

  /** Puts each number's length before it, so that part-2 comes before part-10. */
  private static String sortKey(String name) {
    return DIGITS
        .matcher(name)
        .replaceAll(number -> String.valueOf(1000 + number.group().length()) + number.group());
  }

  private static boolean isHidden(String name) {
    return name.startsWith(".") || (name.startsWith("_") && !name.contains("="));
  }

  private static boolean hasExtension(Path file) {
    return RowFormat.of(file) == RowFormat.PARQUET;
  }

  private static String name(Path path) {
    return String.valueOf(path.getFileName());
  }

  private static Map<String, String> with(Map<String, String> partition, String folder) {
    int equals = folder.indexOf('=');
    if (equals <= 0) {
      return partition;
    }
    Map<String, String> longer = new LinkedHashMap<>(partition);
    longer.put(unescaped(folder.substring(0, equals)), unescaped(folder.substring(equals + 1)));
    return longer;
  }

  /** A plus sign, and a percent sign that starts no escape, stand for themselves. */
  private static String unescaped(String text) {
    return URLDecoder.decode(
        text.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
  }

  /** Returns the first of int32, int64, date and text that spells all values just as they are. */
  static Scalar partitionType(List<String> values) {
    for (Scalar type : List.of(Scalar.INT32, Scalar.INT64, Scalar.DATE)) {
      if (values.stream().allMatch(value -> spells(type, value))) {
        return type;
      }
    }
    return Scalar.TEXT;
  }

  private static boolean spells(Scalar type, String text) {
    try {
      Object value = partitionValue(type, text);
      return value == null || JsonSpelling.of(type, value).asText().equals(text);
    } catch (NumberFormatException | DateTimeParseException _) {
      return false;
    }
  }

  static @Nullable Object partitionValue(Scalar type, String text) {
    if (text.equals(NULL_PARTITION)) {
      return null;
    } else if (type.equals(Scalar.INT32)) {
      return Integer.valueOf(text);
    } else if (type.equals(Scalar.INT64)) {
      return Long.valueOf(text);
    } else if (type.equals(Scalar.DATE)) {
      return (int) LocalDate.parse(text).toEpochDay();
    }
    return text.getBytes(UTF_8);
  }
}
