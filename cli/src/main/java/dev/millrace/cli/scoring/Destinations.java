package dev.millrace.cli.scoring;

import dev.millrace.cli.scoring.files.SameFile;
import dev.millrace.cli.scoring.table.InputFile;
import dev.millrace.cli.scoring.table.RowFormat;
import dev.millrace.fs.errors.FileErrors;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The files that a run writes. Neither replaces what the run reads, or the other. */
final class Destinations {
  /** Writes a run's rows. */
  interface Content {
    /**
     * Returns whether all rows were written.
     *
     * @param scores null if they are printed
     * @throws IOException only from writing the scores
     */
    boolean writeTo(@Nullable OutputStream scores, @Nullable OutputStream rejects)
        throws IOException;
  }

  private final ScoringOptions options;
  private final @Nullable Path output;
  private final @Nullable Path rejects;

  /** Those of the two that exist already, each under its option. */
  private final Map<String, Path> replaced = new LinkedHashMap<>();

  Destinations(ScoringOptions options, Path input, RowFormat format, @Nullable Path output) {
    this.options = options;
    this.output = output;
    this.rejects = options.rejects;
    if (output != null && Files.isRegularFile(output)) {
      replaced.put("--output", output);
    }
    if (rejects != null && Files.isRegularFile(rejects)) {
      replaced.put("--rejects", rejects);
    }
    options.requireUsage(
        !SameFile.is(rejects, output == null ? standardStream("stdout") : output),
        "--rejects would replace the output. Give it another name.");
    Path read = InputFile.isStdin(input) ? standardStream("stdin") : input;
    if (read != null) {
      requireNotReplaced(read);
    }
    options.requireUsage(
        format != RowFormat.PARQUET
            || Stream.of(output, rejects)
                .noneMatch(file -> file != null && SameFile.isWithin(file, input)),
        "--output or --rejects would become a part of the input. Put it in another folder.");
    replaced.forEach((option, file) ->
        options.requireUsage(
            !Files.isDirectory(input) || !SameFile.isWithin(file, input),
            option
                + " would replace a file in "
                + input
                + ", which is the input. Write it to another folder."));
  }

  /** Returns the file that a stream is redirected to, where the system has a name for it. */
  private static @Nullable Path standardStream(String name) {
    Path path = Path.of("/dev", name);
    return Files.isRegularFile(path) ? path : null;
  }

  void requireNotReplaced(Path read) {
    replaced.forEach((option, file) ->
        options.requireUsage(
            !SameFile.is(file, read),
            option + " would replace the input " + read + ". Give it another name."));
  }

  /**
   * Returns whether all rows were written. The rejects appear just before the output does, so an
   * output never stands without them.
   */
  boolean write(Content content) {
    try {
      if (output == null) {
        write(null, content);
      } else {
        OutputFile.write(output, scores -> write(scores, content));
      }
      return true;
    } catch (Unfinished _) {
      return false;
    }
  }

  private void write(@Nullable OutputStream scores, Content content) {
    if (rejects == null) {
      write(scores, null, content);
    } else {
      OutputFile.write(rejects, aside -> write(scores, aside, content));
    }
  }

  private void write(@Nullable OutputStream scores, @Nullable OutputStream aside, Content content) {
    try {
      if (!content.writeTo(scores, aside)) {
        throw new Unfinished();
      }
      if (scores != null) {
        scores.flush();
      }
    } catch (IOException e) {
      throw FileErrors.writing(Objects.requireNonNullElse(output, Path.of("-")), e);
    }
  }

  /** Discards the rejects of a run whose printed output nobody reads any more. */
  private static final class Unfinished extends RuntimeException {
    private static final long serialVersionUID = 1;
  }
}
