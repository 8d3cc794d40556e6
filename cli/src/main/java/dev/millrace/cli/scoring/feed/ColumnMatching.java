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

  private final Path file;
  private final RowFormat format;
  private final List<String> columns;
  private final List<String> keys;
  private final Set<Integer> taken = new HashSet<>();
  private final Consumer<String> notes;

  public ColumnMatching(Path file, RowFormat format, List<String> columns, Consumer<String> notes) {
    this.file = file;
    this.format = format;
    this.columns = columns;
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

  /** Returns the column that the user means by a name, or in CSV by a number from 1. */
  public int take(String name) {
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
   * @param inputs the inputs, each with the shape of one row's value
   * @param chosen the columns that the user has named for some of them
   */
  public Map<String, List<Integer>> match(
      List<TensorSpec> inputs, Map<String, List<String>> chosen, Predicate<String> isOptional) {
    Map<String, List<Integer>> matched = new LinkedHashMap<>();
    for (TensorSpec input : inputs) {
      List<String> names = chosen.get(input.name());
      List<Integer> found =
          names != null
              ? names.stream().map(this::take).toList()
              : named(input.name(), stem(input.name()));
      matched.put(input.name(), found);
      taken.addAll(found);
    }
    List<TensorSpec> open = new ArrayList<>();
    for (TensorSpec input : inputs) {
      List<Integer> found =
          matched.compute(
              input.name(),
              (_, known) -> known == null || known.isEmpty() ? numbered(input) : known);
      if (found.isEmpty()) {
        matched.remove(input.name());
        open.add(input);
      } else if (found.size() > 1 && !fills(found, input)) {
        throw wrongCount(input, found);
      }
      taken.addAll(found);
    }
    for (TensorSpec input : List.copyOf(open)) {
      if (isOptional.test(input.name()) && inputs.size() > 1) {
        notes.accept("Input " + quoted(input.name()) + " has no column, so it gets its default.");
        open.remove(input);
      }
    }
    if (open.size() > 1 || (open.isEmpty() && matched.isEmpty())) {
      throw missing(open.isEmpty() ? inputs : open);
    }
    for (TensorSpec input : open) {
      matched.put(input.name(), inOrder(input, matched.isEmpty()));
    }
    return matched;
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
  private List<Integer> inOrder(TensorSpec input, boolean alone) {
    List<Integer> left = indexes(column -> !taken.contains(column) && !keys.get(column).isEmpty());
    long size = input.shape().elementCount();
    if (left.isEmpty()
        || (!alone && (size < 2 || size != left.size()))
        || (left.size() > 1 && format == RowFormat.TFRECORD)) { // Features have no order.
      throw missing(List.of(input));
    }
    if (left.size() > 1 && !fills(left, input)) {
      throw wrongCount(input, left);
    }
    notes.accept(
        "Input %s takes %s%s."
            .formatted(quoted(input.name()), left.size() > 1 ? "in order: " : "", names(left)));
    return left;
  }

  private static boolean fills(List<Integer> columns, TensorSpec input) {
    return !input.shape().isKnown() || input.shape().elementCount() == columns.size();
  }

  private MillraceException wrongCount(TensorSpec input, List<Integer> found) {
    return invalid(
        "Input %s takes %s for each row, but %s has %d columns for it: %s. Set ids aside with --keep COLUMN, or choose with --column %s=COLUMN,...",
        quoted(input.name()),
        RowValue.describe(input.shape()),
        file,
        found.size(),
        names(found),
        input.name());
  }

  private MillraceException missing(List<TensorSpec> inputs) {
    String first = inputs.getFirst().name();
    return invalid(
        "%s has no column for input %s. Its columns are: %s. Choose with --column %s=COLUMN,... or give all rows one value with --input %s=VALUE.",
        file,
        quoted(inputs.stream().map(TensorSpec::name).toList()),
        quoted(columns),
        first,
        first);
  }

  private String names(List<Integer> indexes) {
    return quoted(indexes.stream().map(columns::get).toList());
  }

  private List<Integer> indexes(Predicate<Integer> test) {
    return IntStream.range(0, columns.size()).boxed().filter(test).toList();
  }
}
