package dev.millrace.kernel.strings;

import com.google.re2j.Pattern;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import org.jspecify.annotations.Nullable;

/**
 * Finds the structure of a pattern that RE2/J has accepted. Each part that matches one character,
 * such as a class, is only cut out: RE2/J says which characters it holds.
 */
final class RegexSyntax {
  sealed interface Term {}

  /** Matches one character, as the pattern {@code source} does under RE2/J's flags. */
  record Atom(String source, int flags) implements Term {}

  record Sequence(List<Term> terms) implements Term {}

  /** Earlier terms are preferred. */
  record Choice(List<Term> terms) implements Term {}

  /** {@code most} is {@link #UNBOUNDED} or at least {@code least}. */
  record Repeat(Term term, int least, int most, boolean isGreedy) implements Term {}

  /** What a character is to an anchor. {@code EDGE} lies beyond both ends of the text. */
  enum Neighbour {
    EDGE,
    NEWLINE,
    WORD,
    OTHER;

    static final List<Neighbour> ALL = List.of(values());

    @SuppressWarnings("EnumOrdinal") // Only an index into ALL.
    int index() {
      return ordinal();
    }

    static Neighbour of(int code) {
      if (code == '_' || (code < 0x80 && Character.isLetterOrDigit(code))) {
        return WORD;
      }
      return code == '\n' ? NEWLINE : OTHER;
    }
  }

  enum Anchor implements Term {
    TEXT_START,
    TEXT_END,
    LINE_START,
    LINE_END,
    WORD_BOUNDARY,
    NO_WORD_BOUNDARY;

    boolean holdsBetween(Neighbour before, Neighbour after) {
      return switch (this) {
        case TEXT_START -> before == Neighbour.EDGE;
        case TEXT_END -> after == Neighbour.EDGE;
        case LINE_START -> before == Neighbour.EDGE || before == Neighbour.NEWLINE;
        case LINE_END -> after == Neighbour.EDGE || after == Neighbour.NEWLINE;
        case WORD_BOUNDARY -> (before == Neighbour.WORD) != (after == Neighbour.WORD);
        case NO_WORD_BOUNDARY -> (before == Neighbour.WORD) == (after == Neighbour.WORD);
      };
    }
  }

  static final int UNBOUNDED = -1;

  private static final int MAX_DEPTH = 100;
  private static final java.util.regex.Pattern COUNTS =
      java.util.regex.Pattern.compile("\\{(0|[1-9]\\d{0,3})(,(0|[1-9]\\d{0,3})?)?}");

  private final String text;
  private int at;
  private int depth;

  /** The letters of the flags that are on, such as {@code i} for ignoring case. */
  private String flags = "";

  private boolean isSupported = true;

  private RegexSyntax(String text) {
    this.text = text;
  }

  /**
   * Returns null for the rare syntax that is left to RE2/J: {@code \Q}, octal escapes, a literal
   * opening brace without a backslash, and loops over what may be empty.
   */
  static @Nullable Term parse(String pattern) {
    var syntax = new RegexSyntax(pattern);
    Term term = syntax.choice();
    return syntax.isSupported ? term : null;
  }

  private Term choice() {
    List<Term> choices = new ArrayList<>();
    do {
      List<Term> terms = new ArrayList<>();
      while (isSupported && at < text.length() && !isAtAnyOf("|)")) {
        terms.add(repeated(single()));
      }
      choices.add(new Sequence(terms));
    } while (accept("|"));
    return new Choice(choices);
  }

  private Term repeated(Term term) {
    if (!isAtAnyOf("*+?{")) {
      return term;
    }
    char operator = text.charAt(at++);
    int least = operator == '+' ? 1 : 0;
    int most = operator == '?' ? 1 : UNBOUNDED;
    if (operator == '{') {
      Matcher counts = COUNTS.matcher(text).region(at - 1, text.length());
      if (!counts.lookingAt()) {
        return unsupported();
      }
      at = counts.end();
      least = Integer.parseInt(counts.group(1));
      if (counts.group(2) == null) {
        most = least;
      } else if (counts.group(3) != null) {
        most = Integer.parseInt(counts.group(3));
      }
    }
    // Which match such a loop prefers depends on how RE2 happens to compile it.
    if (most != 1 && mayBeEmpty(term)) {
      return unsupported();
    }
    return new Repeat(term, least, most, accept("?") == hasFlag('U'));
  }

  private static boolean mayBeEmpty(Term term) {
    return switch (term) {
      case Atom _ -> false;
      case Anchor _ -> true;
      case Sequence sequence -> sequence.terms().stream().allMatch(RegexSyntax::mayBeEmpty);
      case Choice choice -> choice.terms().stream().anyMatch(RegexSyntax::mayBeEmpty);
      case Repeat repeat -> repeat.least() == 0 || mayBeEmpty(repeat.term());
    };
  }

  private Term single() {
    int start = at;
    return switch (take()) {
      case '(' -> group();
      case '[' -> characterClass(start);
      case '\\' -> escape(start);
      case '^' -> hasFlag('m') ? Anchor.LINE_START : Anchor.TEXT_START;
      case '$' -> hasFlag('m') ? Anchor.LINE_END : Anchor.TEXT_END;
      case '*', '+', '?', '{' -> unsupported();
      default -> atom(start);
    };
  }

  private Term group() {
    String outerFlags = flags;
    if (accept("?P<") || accept("?<")) {
      skipPast(">");
    } else if (accept("?")) {
      for (boolean isOn = true; !isAtAnyOf(":)"); ) {
        String letter = Character.toString(take());
        isOn &= !letter.equals("-");
        flags = flags.replace(letter, "") + (isOn ? letter : "");
      }
      if (take() == ')') {
        // The flags last to the end of the enclosing group.
        return isAtAnyOf("*+?{") ? unsupported() : new Sequence(List.of());
      }
    }
    Term inner = ++depth > MAX_DEPTH ? unsupported() : choice();
    depth--;
    at++;
    flags = outerFlags;
    return inner;
  }

  private Term characterClass(int start) {
    var _ = accept("^");
    do {
      if (text.startsWith("-[:", at)) {
        return unsupported(); // The bracket may end a range or start a name.
      } else if (text.startsWith("[:", at) && text.indexOf(":]", at) >= 0) {
        skipPast(":]");
      } else if (take() == '\\') {
        var _ = take();
      }
    } while (!accept("]"));
    return atom(start);
  }

  private Term escape(int start) {
    int letter = take();
    return switch (letter) {
      case 'A' -> Anchor.TEXT_START;
      case 'z' -> Anchor.TEXT_END;
      case 'b' -> Anchor.WORD_BOUNDARY;
      case 'B' -> Anchor.NO_WORD_BOUNDARY;
      case 'p', 'P', 'x' -> {
        if (accept("{")) {
          skipPast("}");
        } else {
          at += letter == 'x' ? 2 : 1;
        }
        yield atom(start);
      }
      default -> letter == 'Q' || Character.isDigit(letter) ? unsupported() : atom(start);
    };
  }

  private Term atom(int start) {
    return new Atom(
        text.substring(start, at),
        (hasFlag('i') ? Pattern.CASE_INSENSITIVE : 0) | (hasFlag('s') ? Pattern.DOTALL : 0));
  }

  private Term unsupported() {
    isSupported = false;
    return new Sequence(List.of());
  }

  private boolean hasFlag(char letter) {
    return flags.indexOf(letter) >= 0;
  }

  private int take() {
    int code = text.codePointAt(at);
    at += Character.charCount(code);
    return code;
  }

  private boolean isAtAnyOf(String characters) {
    return at < text.length() && characters.indexOf(text.charAt(at)) >= 0;
  }

  private boolean accept(String expected) {
    boolean isThere = text.startsWith(expected, at);
    at += isThere ? expected.length() : 0;
    return isThere;
  }

  private void skipPast(String end) {
    at = text.indexOf(end, at) + end.length();
  }
}
