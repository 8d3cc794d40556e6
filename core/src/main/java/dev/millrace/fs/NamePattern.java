package dev.millrace.fs;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** A pattern for one part of a path. A {@code [} that is never closed stands for itself. */
final class NamePattern {
  private sealed interface Token {}

  private record Plain(int character) implements Token {}

  private record OneOf(IntPredicate characters) implements Token {}

  private record Run() implements Token {}

  private final int[] text;
  private final List<Token> tokens = new ArrayList<>();

  NamePattern(String pattern) {
    this.text = pattern.codePoints().toArray();
    for (int at = 0; at < text.length; ) {
      at = parseToken(at);
    }
  }

  /** Adds the token that starts here, and returns where the next one does. */
  private int parseToken(int at) {
    int end = text[at] == '[' ? parseClass(at + 1) : -1;
    if (end >= 0) {
      return end;
    }
    int last = unescaped(at);
    tokens.add(
        switch (text[at]) {
          case '*' -> new Run();
          case '?' -> new OneOf(_ -> true);
          default -> new Plain(text[last]);
        });
    return last + 1;
  }

  private int unescaped(int at) {
    return text[at] == '\\' && at + 1 < text.length ? at + 1 : at;
  }

  /** Returns -1, having added nothing, if the class is not closed. */
  private int parseClass(int start) {
    boolean negated = start < text.length && (text[start] == '^' || text[start] == '!');
    int first = negated ? start + 1 : start;
    var ranges = new ArrayList<int[]>();
    for (int at = first; at < text.length; at++) {
      if (text[at] == ']' && at > first) {
        boolean single = !negated && ranges.size() == 1 && ranges.get(0)[0] == ranges.get(0)[1];
        tokens.add(
            single
                ? new Plain(ranges.get(0)[0])
                : new OneOf(c -> ranges.stream().anyMatch(r -> r[0] <= c && c <= r[1]) != negated));
        return at + 1;
      }
      at = unescaped(at);
      int low = text[at];
      if (at + 2 < text.length && text[at + 1] == '-' && text[at + 2] != ']') {
        at = unescaped(at + 2);
      }
      ranges.add(new int[] {low, text[at]});
    }
    return -1;
  }

  /** Returns the only name that matches, or null if there are wildcards. */
  @Nullable String plainName() {
    var name = new StringBuilder();
    for (Token token : tokens) {
      if (!(token instanceof Plain(int character))) {
        return null;
      }
      name.appendCodePoint(character);
    }
    return name.toString();
  }

  /** Only the last {@code *} is ever made longer, so no pattern takes more than quadratic time. */
  boolean matches(String name) {
    int[] characters = name.codePoints().toArray();
    int token = 0;
    int afterRun = -1;
    int runEnd = 0;
    for (int at = 0; at < characters.length; ) {
      Token next = token < tokens.size() ? tokens.get(token) : null;
      if (next instanceof Run) {
        afterRun = ++token;
        runEnd = at;
      } else if ((next instanceof Plain(int character) && character == characters[at])
          || (next instanceof OneOf(IntPredicate allowed) && allowed.test(characters[at]))) {
        token++;
        at++;
      } else if (afterRun >= 0) {
        token = afterRun;
        at = ++runEnd;
      } else {
        return false;
      }
    }
    return tokens.subList(token, tokens.size()).stream().allMatch(Run.class::isInstance);
  }
}
