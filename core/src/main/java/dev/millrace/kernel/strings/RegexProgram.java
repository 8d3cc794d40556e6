package dev.millrace.kernel.strings;

import com.google.re2j.Pattern;
import dev.millrace.kernel.strings.RegexSyntax.Anchor;
import dev.millrace.kernel.strings.RegexSyntax.Atom;
import dev.millrace.kernel.strings.RegexSyntax.Choice;
import dev.millrace.kernel.strings.RegexSyntax.Neighbour;
import dev.millrace.kernel.strings.RegexSyntax.Repeat;
import dev.millrace.kernel.strings.RegexSyntax.Sequence;
import dev.millrace.kernel.strings.RegexSyntax.Term;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** A pattern as a nondeterministic automaton (Thompson, 1968). It is immutable. */
final class RegexProgram {
  enum Goal {
    /** Every position at which a match from the starting position ends. */
    ENDS,
    /** Reading backwards, every position at which a match up to the starting position begins. */
    STARTS,
    /** Ends of ever better matches anywhere ahead. The last is that of the match that RE2 picks. */
    SEARCH
  }

  /** The steps that threads wait at, the preferred first, and whether one has just matched. */
  @SuppressWarnings("ArrayRecordComponent") // Compared by content.
  record Threads(int[] steps, Neighbour last, boolean hasMatched) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Threads that
          && last == that.last
          && hasMatched == that.hasMatched
          && Arrays.equals(steps, that.steps);
    }

    @Override
    public int hashCode() {
      return 31 * Arrays.hashCode(steps) + 2 * last.hashCode() + (hasMatched ? 1 : 0);
    }
  }

  private sealed interface Step {}

  private record Read(int atom, int next) implements Step {}

  private record Fork(int preferred, int other) implements Step {}

  private record Check(Anchor anchor, int next) implements Step {}

  private record Match() implements Step {}

  private static final int MAX_STEPS = 20_000;
  private static final Term SKIPPED =
      new Repeat(new Atom(".", Pattern.DOTALL), 0, RegexSyntax.UNBOUNDED, false);

  private final Goal goal;
  private final List<Step> steps = new ArrayList<>();
  private final List<Atom> atoms = new ArrayList<>();
  private final List<Pattern> atomPatterns;
  private final int start;
  private boolean hasAnchors;

  /** The term must {@link #fit}. */
  RegexProgram(Term term, Goal goal) {
    this.goal = goal;
    int first = compile(term, add(new Match()));
    start = goal == Goal.SEARCH ? compile(SKIPPED, first) : first;
    atomPatterns = atoms.stream().map(a -> Pattern.compile(a.source(), a.flags())).toList();
  }

  /** Tells whether a term is small enough once its counted repeats are written out. */
  static boolean fit(Term term) {
    return size(term) <= MAX_STEPS;
  }

  private static double size(Term term) {
    return switch (term) {
      case Atom _, Anchor _ -> 1;
      case Sequence sequence -> sequence.terms().stream().mapToDouble(RegexProgram::size).sum();
      case Choice choice -> choice.terms().stream().mapToDouble(t -> size(t) + 1).sum();
      case Repeat repeat -> (size(repeat.term()) + 1) * Math.max(repeat.least() + 1, repeat.most());
    };
  }

  /** Adds the steps of a term that lead on to {@code next}, and returns the first. */
  private int compile(Term term, int next) {
    return switch (term) {
      case Atom atom -> {
        if (!atoms.contains(atom)) {
          atoms.add(atom);
        }
        yield add(new Read(atoms.indexOf(atom), next));
      }
      case Anchor anchor -> {
        hasAnchors = true;
        yield add(new Check(anchor, next));
      }
      case Sequence(List<Term> terms) -> {
        int first = next;
        for (Term part : goal == Goal.STARTS ? terms : terms.reversed()) {
          first = compile(part, first);
        }
        yield first;
      }
      case Choice(List<Term> terms) -> {
        int first = compile(terms.getLast(), next);
        for (int i = terms.size() - 2; i >= 0; i--) {
          first = add(new Fork(compile(terms.get(i), next), first));
        }
        yield first;
      }
      case Repeat repeat -> compileRepeat(repeat, next);
    };
  }

  private int compileRepeat(Repeat repeat, int next) {
    int first = next;
    if (repeat.most() == RegexSyntax.UNBOUNDED) {
      first = add(new Match()); // Holds the place that the loop's body leads back to.
      steps.set(first, fork(repeat, compile(repeat.term(), first), next));
    }
    for (int i = repeat.least(); i < repeat.most(); i++) {
      first = add(fork(repeat, compile(repeat.term(), first), next));
    }
    for (int i = 0; i < repeat.least(); i++) {
      first = compile(repeat.term(), first);
    }
    return first;
  }

  private static Fork fork(Repeat repeat, int again, int leave) {
    return repeat.isGreedy() ? new Fork(again, leave) : new Fork(leave, again);
  }

  private int add(Step step) {
    steps.add(step);
    return steps.size() - 1;
  }

  int stepCount() {
    return steps.size();
  }

  /** Returns the numbers of the atoms that match a character. */
  BitSet atomsOf(int code) {
    var matching = new BitSet();
    String character = Character.toString(code);
    for (int i = 0; i < atomPatterns.size(); i++) {
      matching.set(i, atomPatterns.get(i).matches(character));
    }
    return matching;
  }

  /** Returns the threads at the start, given what lies behind it in the direction of reading. */
  Threads start(Neighbour last) {
    return threads(new int[] {start}, last, false);
  }

  /**
   * Moves threads over a character. Anchors depend on that character, so the result tells whether a
   * match ended just before it.
   */
  Threads advance(Threads threads, Neighbour coming, BitSet matchingAtoms) {
    Neighbour before = goal == Goal.STARTS ? coming : threads.last();
    Neighbour after = goal == Goal.STARTS ? threads.last() : coming;
    var seen = new BitSet();
    var reached = new BitSet();
    int[] survivors = new int[steps.size()];
    int count = 0;
    int[] pending = new int[threads.steps().length + steps.size()];
    int waiting = 0;
    for (int i = threads.steps().length - 1; i >= 0; i--) {
      pending[waiting++] = threads.steps()[i];
    }
    boolean hasMatched = false;
    // A search has no use for threads that are less preferred than a match.
    while (waiting > 0 && !(hasMatched && goal == Goal.SEARCH)) {
      int step = pending[--waiting];
      if (seen.get(step)) {
        continue;
      }
      seen.set(step);
      switch (steps.get(step)) {
        case Match _ -> hasMatched = true;
        case Fork(int preferred, int other) -> {
          pending[waiting++] = other;
          pending[waiting++] = preferred;
        }
        case Check(Anchor anchor, int next) -> {
          if (anchor.holdsBetween(before, after)) {
            pending[waiting++] = next;
          }
        }
        case Read(int atom, int next) -> {
          if (matchingAtoms.get(atom) && !reached.get(next)) {
            reached.set(next);
            survivors[count++] = next;
          }
        }
      }
    }
    return threads(Arrays.copyOf(survivors, count), coming, hasMatched);
  }

  private Threads threads(int[] waiting, Neighbour last, boolean hasMatched) {
    return new Threads(waiting, hasAnchors ? last : Neighbour.OTHER, hasMatched);
  }
}
