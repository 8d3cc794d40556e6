package dev.millrace.fuzz;

import dev.millrace.cli.scoring.parquet.ParquetCells;
import dev.millrace.cli.scoring.parquet.ParquetRows;
import dev.millrace.cli.scoring.parquet.ParquetScores;
import dev.millrace.cli.scoring.table.RowReader;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads every cell of a Parquet file, and writes them all to another. */
final class ParquetTarget implements Target {
  /** A few bytes may rightly stand for any number of equal rows. */
  private static final int MAX_ROWS = 1000;

  private final List<byte[]> originals = new ArrayList<>();
  private final Path file;

  ParquetTarget(Samples samples, Path scratch) throws IOException {
    this.file = scratch.resolve("rows.parquet");
    try (Stream<Path> files =
        Files.walk(samples.checkout().resolve("cli/src/test/resources/parquet"))) {
      for (Path path :
          files.filter(path -> path.toString().endsWith(".parquet")).sorted().toList()) {
        originals.add(Files.readAllBytes(path));
      }
    }
  }

  @Override
  public void run(Script script) throws IOException {
    byte[] bytes = script.pick(originals).clone();
    script.overwrite(bytes, 0, bytes.length);
    Files.write(file, script.sometimesDamaged(4, bytes));
    Attempt.of(this::copy);
  }

  private void copy() {
    try (var table = new ParquetRows(file, List.of())) {
      RowReader rows = table.open();
      List<Integer> all = IntStream.range(0, rows.columns().size()).boxed().toList();
      var copy =
          new ParquetScores(OutputStream.nullOutputStream(), rows.columns(), List.of())
              .keeping(all, table);
      for (int count = 0; count < MAX_ROWS && rows.hasNext(); count++) {
        var cells = (ParquetCells) rows.next().cells();
        Attempt.of(() -> cells.forEach(_ -> {}));
        copy.write(cells, List.of());
      }
      copy.finish();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
