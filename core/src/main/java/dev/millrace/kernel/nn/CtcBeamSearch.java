package dev.millrace.kernel.nn;

import static dev.millrace.kernel.nn.CtcInput.logSum;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** A search for the most probable label sequences, which keeps a fixed number of prefixes. */
final class CtcBeamSearch {
  private static final double IMPOSSIBLE = Double.NEGATIVE_INFINITY;

  /**
   * The log-probability of a prefix: over paths that end in a blank, in its label, or in either.
   */
  private record Odds(double blank, double label, double total) {
    static final Odds NONE = new Odds(IMPOSSIBLE, IMPOSSIBLE);

    Odds(double blank, double label) {
      this(blank, label, logSum(blank, label));
    }
  }

  /** A node in the tree of label sequences that have been in the beam. */
  static final class Prefix {
    private final @Nullable Prefix parent;
    private final int label;
    private final Map<Integer, Prefix> children = new HashMap<>();
    private Odds previous = Odds.NONE;
    private Odds current = Odds.NONE;

    private Prefix(@Nullable Prefix parent, int label) {
      this.parent = parent;
      this.label = label;
    }

    double score() {
      return current.total;
    }

    int[] labels() {
      List<Integer> reversed = new ArrayList<>();
      for (Prefix node = this; node.parent != null; node = node.parent) {
        reversed.add(node.label);
      }
      return reversed.reversed().stream().mapToInt(Integer::intValue).toArray();
    }

    private boolean isInBeam() {
      return current.total != IMPOSSIBLE;
    }

    /** Returns the odds, a step ago, of the paths that {@code next} would make longer. */
    private double oddsBefore(int next) {
      return next == label ? previous.blank : previous.total;
    }
  }

  private final int width;
  private final CtcInput input;

  /** The worst prefix is at the head. */
  private final PriorityQueue<Prefix> beam =
      new PriorityQueue<>(Comparator.comparingDouble(Prefix::score));

  /** Prepares one search over log-probabilities whose last class is the blank. */
  CtcBeamSearch(int width, CtcInput input) {
    this.width = width;
    this.input = input;
  }

  /** Returns the beam after the last step of a sequence, the best prefix first. */
  List<Prefix> run(int sequence) {
    var empty = new Prefix(null, -1);
    empty.current = new Odds(0, IMPOSSIBLE);
    beam.add(empty);
    for (int t = 0; t < input.lengths()[sequence]; t++) {
      step(input.start(t, sequence));
    }
    return drain();
  }

  private List<Prefix> drain() {
    List<Prefix> prefixes = new ArrayList<>(beam);
    prefixes.sort(Comparator.comparingDouble(Prefix::score).reversed());
    beam.clear();
    return prefixes;
  }

  private void step(int at) {
    double[] scores = input.scores();
    int blank = input.classes() - 1;
    List<Prefix> prefixes = drain();
    prefixes.forEach(prefix -> prefix.previous = prefix.current);
    for (Prefix prefix : prefixes) {
      double label = prefix.previous.label;
      if (prefix.parent != null) {
        if (prefix.parent.isInBeam()) {
          label = logSum(label, prefix.parent.oddsBefore(prefix.label));
        }
        label += scores[at + prefix.label];
      }
      prefix.current = new Odds(prefix.previous.total + scores[at + blank], label);
      beam.add(prefix);
    }
    for (Prefix prefix : prefixes) {
      if (admits(prefix.previous.total)) {
        for (int label = 0; label < blank; label++) {
          grow(prefix, label, prefix.oddsBefore(label) + scores[at + label]);
        }
      }
    }
  }

  private void grow(Prefix parent, int label, double score) {
    Prefix child = parent.children.get(label);
    if (child != null && child.isInBeam()) {
      return;
    }
    if (admits(score)) {
      if (beam.size() == width) {
        beam.remove().current = Odds.NONE;
      }
      child = parent.children.computeIfAbsent(label, _ -> new Prefix(parent, label));
      child.current = new Odds(IMPOSSIBLE, score);
      beam.add(child);
    } else if (child != null) {
      child.previous = Odds.NONE;
    }
  }

  private boolean admits(double score) {
    return score > IMPOSSIBLE && (beam.size() < width || score > beam.element().score());
  }
}
