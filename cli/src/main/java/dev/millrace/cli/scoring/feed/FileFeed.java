package dev.millrace.cli.scoring.feed;

import static dev.millrace.cli.scoring.table.ColumnNames.quoted;
import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.TensorSpec;
import dev.millrace.cli.scoring.files.ImageInput;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.JsonCells;
import dev.millrace.cli.scoring.table.Row;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import dev.millrace.fs.errors.FileErrors;
import dev.millrace.host.HostTensor;
import dev.millrace.rows.RowValue;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads the file that a column names, and decodes it, on other threads and ahead of its turn. */
final class FileFeed implements ValueSource {
  private final TensorSpec input;
  private final int column;
  private final Columns table;
  private final FileSettings settings;
  private final Function<Row, String> place;
  private final @Nullable ImageInput image;
  private final Queue<CompletableFuture<HostTensor>> loading = new ArrayDeque<>();

  /**
   * @param input the input, with the shape of one row's value
   */
  FileFeed(
      TensorSpec input,
      int column,
      Columns table,
      FileSettings settings,
      Function<Row, String> place) {
    this.input = input;
    this.column = column;
    this.table = table;
    this.settings = settings;
    this.place = place;
    this.image =
        input.dtype() == DType.STRING
            ? null
            : new ImageInput(input, settings.scale(), settings.size());
    Cell.Text fill = table.fillOf(column);
    try {
      var _ = fill == null ? null : load(path(fill));
    } catch (MillraceException e) {
      throw e.at("--fill for " + table.label(column));
    }
  }

  /** Returns how images are decoded, or null if the input gets each file's bytes. */
  @Nullable ImageInput image() {
    return image;
  }

  /** Starts on a row, which must come after those before it. */
  void start(Row row, Executor threads) {
    Path file;
    try {
      file = path(cell(row));
    } catch (MillraceException e) {
      loading.add(CompletableFuture.failedFuture(e));
      return;
    }
    settings.check().accept(file);
    loading.add(CompletableFuture.supplyAsync(() -> load(file), threads));
  }

  /** Forgets the oldest row, whether or not its value was read. */
  void finishRow() {
    loading.remove().cancel(false);
  }

  @Override
  public HostTensor read(Row row) {
    try {
      return await(row);
    } catch (MillraceException e) {
      // One file's damage, unlike a table's, is a fault of one row.
      boolean isDamage = e.code() == StatusCode.DATA_LOSS || e.code() == StatusCode.UNIMPLEMENTED;
      throw (isDamage ? invalid("%s", e.getMessage()) : e)
          .at(place.apply(row) + (settings.isListing() ? "" : ", " + table.label(column)));
    }
  }

  private HostTensor await(Row row) {
    try {
      return loading.element().join();
    } catch (CompletionException e) {
      Throwable cause = Objects.requireNonNull(e.getCause());
      if (cause instanceof OutOfMemoryError
          || (cause instanceof MillraceException full
              && full.code() == StatusCode.RESOURCE_EXHAUSTED)) {
        // Whether a file fits must not depend on which others were being decoded beside it.
        loading.forEach(other -> other.handle((_, _) -> true).join());
        return load(path(cell(row)));
      }
      throw cause instanceof RuntimeException failure ? failure : e;
    }
  }

  @Override
  public boolean isAbsent(Row row) {
    return Columns.isBlank(cell(row), false);
  }

  private Cell cell(Row row) {
    Cell cell = table.cell(row, column);
    return Objects.requireNonNullElse(table.standIn(column, cell), cell);
  }

  private Path path(Cell cell) {
    require(!Columns.isBlank(cell, false), "The path for input '%s' is missing.", input.name());
    JsonNode name = JsonCells.of(cell);
    require(name.isTextual(), "%s is not the path of a file.", quoted(name.toString()));
    Path path = Schemes.path(name.textValue());
    Path base = settings.base();
    return base == null || path.isAbsolute() ? path : base.resolve(name.textValue());
  }

  private HostTensor load(Path file) {
    if (!Files.isRegularFile(file)) { // A pipe or a device may never end.
      requireExisting(file);
      throw invalid("%s is not a regular file.", file);
    }
    byte[] bytes = FileErrors.readAllBytes(file);
    try {
      if (image != null) {
        return image.read(bytes);
      }
      var value = new RowValue(input);
      value.addString(bytes);
      return value.take(Shape.scalar());
    } catch (MillraceException e) {
      FileErrors.refuseLfsPointer(file);
      throw settings.isListing() ? e : e.at(file.toString());
    }
  }

  private void requireExisting(Path file) {
    if (FileOps.exists(file)) {
      return;
    }
    require(
        file.toString().indexOf('\uFFFD') < 0,
        "The path has bytes that are not text. %s",
        settings.isListing()
            ? "Rename the file or its folder."
            : "Name the table's encoding, as in --encoding windows-1252.");
    throw StatusCode.NOT_FOUND.error(
        "%s does not exist.%s",
        file,
        file.isAbsolute() || settings.isListing() || settings.base() != null
            ? ""
            : " If the paths start from another folder, name it with --files-in.");
  }
}
