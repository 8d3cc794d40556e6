package dev.millrace.cli.scoring.feed;

import static dev.millrace.cli.scoring.table.ColumnNames.quoted;
import static dev.millrace.host.Arguments.require;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.TensorSpec;
import dev.millrace.cli.scoring.csv.TextCells;
import dev.millrace.cli.scoring.feed.ColumnMatching.Need;
import dev.millrace.cli.scoring.files.ImageInput;
import dev.millrace.cli.scoring.parquet.ParquetCells;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.Numerals;
import dev.millrace.cli.scoring.table.Row;
import dev.millrace.cli.scoring.table.RowFormat;
import dev.millrace.cli.scoring.table.RowReader;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.parsing.ParsedFeature;
import dev.millrace.model.ModelFunction;
import dev.millrace.rows.RowLayout;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A file's columns, bound to a model's inputs. */
public final class Binding implements AutoCloseable {
  /** A photo of 12 megapixels takes a third of this while it is decoded. */
  private static final long HEAP_FOR_EACH_DECODER = 128 << 20;

  private final Columns table;
  private final ColumnOptions options;
  private final Function<Row, String> place;
  private final Consumer<String> notes;
  private final List<Integer> kept = new ArrayList<>();
  private final List<Integer> paths = new ArrayList<>();
  private final List<ValueSource> sources = new ArrayList<>();
  private final List<FileFeed> files = new ArrayList<>();
  private @Nullable ExecutorService decoders;

  public Binding(
      RowReader reader,
      ColumnOptions options,
      Function<Row, String> place,
      Consumer<String> notes) {
    this.table = new Columns(reader);
    this.options = options;
    this.place = place;
    this.notes = notes;
  }

  /**
   * Decides where each input's values come from, and returns the layout of those that have any.
   *
   * @param inputs those that the command line leaves to the file
   * @param features gives the features that the model parses from an input, if any
   */
  public RowLayout bind(
      Path file,
      RowFormat format,
      ModelFunction function,
      List<TensorSpec> inputs,
      Function<TensorSpec, List<ParsedFeature>> features) {
    RowLayout all = layout(inputs, function);
    if (table.names().isEmpty()) { // Without a header, it has no columns unless it has good rows.
      assumeColumns(inputs, features);
    }
    var matching = new ColumnMatching(file, format, table, notes);
    options.kept().forEach(name -> kept.add(matching.take(name)));
    options.files().columns().forEach(name -> paths.add(matching.take(name)));
    Map<String, List<ParsedFeature>> built = new HashMap<>();
    Map<String, Need> needs = new LinkedHashMap<>();
    for (RowLayout.Port port : all.inputs()) {
      TensorSpec input = port.row();
      List<ParsedFeature> parsed = toBuild(input, matching, features);
      if (parsed.isEmpty()) {
        needs.put(input.name(), new Need(input, function.hasDefault(input.name()), false));
      } else {
        built.put(input.name(), parsed);
        parsed.forEach(
            one -> needs.putIfAbsent(one.name(), new Need(spec(one), !one.required(), true)));
      }
    }
    for (String name : options.chosen().keySet()) {
      require(
          needs.containsKey(name),
          "There is no input '%s'. The inputs are: %s.",
          name,
          quoted(List.copyOf(needs.keySet())));
    }
    Map<String, List<Integer>> matched =
        matching.match(List.copyOf(needs.values()), options, paths);
    options.fills().forEach((name, value) -> fill(name, value, matching, matched, needs));
    RowLayout layout =
        layout(
            inputs.stream()
                .filter(spec -> matched.containsKey(spec.name()) || built.containsKey(spec.name()))
                .toList(),
            function);
    for (RowLayout.Port port : layout.inputs()) {
      List<ParsedFeature> parsed = built.get(port.row().name());
      sources.add(
          parsed == null ? source(port.row(), matched) : example(port.row(), parsed, matched));
    }
    require(
        (options.files().scale() == null && options.files().size() == null)
            || files.stream().anyMatch(feed -> feed.image() != null),
        "--pixels and --image-size are for a numeric input, but this model takes each file's bytes.");
    return layout;
  }

  /** An input such as [?, ?, 3] that is given files takes one image, and has no batch dimension. */
  private RowLayout layout(List<TensorSpec> inputs, ModelFunction function) {
    if (options.files().columns().isEmpty() || inputs.stream().noneMatch(ImageInput::isOneImage)) {
      return RowLayout.of(inputs, function.outputs());
    }
    return new RowLayout(whole(inputs), whole(function.outputs()), 1);
  }

  private static List<RowLayout.Port> whole(List<TensorSpec> specs) {
    return specs.stream().map(spec -> new RowLayout.Port(spec, false)).toList();
  }

  private void assumeColumns(
      List<TensorSpec> inputs, Function<TensorSpec, List<ParsedFeature>> features) {
    Set<String> names = new LinkedHashSet<>(options.kept());
    names.addAll(options.files().columns());
    options.chosen().values().forEach(names::addAll);
    names.addAll(options.fills().keySet());
    for (TensorSpec input : inputs) {
      List<ParsedFeature> parsed = known(input, features);
      parsed.forEach(feature -> names.add(feature.name()));
      if (parsed.isEmpty()) {
        names.add(input.name());
      }
    }
    names.forEach(table::addLate);
  }

  /** A column that is meant for the input itself holds examples that are serialized already. */
  private List<ParsedFeature> toBuild(
      TensorSpec input,
      ColumnMatching matching,
      Function<TensorSpec, List<ParsedFeature>> features) {
    if (!options.chosen().containsKey(input.name()) && !matching.has(input.name())) {
      return features.apply(input);
    }
    List<ParsedFeature> parsed = known(input, features);
    return parsed.stream().anyMatch(one -> one.name().equals(input.name())) ? parsed : List.of();
  }

  /** Returns none for features that cannot be known, which matters only if examples are built. */
  public static List<ParsedFeature> known(
      TensorSpec input, Function<TensorSpec, List<ParsedFeature>> features) {
    try {
      return features.apply(input);
    } catch (MillraceException _) {
      return List.of();
    }
  }

  private static TensorSpec spec(ParsedFeature feature) {
    return new TensorSpec(feature.name(), feature.dtype(), feature.shape());
  }

  /** An input's name stands for its column too, if it has just one. */
  private void fill(
      String name,
      String value,
      ColumnMatching matching,
      Map<String, List<Integer>> matched,
      Map<String, Need> needs) {
    List<Integer> own = matched.getOrDefault(name, List.of());
    int column = own.size() == 1 && !matching.has(name) ? own.getFirst() : matching.take(name);
    List<Need> takers =
        needs.values().stream()
            .filter(need -> matched.getOrDefault(need.name(), List.of()).contains(column))
            .toList();
    require(
        !takers.isEmpty() || !table.reader().hasNext(),
        "--fill names %s, which no input takes.",
        table.label(column));
    boolean takesText =
        !paths.contains(column)
            && takers.stream().allMatch(need -> need.spec().dtype() == DType.STRING);
    require(table.fill(column, value, takesText), "--fill names %s twice.", table.label(column));
  }

  private ValueSource example(
      TensorSpec input, List<ParsedFeature> features, Map<String, List<Integer>> matched) {
    List<ExampleFeed.Part> parts = new ArrayList<>();
    for (ParsedFeature feature : features) {
      if (matched.containsKey(feature.name())) {
        parts.add(new ExampleFeed.Part(feature, source(spec(feature), matched)));
      }
    }
    return new ExampleFeed(input, parts);
  }

  private ValueSource source(TensorSpec input, Map<String, List<Integer>> matched) {
    List<Integer> own = Objects.requireNonNull(matched.get(input.name()));
    if (own.stream().anyMatch(paths::contains)) {
      require(own.size() == 1, "Input '%s' can take only one file for each row.", input.name());
      var feed = new FileFeed(input, own.getFirst(), table, options.files(), place);
      if (feed.image() != null) {
        notes.accept("Input " + quoted(input.name()) + " gets " + feed.image() + ".");
      }
      files.add(feed);
      return feed;
    }
    if (input.dtype() == DType.STRING) {
      own.forEach(this::noteSpaces);
    }
    var numerals = new Numerals(options.decimal(), true);
    return new Feed(input, own, table, place, options.checksEncoding(), numerals);
  }

  /** A stray space makes a word another one to a vocabulary, but may be meant. */
  private void noteSpaces(int column) {
    for (Row row : table.reader().preview()) {
      if (row.flaw() == null
          && row.cells() instanceof TextCells
          && table.cell(row, column) instanceof Cell.Text(String text)
          && (text.startsWith(" ") || text.endsWith(" "))) {
        notes.accept(place(row, column) + ": The model gets the spaces around this text too.");
        return;
      }
    }
  }

  private String place(Row row, int column) {
    return place.apply(row) + ", " + table.label(column);
  }

  /** Returns the rows, each of which must be given to {@link #values} in turn. */
  public Iterator<Row> rows() {
    RowReader reader = table.reader();
    if (files.isEmpty()) {
      return reader;
    }
    int count =
        Math.clamp(
            Runtime.getRuntime().maxMemory() / HEAP_FOR_EACH_DECODER, 1, options.files().threads());
    ExecutorService threads =
        Executors.newFixedThreadPool(count, Thread.ofPlatform().daemon().name("decoder").factory());
    decoders = threads;
    Queue<Row> started = new ArrayDeque<>();
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        while (started.size() < 2 * count && reader.hasNext()) {
          Row row = reader.next();
          files.forEach(feed -> feed.start(row, threads));
          started.add(row);
        }
        return !started.isEmpty();
      }

      @Override
      public Row next() {
        var _ = hasNext();
        return started.remove();
      }
    };
  }

  /** Returns a value for each input, or throws with the row's place in front of the reason. */
  public List<HostTensor> values(Row row) {
    try {
      if (row.flaw() != null) {
        throw row.flaw().reason();
      }
      List<HostTensor> values = new ArrayList<>(sources.size());
      for (ValueSource source : sources) {
        values.add(source.read(row));
      }
      return values;
    } finally {
      files.forEach(FileFeed::finishRow);
    }
  }

  public List<Integer> keptColumns() {
    return kept;
  }

  /** Returns the kept cells of the first rows. */
  public List<List<Cell>> keptPreview() {
    return table.reader().preview().stream()
        .filter(row -> row.flaw() == null)
        .map(row -> kept.stream().map(column -> table.cell(row, column)).toList())
        .toList();
  }

  /** Returns the cells that are copied to the output, and throws likewise. */
  public List<Cell> keptCells(Row row) {
    if (row.cells() instanceof ParquetCells stored) {
      return stored.select(kept);
    }
    List<Cell> cells = new ArrayList<>(kept.size());
    for (int column : kept) {
      Cell cell = table.cell(row, column);
      try {
        if (options.checksEncoding()) {
          Feed.requireDecoded(cell);
        }
        if (cell instanceof Cell.Json(JsonNode node)) {
          Feed.requireWholeCharacters(node);
        }
      } catch (MillraceException e) {
        throw e.at(place(row, column));
      }
      cells.add(cell);
    }
    return cells;
  }

  /** Returns how many of a row's cells get the value of {@code --fill}. */
  public int filled(Row row) {
    return options.fills().isEmpty() ? 0 : table.filled(row);
  }

  @Override
  public void close() {
    if (decoders != null) {
      decoders.shutdownNow();
    }
  }
}
