package dev.millrace.cli.scoring;

import static dev.millrace.cli.scoring.table.ColumnNames.quoted;
import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.cli.scoring.csv.CsvRows;
import dev.millrace.cli.scoring.csv.CsvScores;
import dev.millrace.cli.scoring.feed.ColumnMatching;
import dev.millrace.cli.scoring.feed.Feed;
import dev.millrace.cli.scoring.keyed.JsonRows;
import dev.millrace.cli.scoring.keyed.JsonScores;
import dev.millrace.cli.scoring.keyed.RecordRows;
import dev.millrace.cli.scoring.keyed.RecordScores;
import dev.millrace.cli.scoring.parquet.ParquetCells;
import dev.millrace.cli.scoring.parquet.ParquetRows;
import dev.millrace.cli.scoring.parquet.ParquetScores;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.InputFile;
import dev.millrace.cli.scoring.table.Row;
import dev.millrace.cli.scoring.table.RowFormat;
import dev.millrace.cli.scoring.table.RowReader;
import dev.millrace.cli.scoring.table.RowWriter;
import dev.millrace.format.record.RecordReader;
import dev.millrace.host.HostTensor;
import dev.millrace.model.ModelFunction;
import dev.millrace.rows.RowLayout;
import dev.millrace.rows.RowScorer;
import dev.millrace.rows.RowValue;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of a model over a file of rows. */
public final class Scoring {
  /** How often to see whether anyone still reads stdout, as {@code head} soon does not. */
  private static final int CHECKED_ROWS = 4096;

  /**
   * What to call.
   *
   * @param constants the inputs that the command line gives, for all rows
   * @param parsesExamples tells whether the model has an op that parses {@code tf.train.Example}s
   */
  public record Model(
      ModelFunction function, Map<String, Tensor> constants, BooleanSupplier parsesExamples) {}

  private final ScoringOptions options;
  private final Path input;
  private final RowFormat inputFormat;
  private final @Nullable Path output;
  private final RowFormat outputFormat;
  private final Map<String, String> kept;
  private final PrintWriter out;
  private final PrintWriter err;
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
    this.kept = options.keptColumns();
    this.out = out;
    this.err = err;
    options.check(inputFormat);
  }

  public void run(Model model) {
    List<TensorSpec> outputs = model.function.outputs();
    require(!outputs.isEmpty(), "The signature has no outputs, so there is nothing to write.");
    for (TensorSpec spec : outputs) {
      RowValue.requireSupported(spec);
      require(
          !kept.containsKey(spec.name()),
          "The model has an output '%s' too. Rename the kept column, as in --keep old_%1$s=%1$s.",
          spec.name());
    }
    List<TensorSpec> inputs = openInputs(model);
    try (var parquet = inputFormat == RowFormat.PARQUET ? new ParquetRows(input, named()) : null;
        var file = parquet == null ? new InputFile(input) : null) {
      options.requireUsage(
          output == null
              || InputFile.isStdin(input)
              || !Files.isRegularFile(output)
              || !Files.isSameFile(input, output),
          "--output would replace the input. Give it another name.");
      options.requireUsage(
          output == null
              || parquet == null
              || !output.toAbsolutePath().normalize().startsWith(input.toAbsolutePath().normalize()),
          "--output would become a part of the input. Put it in another folder.");
      RowReader reader =
          parquet != null ? parquet.open() : open(Objects.requireNonNull(file), model, inputs);
      DoubleSupplier share = parquet != null ? parquet::share : Objects.requireNonNull(file)::share;
      var job = new Job(model, inputs, reader);
      if (output == null) {
        job.write(textWriter(out, job.scorer.layout()), progress(share, false));
      } else {
        try (Progress progress = progress(share, Progress.stderrIsTerminal())) {
          OutputFile.write(
              output, bytes -> job.write(writer(bytes, job, parquet), progress));
          progress.finish();
        }
      }
    } catch (IOException e) {
      throw InputFile.failure(input, e);
    }
  }

  /** Returns the inputs that the command line leaves to the file. */
  private List<TensorSpec> openInputs(Model model) {
    List<String> all = names(model.function.inputs());
    List<String> given =
        Stream.concat(model.constants.keySet().stream(), options.chosenColumns().keySet().stream())
            .toList();
    for (String name : given) {
      require(all.contains(name), "There is no input '%s'. The inputs are: %s.", name, quoted(all));
      options.requireUsage(
          given.indexOf(name) == given.lastIndexOf(name),
          "--input and --column both name " + quoted(name) + ".");
    }
    List<TensorSpec> open =
        model.function.inputs().stream()
            .filter(spec -> !model.constants.containsKey(spec.name()))
            .toList();
    require(!open.isEmpty(), "The model has no input left for the columns of %s.", input);
    return open;
  }

  private RowReader open(InputFile file, Model model, List<TensorSpec> inputs) throws IOException {
    return switch (inputFormat) {
      case CSV, TSV -> new CsvRows(input, file.text(), options.dialect(), this::note)
            .open(inputFormat, ColumnMatching.recognizer(names(inputs), named()));
      case PARQUET -> throw new IllegalStateException("Parquet is not read as a stream.");
      case JSONL -> JsonRows.open(input, file.text(), options.encoding(), this::note);
      case TFRECORD -> {
        TensorSpec first = inputs.getFirst();
        boolean takesRecords =
            inputs.size() == 1 && first.dtype() == DType.STRING && options.columns.isEmpty();
        yield new RecordRows(input, RecordReader.of(input, file, null))
            .open(takesRecords ? first.name() : null, model.parsesExamples, !kept.isEmpty());
      }
    };
  }

  /** Returns the columns that the command line names. */
  private List<String> named() {
    List<String> named = new ArrayList<>(kept.values());
    options.chosenColumns().values().forEach(named::addAll);
    return named;
  }

  private RowWriter writer(OutputStream bytes, Job job, @Nullable ParquetRows parquet) throws IOException {
    RowLayout layout = job.scorer.layout();
    if (outputFormat == RowFormat.PARQUET) {
      var scores = new ParquetScores(bytes, outputNames(layout), rows(layout.outputs()));
      return parquet != null
          ? scores.keeping(job.keptColumns, parquet)
          : scores.keeping(job.keptColumns, job.reader.preview());
    }
    return outputFormat == RowFormat.TFRECORD
        ? new RecordScores(bytes, outputNames(layout))
        : textWriter(new OutputStreamWriter(bytes, UTF_8), layout);
  }

  private RowWriter textWriter(Writer text, RowLayout layout) throws IOException {
    if (outputFormat == RowFormat.JSONL) {
      return new JsonScores(text, outputNames(layout));
    }
    char separator = outputFormat == RowFormat.TSV ? '\t' : ',';
    return new CsvScores(
        text, separator, List.copyOf(kept.keySet()), rows(layout.outputs()), options.verbatim);
  }

  private List<String> outputNames(RowLayout layout) {
    return Stream.concat(kept.keySet().stream(), names(rows(layout.outputs())).stream()).toList();
  }

  private Progress progress(DoubleSupplier share, boolean shown) {
    current =
        new Progress(
            shown ? err : new PrintWriter(Writer.nullWriter()), share, System::nanoTime);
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
    return inputFormat.place(input, row.number());
  }

  private static List<String> names(List<TensorSpec> specs) {
    return specs.stream().map(TensorSpec::name).toList();
  }

  private static List<TensorSpec> rows(List<RowLayout.Port> ports) {
    return ports.stream().map(RowLayout.Port::row).toList();
  }

  /** The file's columns, bound to the model's inputs. */
  private final class Job implements RowScorer.Source<Row> {
    private final RowReader reader;
    private final RowScorer scorer;
    private final List<Integer> keptColumns = new ArrayList<>();
    private final List<Feed> feeds = new ArrayList<>();

    Job(Model model, List<TensorSpec> inputs, RowReader reader) {
      this.reader = reader;
      RowLayout layout = RowLayout.of(inputs, model.function.outputs());
      // A file without a header has no columns unless it has rows.
      if (inputFormat.isDelimited() || inputFormat == RowFormat.PARQUET || reader.hasNext()) {
        layout = bind(model.function, inputs, layout);
      }
      this.scorer = new RowScorer(model.function, layout, model.constants, options.batchSize);
    }

    private RowLayout bind(ModelFunction function, List<TensorSpec> inputs, RowLayout all) {
      var matching = new ColumnMatching(input, inputFormat, reader.columns(), Scoring.this::note);
      kept.values().forEach(name -> keptColumns.add(matching.take(name)));
      Map<String, List<Integer>> columns =
          matching.match(rows(all.inputs()), options.chosenColumns(), function::hasDefault);
      RowLayout layout =
          RowLayout.of(
              inputs.stream().filter(spec -> columns.containsKey(spec.name())).toList(),
              function.outputs());
      for (TensorSpec spec : rows(layout.inputs())) {
        List<Integer> own = Objects.requireNonNull(columns.get(spec.name()));
        if (spec.dtype() == DType.STRING) {
          own.forEach(this::noteSpaces);
        }
        feeds.add(new Feed(spec, own, reader, Scoring.this::place, options.encoding == null));
      }
      return layout;
    }

    /** A stray space makes a word another one to a vocabulary, but may be meant. */
    private void noteSpaces(int column) {
      for (Row row : reader.preview()) {
        if (row.cells().get(column) instanceof Cell.Text(String text)
            && (text.startsWith(" ") || text.endsWith(" "))) {
          note(
              place(row)
                  + ", "
                  + reader.label(column)
                  + ": The model gets the spaces around this text too.");
          return;
        }
      }
    }

    @Override
    public List<HostTensor> values(Row row) {
      List<HostTensor> values = new ArrayList<>(feeds.size());
      for (Feed feed : feeds) {
        values.add(feed.read(row));
      }
      return values;
    }

    @Override
    public void refused(Row row, MillraceException reason) {
      throw reason.at(place(row));
    }

    @Override
    public void scoredSingly(String note) {
      note(note + " If you know that they do not, --batch-size N merges them.");
    }

    void write(RowWriter writer, Progress progress) throws IOException {
      Iterator<RowScorer.Scored<Row>> results = scorer.score(reader, this);
      for (long count = 1; results.hasNext(); count++) {
        RowScorer.Scored<Row> scored = results.next();
        List<Cell> cells = keptCells(scored.row());
        try {
          writer.write(cells, Objects.requireNonNull(scored.outputs()));
        } catch (MillraceException e) {
          throw e.at(place(scored.row()));
        }
        progress.rowDone();
        if (output == null && count % CHECKED_ROWS == 0 && out.checkError()) {
          return;
        }
      }
      writer.finish();
    }

    private List<Cell> keptCells(Row row) {
      if (row.cells() instanceof ParquetCells stored) {
        return stored.select(keptColumns);
      }
      List<Cell> cells = new ArrayList<>(keptColumns.size());
      for (int column : keptColumns) {
        Cell cell = row.cells().get(column);
        try {
          if (options.encoding == null) {
            Feed.requireDecoded(cell);
          }
        } catch (MillraceException e) {
          throw e.at(place(row) + ", " + reader.label(column));
        }
        cells.add(cell);
      }
      return cells;
    }
  }
}
