package dev.millrace.cli.scoring;

import static dev.millrace.cli.scoring.table.ColumnNames.quoted;
import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.cli.scoring.csv.CsvRows;
import dev.millrace.cli.scoring.csv.CsvScores;
import dev.millrace.cli.scoring.feed.Binding;
import dev.millrace.cli.scoring.feed.ColumnMatching;
import dev.millrace.cli.scoring.feed.ColumnOptions;
import dev.millrace.cli.scoring.files.FileRows;
import dev.millrace.cli.scoring.keyed.JsonRows;
import dev.millrace.cli.scoring.keyed.JsonScores;
import dev.millrace.cli.scoring.keyed.RecordRows;
import dev.millrace.cli.scoring.keyed.RecordScores;
import dev.millrace.cli.scoring.parquet.ParquetRows;
import dev.millrace.cli.scoring.parquet.ParquetScores;
import dev.millrace.cli.scoring.rejects.CsvRejects;
import dev.millrace.cli.scoring.rejects.JsonRejects;
import dev.millrace.cli.scoring.rejects.Rejects;
import dev.millrace.cli.scoring.table.InputFile;
import dev.millrace.cli.scoring.table.JsonCells;
import dev.millrace.cli.scoring.table.Row;
import dev.millrace.cli.scoring.table.RowFormat;
import dev.millrace.cli.scoring.table.RowReader;
import dev.millrace.cli.scoring.table.RowWriter;
import dev.millrace.eager.Facades;
import dev.millrace.format.record.RecordReader;
import dev.millrace.fs.errors.FileErrors;
import dev.millrace.kernel.parsing.ParsedFeature;
import dev.millrace.model.ModelFunction;
import dev.millrace.model.graph.FunctionAnalyses;
import dev.millrace.rows.RowLayout;
import dev.millrace.rows.RowScorer;
import dev.millrace.rows.RowValue;
import dev.millrace.types.DType;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of a model over a file of rows, or over a folder of files. */
public final class Scoring {
  /**
   * What to call.
   *
   * @param constants the inputs that the command line gives, for all rows
   * @param parsesExamples tells whether the model has an op that parses {@code tf.train.Example}s
   * @param threads the most threads to compute on
   */
  public record Model(
      ModelFunction function,
      Map<String, Tensor> constants,
      BooleanSupplier parsesExamples,
      int threads) {
    /** Returns the features that are parsed from an input, if it takes serialized examples. */
    List<ParsedFeature> features(TensorSpec input) {
      return input.dtype() == DType.STRING
          ? ((FunctionAnalyses) Facades.unwrap(function)).features().of(input.name())
          : List.of();
    }
  }

  private final ScoringOptions options;
  private final Path input;
  private final RowFormat inputFormat;
  private final @Nullable Path output;
  private final RowFormat outputFormat;
  private final Destinations destinations;
  private final Map<String, String> kept;
  private final PrintWriter out;
  private final PrintWriter err;
  private char separator = ',';
  private @Nullable ParquetRows parquet;
  private @Nullable Progress current;

  /**
   * Checks the options.
   *
   * @param output the file to write, or null to print to {@code out}
   */
  public Scoring(
      ScoringOptions options, Path input, @Nullable Path output, PrintWriter out, PrintWriter err) {
    this.options = options;
    this.input = input;
    this.inputFormat = options.inputFormat(input);
    this.output = output == null || output.toString().equals("-") ? null : output;
    this.outputFormat = options.outputFormat(this.output, inputFormat);
    this.kept = options.keptColumns(inputFormat);
    this.out = out;
    this.err = err;
    options.check(inputFormat);
    this.destinations = new Destinations(options, input, inputFormat, this.output);
  }

  public void run(Model model) {
    List<TensorSpec> outputs = model.function.outputs();
    require(!outputs.isEmpty(), "The signature has no outputs, so there is nothing to write.");
    outputs.forEach(RowValue::requireSupported);
    if (options.labels == null) {
      requireDistinctNames(names(outputs));
    }
    List<TensorSpec> inputs = openInputs(model);
    if (inputFormat == RowFormat.FILES) {
      score(model, inputs, openFiles(), () -> Double.NaN);
      return;
    }
    try {
      if (inputFormat == RowFormat.PARQUET) {
        try (var table = new ParquetRows(input, namedColumns())) {
          parquet = table;
          score(model, inputs, table.open(), table::share);
        }
      } else {
        try (var file = new InputFile(input)) {
          score(model, inputs, open(file, model, inputs), file::share);
        }
      }
    } catch (IOException e) {
      throw InputFile.failure(input, e);
    }
  }

  /** Returns the inputs that the command line leaves to the file. */
  private List<TensorSpec> openInputs(Model model) {
    List<String> all = names(model.function.inputs());
    for (String name : model.constants.keySet()) {
      require(all.contains(name), "There is no input '%s'. The inputs are: %s.", name, quoted(all));
      options.requireUsage(
          !options.chosenColumns().containsKey(name),
          "--input and --column both name " + quoted(name) + ".");
    }
    List<TensorSpec> open =
        model.function.inputs().stream()
            .filter(spec -> !model.constants.containsKey(spec.name()))
            .toList();
    require(!open.isEmpty(), "The model has no input left for the columns of %s.", input);
    return open;
  }

  /** A folder of tables, as Spark writes CSV, would else get one score for each whole part. */
  private RowReader openFiles() {
    RowReader files = FileRows.open(input);
    require(
        options.inputFormat != null
            || !files.preview().stream().map(this::place).allMatch(RowFormat::namesATable),
        "%s holds tables, but only Parquet tables are read from several files. Score each by itself, or give --input-format files if each file is one row.",
        input);
    return files;
  }

  private RowReader open(InputFile file, Model model, List<TensorSpec> inputs) throws IOException {
    if (inputFormat == RowFormat.JSONL) {
      boolean resumes = options.rejects != null;
      return JsonRows.open(input, file.text(), options.encoding(), resumes, this::note);
    } else if (inputFormat == RowFormat.TFRECORD) {
      TensorSpec first = inputs.getFirst();
      boolean takesRecords =
          inputs.size() == 1
              && first.dtype() == DType.STRING
              && options.columns.isEmpty()
              && options.fills.isEmpty()
              && options.files.columns.isEmpty();
      return new RecordRows(input, RecordReader.of(input, file, null))
          .open(takesRecords ? first.name() : null, model.parsesExamples, !kept.isEmpty());
    }
    var rows = new CsvRows(input, file.text(), options.dialect(), this::note);
    RowReader reader =
        rows.open(inputFormat, ColumnMatching.recognizer(wanted(model, inputs), namedColumns()));
    separator = rows.separator();
    return reader;
  }

  /** Returns the names of the inputs, and those of the features in them that can be known. */
  private static List<String> wanted(Model model, List<TensorSpec> inputs) {
    List<String> names = new ArrayList<>(names(inputs));
    for (TensorSpec spec : inputs) {
      Binding.known(spec, model::features).forEach(feature -> names.add(feature.name()));
    }
    return names;
  }

  private List<String> namedColumns() {
    List<String> named = new ArrayList<>(kept.values());
    options.chosenColumns().values().forEach(named::addAll);
    named.addAll(options.fillValues().keySet());
    return named;
  }

  /**
   * @param share how much of the input has been read, or NaN if its size is unknown
   */
  private void score(Model model, List<TensorSpec> inputs, RowReader reader, DoubleSupplier share) {
    var bad = new BadRows(options.rejects, this::place);
    for (Row row : options.rejects == null ? reader.preview() : List.<Row>of()) {
      if (row.flaw() != null) {
        bad.add(row, row.flaw().reason()); // It may be why the columns do not match.
      }
    }
    try (var binding = new Binding(reader, columnOptions(model), this::place, this::note)) {
      RowLayout layout = binding.bind(input, inputFormat, model.function, inputs, model::features);
      var scorer = new RowScorer(model.function, layout, model.constants, options.batchSize);
      Labels labels = options.labels(layout, destinations::requireNotReplaced);
      RowLayout written = labels == null ? layout : labels.layout();
      requireDistinctNames(names(rows(written.outputs())));
      var job = new Job(binding, scorer, labels, bad, this::place, this::note);
      try (Progress progress = progress(share, output != null && Progress.stderrIsTerminal())) {
        boolean complete =
            destinations.write((scores, rejects) -> {
              if (rejects != null) {
                bad.writeTo(rejectsWriter(rejects, reader.columns()));
              }
              return scores == null
                  ? job.write(textWriter(out, written), progress, out::checkError)
                  : job.write(writer(scores, written, binding), progress, () -> false);
            });
        if (complete && (options.rejects != null || !options.fills.isEmpty())) {
          note(job.summary(!options.fills.isEmpty(), options.rejects != null));
        } else {
          progress.finish();
        }
      }
    }
  }

  private ColumnOptions columnOptions(Model model) {
    return new ColumnOptions(
        List.copyOf(kept.values()),
        options.chosenColumns(),
        options.fillValues(),
        options.decimal,
        options.checksEncoding(),
        options.files.settings(inputFormat, model.threads, destinations::requireNotReplaced));
  }

  private void requireDistinctNames(List<String> names) {
    for (String name : names) {
      require(
          !kept.containsKey(name),
          "The model has an output '%s' too. Rename the kept column, as in --keep old_%1$s=%1$s.",
          name);
      require(
          names.indexOf(name) == names.lastIndexOf(name),
          "The model has an output '%s', which --labels would write too.",
          name);
    }
  }

  private RowWriter writer(OutputStream bytes, RowLayout layout, Binding binding)
      throws IOException {
    if (outputFormat == RowFormat.PARQUET) {
      var scores = new ParquetScores(bytes, outputNames(layout), rows(layout.outputs()));
      return parquet != null
          ? scores.keeping(binding.keptColumns(), parquet)
          : scores.keeping(binding.keptPreview());
    }
    return outputFormat == RowFormat.TFRECORD
        ? new RecordScores(bytes, outputNames(layout))
        : textWriter(new OutputStreamWriter(bytes, UTF_8), layout);
  }

  private RowWriter textWriter(Writer text, RowLayout layout) throws IOException {
    if (outputFormat == RowFormat.JSONL) {
      return new JsonScores(text, outputNames(layout));
    }
    return new CsvScores(
        text,
        outputFormat == RowFormat.TSV ? '\t' : ',',
        List.copyOf(kept.keySet()),
        rows(layout.outputs()),
        options.verbatim);
  }

  /** Rejects are written so that the options of this run read them too. */
  private Rejects rejectsWriter(OutputStream bytes, List<String> columns) {
    RowFormat format = options.rejectsFormat(inputFormat);
    Writer text = new OutputStreamWriter(bytes, UTF_8);
    if (format == RowFormat.JSONL) {
      return new JsonRejects(text, columns, options.encoding != null);
    }
    try {
      text.write('\uFEFF'); // It tells spreadsheets the encoding, and overrules --encoding.
      return new CsvRejects(
          text,
          format == RowFormat.TSV ? '\t' : separator,
          columns,
          inputFormat.isKeyed(),
          options.verbatim);
    } catch (IOException e) {
      throw FileErrors.writing(Objects.requireNonNull(options.rejects), e);
    }
  }

  private List<String> outputNames(RowLayout layout) {
    return Stream.concat(kept.keySet().stream(), names(rows(layout.outputs())).stream()).toList();
  }

  private Progress progress(DoubleSupplier share, boolean shown) {
    current =
        new Progress(shown ? err : new PrintWriter(Writer.nullWriter()), share, System::nanoTime);
    return current;
  }

  private void note(String text) {
    if (current != null) {
      current.wipe();
    }
    err.println(text);
    err.flush();
  }

  private String place(Row row) {
    return inputFormat == RowFormat.FILES
        ? JsonCells.of(row.cells().getFirst()).asText()
        : inputFormat.place(input, row.number());
  }

  private static List<String> names(List<TensorSpec> specs) {
    return specs.stream().map(TensorSpec::name).toList();
  }

  private static List<TensorSpec> rows(List<RowLayout.Port> ports) {
    return ports.stream().map(RowLayout.Port::row).toList();
  }
}
