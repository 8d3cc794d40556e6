package dev.millrace.cli.scoring;

import dev.millrace.cli.scoring.csv.CsvDialect;
import dev.millrace.cli.scoring.files.FileRows;
import dev.millrace.cli.scoring.parquet.Parts;
import dev.millrace.cli.scoring.table.ColumnNames;
import dev.millrace.cli.scoring.table.InputFile;
import dev.millrace.cli.scoring.table.RowFormat;
import dev.millrace.fs.Schemes;
import dev.millrace.rows.RowLayout;
import dev.millrace.rows.RowScorer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The options of {@code millrace run} that apply to a file of rows. */
public final class ScoringOptions {
  private static final String EXTENSIONS = ".csv, .tsv, .jsonl, .parquet or .tfrecord";

  @Spec(Spec.Target.MIXEE)
  @Nullable CommandSpec command;

  @Option(
      names = "--keep",
      paramLabel = "COLUMN",
      description = "Copies a column, such as an id, to the output; NEW=COLUMN renames it.")
  List<String> keep = new ArrayList<>();

  @Option(
      names = "--column",
      paramLabel = "INPUT=A,B",
      description = "The columns that fill an input. Default: those named like it. Repeatable.")
  List<String> columns = new ArrayList<>();

  @Option(
      names = "--rejects",
      paramLabel = "FILE",
      description = "Sets bad rows aside in a .csv or .jsonl file, with the reason, and goes on.")
  @Nullable Path rejects;

  @Option(
      names = "--fill",
      paramLabel = "COLUMN=VALUE",
      description = "The value that the model gets for a column's blank cells. Repeatable.")
  List<String> fills = new ArrayList<>();

  @Option(
      names = "--labels",
      paramLabel = "[OUTPUT=]FILE",
      description = "Names the classes, with a line for each, and writes only the best.")
  @Nullable String labels;

  @Option(names = "--top", paramLabel = "K", description = "How many of them. Default: 1.")
  @Nullable Integer top;

  @Mixin FileOptions files = new FileOptions();

  @Option(
      names = "--batch-size",
      paramLabel = "N",
      description =
          "The most rows in one call. Default: "
              + RowScorer.DEFAULT_BATCH_SIZE
              + ", or 1 if rows might affect each other.")
  @Nullable Integer batchSize;

  @Option(
      names = "--input-format",
      paramLabel = "FORMAT",
      description = "csv, tsv, jsonl, parquet, tfrecord or files. Default: by the extension.")
  @Nullable String inputFormat;

  @Option(names = "--output-format", paramLabel = "FORMAT", description = "Likewise.")
  @Nullable String outputFormat;

  @Option(
      names = "--separator",
      paramLabel = "CHAR",
      description = "What separates the cells of a CSV file, such as ';' or 'tab'.")
  @Nullable String separator;

  @Option(names = "--decimal", paramLabel = "CHAR", description = "Its decimal mark: '.' or ','.")
  @Nullable Character decimal;

  @Option(names = "--header-row", paramLabel = "N", description = "The row of its header, from 1.")
  @Nullable Integer headerRow;

  @Option(names = "--no-header", description = "It has no header; its columns are named 1, 2, ...")
  boolean noHeader;

  @Option(
      names = "--encoding",
      paramLabel = "NAME",
      description = "Its encoding, such as windows-1252. Default: by its mark, or else UTF-8.")
  @Nullable String encoding;

  @Option(
      names = "--verbatim",
      description = "Writes text that looks like a formula to CSV with no apostrophe in front.")
  boolean verbatim;

  /** Tells whether the command line asks for rows to be scored, and refuses a mix of both uses. */
  public boolean appliesTo(@Nullable Path input, @Nullable Path output) {
    if (input != null && (inputFormat != null || formatOf(input) != null)) {
      return true;
    }
    boolean unused =
        keep.isEmpty()
            && columns.isEmpty()
            && rejects == null
            && fills.isEmpty()
            && labels == null
            && top == null
            && files.isUnused()
            && batchSize == null
            && inputFormat == null
            && outputFormat == null
            && separator == null
            && decimal == null
            && headerRow == null
            && encoding == null
            && !noHeader
            && !verbatim;
    requireUsage(
        unused && RowFormat.of(output) == null,
        input != null && !Files.exists(input)
            ? input + " does not exist. Check the path."
            : "Scoring rows needs --inputs with a folder, a "
                + EXTENSIONS
                + " file, or --input-format.");
    return false;
  }

  void check(RowFormat input) {
    requireUsage(batchSize == null || batchSize >= 1, "--batch-size must be at least 1.");
    requireUsage(headerRow == null || headerRow >= 1, "--header-row counts from 1.");
    requireUsage(headerRow == null || !noHeader, "Give --header-row or --no-header, not both.");
    requireUsage(decimal == null || decimal == '.' || decimal == ',', "--decimal is '.' or ','.");
    requireUsage(
        input.isDelimited()
            || (separator == null && decimal == null && headerRow == null && !noHeader),
        "--separator, --decimal, --header-row and --no-header are for CSV input only.");
    var _ = separator();
    var _ = encoding();
    var _ = chosenColumns();
    var _ = fillValues();
    var _ = rejectsFormat(input);
    requireUsage(top == null || labels != null, "--top needs --labels FILE.");
    requireUsage(top == null || top >= 1, "--top must be at least 1.");
    files.check(input, this);
  }

  RowFormat inputFormat(Path input) {
    return inputFormat != null ? format(inputFormat) : Objects.requireNonNull(formatOf(input));
  }

  private static @Nullable RowFormat formatOf(Path input) {
    RowFormat format = Parts.isFolderOfParts(input) ? RowFormat.PARQUET : RowFormat.of(input);
    return format == null && FileRows.isFolderOrPattern(input) ? RowFormat.FILES : format;
  }

  /** Rows that are printed have the input's format, or JSON's in place of a binary one. */
  RowFormat outputFormat(@Nullable Path output, RowFormat input) {
    RowFormat format = outputFormat != null ? format(outputFormat) : RowFormat.of(output);
    requireUsage(format != RowFormat.FILES, "Scores are written to a " + EXTENSIONS + " file.");
    if (output == null) {
      requireUsage(format != RowFormat.TFRECORD, "A TFRecord file needs --output.");
      requireUsage(format != RowFormat.PARQUET, "A Parquet file needs --output.");
      if (format == null && input == RowFormat.FILES) {
        return RowFormat.CSV;
      }
      return format != null ? format : input.isDelimited() ? input : RowFormat.JSONL;
    }
    if (format == null) {
      throw usage("Rows need --output with a " + EXTENSIONS + " file, or with --output-format.");
    }
    requireUsage(
        format != RowFormat.PARQUET || !output.toString().matches("(?is).*\\.gz"),
        "A Parquet file is compressed already. Give --output a name without .gz.");
    return format;
  }

  /** Goes by the extension. Without one, rejects are CSV where the input is. */
  RowFormat rejectsFormat(RowFormat input) {
    RowFormat format = RowFormat.of(rejects);
    requireUsage(
        (format == null || format.isDelimited() || format == RowFormat.JSONL)
            && (rejects == null || !InputFile.isStdin(rejects)),
        "--rejects takes a .csv, .tsv or .jsonl file.");
    return format != null ? format : input.isDelimited() ? input : RowFormat.JSONL;
  }

  private RowFormat format(String name) {
    for (RowFormat format : RowFormat.values()) {
      if (format.name().equalsIgnoreCase(name)) {
        return format;
      }
    }
    throw usage("There is no format '" + name + "'. Give csv, tsv, jsonl, parquet or tfrecord.");
  }

  CsvDialect dialect() {
    return new CsvDialect(separator(), decimal, headerRow, noHeader, encoding(), verbatim);
  }

  @Nullable Character separator() {
    if (separator == null) {
      return null;
    }
    String text = separator.equals("tab") || separator.equals("\\t") ? "\t" : separator;
    requireUsage(
        text.matches("[^\"\\r\\n]") && text.length() == 1,
        "--separator is one character, or 'tab'.");
    return text.charAt(0);
  }

  @Nullable Charset encoding() {
    try {
      return encoding == null ? null : Charset.forName(encoding);
    } catch (IllegalArgumentException _) {
      throw usage("There is no encoding '" + encoding + "'. Try windows-1252 or UTF-16LE.");
    }
  }

  /** A replacement character is taken for real text only in a named encoding that has one. */
  boolean checksEncoding() {
    Charset named = encoding();
    return named == null || (named.canEncode() && !named.newEncoder().canEncode('\uFFFD'));
  }

  /** Returns the kept columns, each under its name in the output. Paths are always kept. */
  Map<String, String> keptColumns(RowFormat input) {
    Map<String, String> kept = new LinkedHashMap<>();
    for (String list : keep) {
      for (String item : list.split(",", -1)) {
        int equals = item.indexOf('=');
        String name = (equals < 0 ? item : item.substring(0, equals)).strip();
        requireUsage(
            !name.isEmpty() && kept.put(name, item.substring(equals + 1).strip()) == null,
            "--keep takes COLUMN or NEW=COLUMN, each name once.");
      }
    }
    for (String column : files.columns(input)) {
      if (kept.values().stream().map(ColumnNames::key).noneMatch(ColumnNames.key(column)::equals)) {
        kept.putIfAbsent(column, column);
      }
    }
    return kept;
  }

  Map<String, String> fillValues() {
    Map<String, String> values = new LinkedHashMap<>();
    for (String item : fills) {
      int equals = item.indexOf('=');
      requireUsage(
          equals > 0 && values.put(item.substring(0, equals), item.substring(equals + 1)) == null,
          "--fill takes COLUMN=VALUE, each column once.");
    }
    return values;
  }

  /**
   * Reads the labels, if there are any.
   *
   * @param check sees their file first
   */
  @Nullable Labels labels(RowLayout layout, Consumer<Path> check) {
    if (labels == null) {
      return null;
    }
    String prefix = labels.substring(0, Math.max(0, labels.indexOf('=')));
    boolean chooses = layout.outputs().stream().anyMatch(port -> port.row().name().equals(prefix));
    Path file = Schemes.path(chooses ? labels.substring(prefix.length() + 1) : labels);
    check.accept(file);
    return new Labels(file, chooses ? prefix : null, Objects.requireNonNullElse(top, 1), layout);
  }

  /** Returns the columns that the user has chosen, for each input that has some. */
  Map<String, List<String>> chosenColumns() {
    Map<String, List<String>> chosen = new LinkedHashMap<>();
    for (String item : columns) {
      int equals = item.indexOf('=');
      requireUsage(
          equals > 0
              && chosen.put(
                      item.substring(0, equals), List.of(item.substring(equals + 1).split(",", -1)))
                  == null,
          "--column takes INPUT=COLUMN or INPUT=A,B,C, each input once.");
    }
    return chosen;
  }

  void requireUsage(boolean condition, String message) {
    if (!condition) {
      throw usage(message);
    }
  }

  private ParameterException usage(String message) {
    return new ParameterException(Objects.requireNonNull(command).commandLine(), message);
  }
}
