package dev.millrace.cli.scoring.files;

import static dev.millrace.host.Arguments.require;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.Numerals;
import dev.millrace.cli.scoring.table.Row;
import dev.millrace.cli.scoring.table.RowReader;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import dev.millrace.types.MillraceException;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The files in a folder and below it, or those that match a pattern, as rows of one column. */
public final class FileRows {
  /** The column, which holds each file's path. */
  public static final String COLUMN = "file";

  private static final int MAX_DEPTH = 64;
  private static final Pattern WILDCARD = Pattern.compile("[*?\\[]");

  /** Hidden files, and what operating systems, office programs and object stores leave behind. */
  private static final Pattern LITTER =
      Pattern.compile(
          "(?is)\\..*|~\\$.*|(eh)?thumbs\\.db|desktop\\.ini|__MACOSX|Icon\r|\\$RECYCLE\\.BIN"
              + "|System Volume Information|lost\\+found|@eaDir|.*Zone\\.Identifier"
              + "|.*_\\$folder\\$|_SUCCESS");

  /** A folder that is being read, and the names in it that are still to come. */
  private record Level(@Nullable Path folder, Iterator<String> names) {}

  private final Deque<Level> levels = new ArrayDeque<>();
  private long number;

  private FileRows(List<String> names) {
    levels.push(new Level(null, names.iterator()));
  }

  /** Tells whether a path stands for several files. */
  public static boolean isFolderOrPattern(Path path) {
    return Files.isDirectory(path) || isPattern(path);
  }

  private static boolean isPattern(Path path) {
    return WILDCARD.matcher(path.toString()).find() && !Files.exists(path);
  }

  public static RowReader open(Path input) {
    var rows = new FileRows(isPattern(input) ? matching(input) : existing(input));
    List<Row> first = RowReader.readAhead(rows::next, _ -> 0);
    require(!first.isEmpty(), "There are no files to score in %s.", input);
    return new RowReader(List.of(COLUMN), first, rows::next, new Numerals(null, true));
  }

  private static List<String> existing(Path input) {
    var _ = FileOps.stat(input);
    return List.of(Schemes.name(input));
  }

  /** A hidden folder may be named, but no wildcard leads into one. */
  private static List<String> matching(Path input) {
    String pattern = Schemes.name(input);
    require(
        !pattern.contains("**"),
        "%s: A pattern cannot have '**'. Give the folder, which is read with all that lie below it, or one '*' for each level.",
        input);
    List<String> wanted = parts(pattern).reversed();
    return FileOps.matching(pattern).stream()
        .filter(name -> {
          List<String> found = parts(name).reversed();
          return IntStream.range(0, Math.min(wanted.size(), found.size()))
              .noneMatch(i -> !wanted.get(i).equals(found.get(i)) && isLitter(found.get(i)));
        })
        .toList();
  }

  private static List<String> parts(String name) {
    return List.of(name.replace(File.separatorChar, '/').split("/", -1));
  }

  private static boolean isLitter(String name) {
    return LITTER.matcher(name).matches();
  }

  private @Nullable Row next() {
    for (Level level; (level = levels.peek()) != null; ) {
      if (!level.names.hasNext()) {
        levels.pop();
        continue;
      }
      String name = level.names.next();
      Path folder = folder(name);
      if (folder == null) {
        return new Row(++number, List.of(new Cell.Json(TextNode.valueOf(name))));
      }
      enter(name, folder);
    }
    return null;
  }

  /** Returns null for a file. One whose name is no path here is refused when it is read. */
  private static @Nullable Path folder(String name) {
    try {
      Path path = Schemes.path(name);
      return Files.isDirectory(path) ? path : null;
    } catch (MillraceException _) {
      return null;
    }
  }

  private void enter(String name, Path folder) {
    require(levels.size() <= MAX_DEPTH, "%s lies more than %d folders deep.", name, MAX_DEPTH);
    if (Files.isSymbolicLink(folder)
        && levels.stream().anyMatch(above -> SameFile.is(above.folder, folder))) {
      return; // A link to a folder above, whose files are scored under their own names.
    }
    String prefix = name.equals(".") ? "" : name.endsWith("/") ? name : name + "/";
    Stream<String> names = FileOps.list(folder).stream().filter(child -> !isLitter(child));
    levels.push(new Level(folder, names.map(prefix::concat).iterator()));
  }
}
