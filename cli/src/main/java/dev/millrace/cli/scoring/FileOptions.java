package dev.millrace.cli.scoring;

import dev.millrace.cli.scoring.feed.FileSettings;
import dev.millrace.cli.scoring.files.FileRows;
import dev.millrace.cli.scoring.files.PixelScale;
import dev.millrace.cli.scoring.table.RowFormat;
import dev.millrace.types.Shape;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code millrace run} for rows that name files, such as images. */
public final class FileOptions {
  @Option(
      names = "--files",
      paramLabel = "COLUMN",
      description = "A column of paths: the model gets the files that they name. Repeatable.")
  List<String> columns = new ArrayList<>();

  @Option(
      names = "--files-in",
      paramLabel = "FOLDER",
      description = "Where its relative paths start. Default: the current folder.")
  @Nullable Path base;

  @Option(
      names = "--pixels",
      paramLabel = "RANGE",
      description = "How a floating-point input takes images: " + PixelScale.CHOICES + ".")
  @Nullable String pixels;

  @Option(
      names = "--image-size",
      paramLabel = "HxW",
      description = "The height and width of images, where the signature leaves them open.")
  @Nullable String size;

  boolean isUnused() {
    return columns.isEmpty() && base == null && pixels == null && size == null;
  }

  void check(RowFormat input, ScoringOptions usage) {
    usage.requireUsage(
        input == RowFormat.FILES || !columns.isEmpty() || isUnused(),
        "--pixels, --image-size and --files-in need a folder of files, or --files COLUMN.");
    usage.requireUsage(
        input != RowFormat.FILES || (columns.isEmpty() && base == null),
        "--files and --files-in are for a table with a column of paths.");
    usage.requireUsage(
        base == null || Files.isDirectory(base), "--files-in " + base + " is not a folder.");
    usage.requireUsage(
        pixels == null || PixelScale.named(pixels) != null,
        "--pixels is " + PixelScale.CHOICES + ".");
    usage.requireUsage(
        size == null || size.matches("[1-9]\\d{0,4}(x[1-9]\\d{0,4})?"),
        "--image-size is HEIGHTxWIDTH, as in 224x224.");
  }

  /** Returns the columns that hold paths. */
  List<String> columns(RowFormat input) {
    return input == RowFormat.FILES ? List.of(FileRows.COLUMN) : columns;
  }

  FileSettings settings(RowFormat input, int threads, Consumer<Path> check) {
    List<Long> sides =
        size == null ? null : Arrays.stream(size.split("x", -1)).map(Long::valueOf).toList();
    return new FileSettings(
        columns(input),
        input == RowFormat.FILES,
        base,
        pixels == null ? null : PixelScale.named(pixels),
        sides == null ? null : Shape.of(sides.getFirst(), sides.getLast()),
        threads,
        check);
  }
}
