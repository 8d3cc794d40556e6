package dev.millrace.cli.scoring.keyed;

import java.io.IOException;

/** Finds where the rows of a JSON Lines file start and end, also where they are malformed. */
final class JsonLines {
  private final Tape tape;

  /** Where the current row starts, or where the last one ended. */
  private long offset;

  private long line = 1;
  private int indent;

  JsonLines(Tape tape) {
    this.tape = tape;
  }

  long offset() {
    return offset;
  }

  long line() {
    return line;
  }

  /** Moves on to where a parser has ended a row. */
  void moveTo(long target) throws IOException {
    for (; offset < target; offset++) {
      int unit = tape.at(offset);
      if (unit == '\n' || (unit == '\r' && tape.at(offset + 1) != '\n')) {
        line++;
      }
    }
    tape.release(offset - 1);
  }

  /** Moves on to the first character of the next row. */
  void skipSpace() throws IOException {
    for (indent = 0; isSpace(tape.at(offset)) || isBreak(tape.at(offset)); moveTo(offset + 1)) {
      indent = isSpace(tape.at(offset)) ? indent + 1 : 0;
    }
  }

  /** Tells whether a value that ends here is followed on its line by what starts no other row. */
  boolean hasDebrisAfter(long end) throws IOException {
    // A parser reads one character past a number.
    int next = tape.at(afterSpaces(isBreak(tape.at(end - 1)) ? end - 1 : end));
    return next >= 0 && !isBreak(next) && next != '{' && next != '[';
  }

  /**
   * Returns the current row, which is malformed, and moves past it. It ends with its line, unless
   * it is laid out over several: then it takes the lines that are indented or that close it.
   */
  byte[] cutOut() throws IOException {
    long end = lineEnd(offset);
    int last = tape.at(beforeSpaces(end) - 1);
    while ((last == '{' || last == '[' || last == ',') && tape.at(end) >= 0) {
      long start = end + (tape.at(end) == '\r' && tape.at(end + 1) == '\n' ? 2 : 1);
      long text = afterSpaces(start);
      if (text - start <= indent && tape.at(text) != '}' && tape.at(text) != ']') {
        break;
      }
      end = lineEnd(text);
    }
    byte[] content = tape.cut(offset, end);
    moveTo(end);
    return content;
  }

  private long lineEnd(long from) throws IOException {
    long at = from;
    while (tape.at(at) >= 0 && !isBreak(tape.at(at))) {
      at++;
    }
    return at;
  }

  private long afterSpaces(long from) throws IOException {
    long at = from;
    while (isSpace(tape.at(at))) {
      at++;
    }
    return at;
  }

  private long beforeSpaces(long from) throws IOException {
    long at = from;
    while (at > offset && isSpace(tape.at(at - 1))) {
      at--;
    }
    return at;
  }

  private static boolean isSpace(int unit) {
    return unit == ' ' || unit == '\t';
  }

  private static boolean isBreak(int unit) {
    return unit == '\n' || unit == '\r';
  }
}
