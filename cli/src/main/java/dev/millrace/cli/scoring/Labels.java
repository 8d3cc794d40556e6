package dev.millrace.cli.scoring;

import static dev.millrace.cli.scoring.table.ColumnNames.quoted;
import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.TensorSpec;
import dev.millrace.fs.errors.FileErrors;
import dev.millrace.host.HostTensor;
import dev.millrace.rows.RowLayout;
import dev.millrace.rows.RowValue;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Gives the names of the best classes in place of an output that has a score for each class. */
final class Labels {
  static final String LABEL = "top_label";
  static final String SCORE = "top_score";

  private final Path file;
  private final byte[][] names;
  private final int top;
  private final RowLayout layout;
  private final int index;
  private final TensorSpec output;

  /**
   * @param chosen the output that holds the classes, if the user has named it
   */
  Labels(Path file, @Nullable String chosen, int top, RowLayout layout) {
    this.file = file;
    this.names = read(file);
    this.top = top;
    this.layout = layout;
    List<TensorSpec> outputs = layout.outputs().stream().map(RowLayout.Port::row).toList();
    this.output =
        choose(
            outputs.stream().filter(spec -> chosen == null || spec.name().equals(chosen)).toList());
    this.index = outputs.indexOf(output);
    require(top <= names.length, "--top is %d, but %s has %d labels.", top, file, names.length);
    require(
        top == 1 || output.dtype().isFloating(),
        "Output '%s' is the number of one class, so it has no top %d.",
        output.name(),
        top);
  }

  private static byte[][] read(Path file) {
    String text = new String(FileErrors.readAllBytes(file), UTF_8);
    require(text.indexOf('\uFFFD') < 0, "%s is not text in UTF-8.", file);
    List<String> lines =
        text.replace("\uFEFF", "").stripTrailing().lines().map(String::strip).toList();
    require(!lines.isEmpty(), "%s is empty. It needs a line for each class.", file);
    require(
        !lines.contains(""),
        "%s, line %d: It is blank. Name its class, or remove it.",
        file,
        lines.indexOf("") + 1);
    return lines.stream().map(line -> line.getBytes(UTF_8)).toArray(byte[][]::new);
  }

  /** Prefers scores of the right number, then those of an unknown number, then class numbers. */
  private TensorSpec choose(List<TensorSpec> outputs) {
    boolean hasScores = outputs.stream().anyMatch(spec -> classes(spec) > 1);
    List<Predicate<TensorSpec>> kinds =
        List.of(
            spec -> classes(spec) == names.length,
            spec -> classes(spec) == Shape.UNKNOWN,
            spec -> spec.dtype().isInteger() && !hasScores);
    for (Predicate<TensorSpec> kind : kinds) {
      List<TensorSpec> found = outputs.stream().filter(kind).toList();
      require(
          found.size() <= 1,
          "The labels fit each of the outputs %s. Choose with --labels OUTPUT=%s.",
          quoted(found.stream().map(TensorSpec::name).toList()),
          file);
      if (!found.isEmpty()) {
        return found.getFirst();
      }
    }
    throw mismatch(outputs);
  }

  /** Returns how many scores an output has along its last axis: 0 for none, -1 if unknown. */
  private static long classes(TensorSpec spec) {
    Shape shape = spec.shape();
    return !spec.dtype().isFloating() || shape.rank() == 0
        ? 0
        : shape.hasRank() ? shape.size(shape.rank() - 1) : Shape.UNKNOWN;
  }

  private MillraceException mismatch(List<TensorSpec> outputs) {
    return invalid(
        "%s has %d labels, but %s. It needs a line for each score%s.",
        file,
        names.length,
        outputs.stream()
            .map(
                spec -> "output " + quoted(spec.name()) + " has " + RowValue.describe(spec.shape()))
            .collect(Collectors.joining(" and ")),
        outputs.stream().anyMatch(spec -> classes(spec) == names.length + 1)
            ? ", and some models have a background class first"
            : outputs.stream()
                    .anyMatch(spec -> classes(spec) > 1 && classes(spec) == names.length - 1)
                ? ", so remove the first line if it is a background class"
                : "");
  }

  /** Returns the layout with the outputs that {@link #apply} gives. */
  RowLayout layout() {
    boolean ranks = output.dtype().isFloating();
    Shape shape = ranks && output.shape().hasRank() ? ranked(output.shape()) : output.shape();
    List<RowLayout.Port> ports = new ArrayList<>(layout.outputs());
    boolean batched = ports.get(index).batched();
    if (ranks) {
      ports.set(index, new RowLayout.Port(new TensorSpec(SCORE, output.dtype(), shape), batched));
    }
    ports.add(index, new RowLayout.Port(new TensorSpec(LABEL, DType.STRING, shape), batched));
    return new RowLayout(layout.inputs(), ports, layout.rowsPerCall());
  }

  private Shape ranked(Shape scores) {
    Shape outer = scores.slice(0, scores.rank() - 1);
    return top == 1 ? outer : outer.concat(Shape.of(top));
  }

  /** Throws if the scores are too many or too few, which is no fault of their row. */
  void check(List<HostTensor> outputs) {
    HostTensor value = outputs.get(index);
    if (output.dtype().isFloating()
        && (value.rank() == 0 || value.dim(value.rank() - 1) != names.length)) {
      throw mismatch(List.of(new TensorSpec(output.name(), value.dtype(), value.shape())));
    }
  }

  /** Takes a row's outputs, which have been checked. */
  List<HostTensor> apply(List<HostTensor> outputs) {
    HostTensor value = outputs.get(index);
    List<HostTensor> results = new ArrayList<>(outputs);
    if (!output.dtype().isFloating()) {
      results.add(index, named(value.toLongs(), value.shape()));
      return results;
    }
    double[] scores = value.toDoubles();
    require(
        Arrays.stream(scores).noneMatch(Double::isNaN),
        "Output '%s' holds NaN, so its classes have no order.",
        output.name());
    Shape shape = ranked(value.shape());
    long[] classes = new long[Math.toIntExact(shape.elementCount())];
    double[] best = new double[classes.length];
    for (int from = 0, to = 0; to < classes.length; from += names.length, to += top) {
      rank(scores, from, classes, best, to);
    }
    results.set(index, HostTensor.of(value.dtype(), shape, best));
    results.add(index, named(classes, shape));
    return results;
  }

  /** Inserts each score among the best so far. Of equal scores, the first class comes first. */
  private void rank(double[] scores, int from, long[] classes, double[] best, int to) {
    for (int next = 0; next < names.length; next++) {
      double score = scores[from + next];
      int at = Math.min(next, top);
      for (; at > 0 && best[to + at - 1] < score; at--) {
        if (at < top) {
          best[to + at] = best[to + at - 1];
          classes[to + at] = classes[to + at - 1];
        }
      }
      if (at < top) {
        best[to + at] = score;
        classes[to + at] = next;
      }
    }
  }

  private HostTensor named(long[] classes, Shape shape) {
    var labels = new byte[classes.length][];
    for (int i = 0; i < classes.length; i++) {
      require(
          classes[i] >= 0 && classes[i] < names.length,
          "Output '%s' is class %d, but %s names those from 0 to %d.",
          output.name(),
          classes[i],
          file,
          names.length - 1);
      labels[i] = names[(int) classes[i]];
    }
    return HostTensor.wrap(DType.STRING, shape, labels);
  }
}
