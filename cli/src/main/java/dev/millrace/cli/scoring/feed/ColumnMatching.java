package dev.millrace.cli.scoring.feed;

import static dev.millrace.cli.scoring.table.ColumnNames.key;
import static dev.millrace.cli.scoring.table.ColumnNames.quoted;
import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.TensorSpec;
import dev.millrace.cli.scoring.table.ColumnNames;
import dev.millrace.cli.scoring.table.Numerals;
import dev.millrace.cli.scoring.table.RowFormat;
import dev.millrace.rows.RowValue;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Decides which of a file's columns fill each input. */
public final class ColumnMatching {
  /** What follows an input's name in x_0, x0, x.0 and x[0]. */
  private static final Pattern NUMBERED = Pattern.compile("(.+?)[_.\\[]?(\\d{1,9})]?");

  private static final Pattern JOINS = Pattern.compile("[./]");

  /**
   * An input, or a feature of the examples that an input takes.
   *
   * @param spec with the shape of one row's value
   */
  record Need(TensorSpec spec, boolean isOptional, boolean isFeature) {
    String name() {
      return spec.name();
    }

    String title() {
      return (isFeature ? "Feature " : "Input ") + quoted(name());
    }
  }

  private final Path file;
  private final RowFormat format;
  private final Columns table;
  private final List<String> columns;
  private final List<String> keys;
  private final Set<Integer> taken = new HashSet<>();
  private final Consumer<String> notes;

  ColumnMatching(Path file, RowFormat format, Columns table, Consumer<String> notes) {
    this.file = file;
    this.format = format;
    this.table = table;
    this.columns = table.names();
    this.keys = columns.stream().map(ColumnNames::key).toList();
    this.notes = notes;
  }

  /** Returns the test for a cell that is one of these names, and so marks its row as a header. */
  public static Predicate<String> recognizer(List<String> inputs, List<String> columns) {
    Set<String> stems = inputs.stream().map(ColumnMatching::stem).collect(Collectors.toSet());
    Set<String> names =
        Stream.concat(stems.stream(), columns.stream().map(ColumnNames::key))
            .collect(Collectors.toSet());
    return cell -> {
      if (cell.isBlank() || Numerals.isNumber(cell)) {
        return false;
      }
      String key = key(cell);
      Matcher numbered = NUMBERED.matcher(key);
      return names.contains(key) || (numbered.matches() && stems.contains(numbered.group(1)));
    };
  }

  /** A frozen graph's input may be named as a tensor, such as "x:0". */
  private static String stem(String input) {
    return key(input.replaceFirst(":0$", ""));
  }

  boolean has(String name) {
    return !named(name, stem(name)).isEmpty();
  }

  /** Returns the column that the user means by a name, or in CSV by a number from 1. */
  int take(String name) {
    List<Integer> found = named(name, key(name));
    if (found.isEmpty() && format.isDelimited() && name.matches("[1-9]\\d{0,8}")) {
      found = indexes(column -> column + 1 == Integer.parseInt(name));
    }
    require(
        !found.isEmpty(),
        "%s has no column %s. Its columns are: %s.",
        file,
        quoted(name),
        quoted(columns));
    taken.addAll(found);
    return found.getFirst();
  }

  /**
   * Returns the columns of each input, leaving out optional inputs that have none.
   *
   * @param paths the columns that hold the paths of files
   */
  Map<String, List<Integer>> match(List<Need> inputs, ColumnOptions options, List<Integer> paths) {
    Map<String, List<Integer>> matched = new LinkedHashMap<>();
    List<Need> open = new ArrayList<>(inputs);
    Consumer<Function<Need, List<Integer>>> apply =
        rule -> {
          for (Need input : List.copyOf(open)) {
            List<Integer> found = rule.apply(input);
            if (found.size() > 1 && !fills(found, input.spec)) {
              throw wrongCount(input, found);
            } else if (!found.isEmpty()) {
              matched.put(input.name(), found);
              taken.addAll(found);
              open.remove(input);
            }
          }
        };
    apply.accept(input ->
        options.chosen().getOrDefault(input.name(), List.of()).stream().map(this::take).toList());
    apply.accept(input -> named(input.name(), stem(input.name())));
    apply.accept(input -> numbered(input.spec));
    apply.accept(this::nested);
    for (int path : paths) {
      if (matched.values().stream().noneMatch(found -> found.contains(path))) {
        Need taker = takerOf(path, open, inputs);
        apply.accept(input -> input.equals(taker) ? List.of(path) : List.of());
      }
    }
    if (inputs.size() > 1) {
      boolean usesTheFile = !matched.isEmpty();
      apply.accept(input -> usesTheFile ? late(input, options.fills().keySet()) : List.of());
      for (Need input : open.stream().filter(Need::isOptional).toList()) {
        notes.accept(input.title() + " has no column, so it gets its default.");
        open.remove(input);
      }
    }
    if (open.size() > 1 || (open.isEmpty() && matched.isEmpty())) {
      throw missing(open.isEmpty() ? inputs : open);
    }
    apply.accept(input -> inOrder(input, matched.isEmpty()));
    return matched;
  }

  /** Returns user.age for user_age or user/age, or else the only key named so in any object. */
  private List<Integer> nested(Need input) {
    String stem = stem(input.name());
    String joined = JOINS.matcher(stem).replaceAll("_");
    List<Integer> found =
        indexes(column -> JOINS.matcher(keys.get(column)).replaceAll("_").equals(joined));
    if (found.isEmpty()) {
      found = indexes(column -> keys.get(column).endsWith("." + stem));
      if (found.size() == 1) {
        notes.accept(input.title() + " takes " + names(found) + ".");
      }
    }
    require(
        found.size() <= 1,
        "%s may mean any of %s. Choose with --column %s=COLUMN.",
        input.title(),
        names(found),
        input.name());
    return found;
  }

  /** Files go to the only input that is left, or among optional ones to the only likely one. */
  private Need takerOf(int path, List<Need> open, List<Need> all) {
    List<Need> takers = open.stream().filter(input -> !input.isOptional).toList();
    if (takers.isEmpty()) {
      takers =
          open.stream()
              .filter(input ->
                  all.size() == 1
                      || input.spec.dtype() == DType.STRING
                      || input.spec.shape().rank() > 1)
              .toList();
    }
    require(
        takers.size() == 1,
        "It is not clear which of %s takes the files. Choose with --column INPUT=%s, and give the others their columns or a value with --input.",
        quoted(all.stream().map(Need::name).toList()),
        columns.get(path));
    return takers.getFirst();
  }

  /** A key that may be left out may also first appear after the rows that decide the columns. */
  private List<Integer> late(Need input, Set<String> filled) {
    boolean isFilled = filled.contains(input.name());
    if (!(isFilled
        ? input.isFeature || format.isKeyed()
        : input.isFeature && input.isOptional && format.isKeyed())) {
      return List.of();
    }
    notes.accept(
        "%s has no column in the first rows. A row without it gets %s."
            .formatted(input.title(), isFilled ? "the value of --fill" : "its default"));
    return List.of(table.addLate(input.name()));
  }

  /** Returns the column with exactly this name, or else with its key; or none. */
  private List<Integer> named(String name, String key) {
    List<Integer> exact = indexes(column -> columns.get(column).equals(name));
    List<Integer> found = exact.isEmpty() ? indexes(column -> keys.get(column).equals(key)) : exact;
    if (found.size() > 1) {
      throw invalid(
          "%s: Columns %d and %d are both named %s. Rename one.",
          file, found.get(0) + 1, found.get(1) + 1, quoted(name));
    }
    return found;
  }

  /** Returns columns such as x_0, x_1 and x_2, in the order of their numbers; or none. */
  private List<Integer> numbered(TensorSpec input) {
    String stem = stem(input.name());
    SortedMap<Integer, Integer> found = new TreeMap<>();
    for (int column : indexes(column -> !taken.contains(column))) {
      Matcher parts = NUMBERED.matcher(keys.get(column));
      if (parts.matches()
          && parts.group(1).equals(stem)
          && found.put(Integer.parseInt(parts.group(2)), column) != null) {
        throw invalid("%s has two columns named like %s.", file, quoted(columns.get(column)));
      }
    }
    List<Integer> series = List.copyOf(found.values());
    boolean complete =
        !found.isEmpty()
            && found.firstKey() <= 1
            && found.lastKey() - found.firstKey() == found.size() - 1;
    return complete && fills(series, input) ? series : List.of();
  }

  /** Beside inputs that match by name, only a vector of just that size takes what is left. */
  private List<Integer> inOrder(Need input, boolean alone) {
    List<Integer> left =
        table.leaves().stream()
            .filter(column -> !taken.contains(column) && !keys.get(column).isEmpty())
            .toList();
    long size = input.spec.shape().elementCount();
    if (left.isEmpty()
        || (!alone && (size < 2 || size != left.size()))
        || (left.size() > 1 && format == RowFormat.TFRECORD)) { // Features have no order.
      throw missing(List.of(input));
    }
    if (left.size() > 1 && !fills(left, input.spec)) {
      throw wrongCount(input, left);
    }
    notes.accept(
        "%s takes %s%s."
            .formatted(input.title(), left.size() > 1 ? "in order: " : "", names(left)));
    return left;
  }

  private static boolean fills(List<Integer> columns, TensorSpec input) {
    return !input.shape().isKnown() || input.shape().elementCount() == columns.size();
  }

  private MillraceException wrongCount(Need input, List<Integer> found) {
    return invalid(
        "%s takes %s for each row, but %s has %d columns for it: %s. Set ids aside with --keep COLUMN, or choose with --column %s=COLUMN,...",
        input.title(),
        RowValue.describe(input.spec.shape()),
        file,
        found.size(),
        names(found),
        input.name());
  }

  private MillraceException missing(List<Need> inputs) {
    Need first = inputs.getFirst();
    return invalid(
        "%s has no column for %s %s. Its columns are: %s. Choose with --column %5$s=COLUMN,... or give all rows one value with %6$s %5$s=VALUE.",
        file,
        first.isFeature ? "feature" : "input",
        quoted(inputs.stream().map(Need::name).toList()),
        quoted(columns),
        first.name(),
        first.isFeature ? "--fill" : "--input");
  }

  private String names(List<Integer> indexes) {
    return quoted(indexes.stream().map(columns::get).toList());
  }

  private List<Integer> indexes(Predicate<Integer> test) {
    return IntStream.range(0, columns.size()).boxed().filter(test).toList();
  }
}
