package dev.millrace.kernel.strings;

import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.millrace.types.StatusCode;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.Objects;

/**
 * A regular expression over UTF-8 bytes. As in RE2, a malformed byte matches nothing. Text is
 * decoded first, because RE2/J's byte matcher finds false anchors after four-byte characters.
 */
final class Regex {
  /** Stands in for a malformed byte beside valid text, so that anchors do not match there. */
  private static final String BARRIER = "\032";

  private final byte[] source;
  private final Pattern pattern;

  Regex(byte[] source) {
    this.source = source;
    String text = new String(source, UTF_8);
    require(Utf8.endOfValid(source, 0) == source.length, "The pattern '%s' is not UTF-8.", text);
    try {
      this.pattern = Pattern.compile(text);
    } catch (PatternSyntaxException e) {
      throw StatusCode.INVALID_ARGUMENT.error(
          e, "The pattern '%s' is invalid: %s.", text, e.getDescription());
    }
  }

  boolean hasSource(byte[] other) {
    return Arrays.equals(source, other);
  }

  boolean matches(byte[] text) {
    return Utf8.endOfValid(text, 0) == text.length && pattern.matches(new String(text, UTF_8));
  }

  /**
   * Replaces the first match or all of them. In the rewrite, {@code \0} to {@code \9} are groups.
   */
  byte[] replace(byte[] text, byte[] rewrite, boolean all) {
    if (!canApply(rewrite, all)) {
      return text;
    }
    var out = new ByteArrayOutputStream(text.length);
    for (int from = 0; from <= text.length; ) {
      int to = Utf8.endOfValid(text, from);
      boolean replaced = replaceInValidRun(text, from, to, rewrite, all, out);
      int next = replaced && !all ? text.length + 1 : to + 1;
      out.write(text, to, Math.min(next, text.length) - to);
      from = next;
    }
    return out.toByteArray();
  }

  private boolean replaceInValidRun(
      byte[] text, int from, int to, byte[] rewrite, boolean all, ByteArrayOutputStream out) {
    String before = from > 0 ? BARRIER : "";
    String run = before + new String(text, from, to - from, UTF_8);
    Matcher matcher = pattern.matcher(to < text.length ? run + BARRIER : run);
    int at = before.length();
    int copied = at;
    int lastEnd = -1;
    while ((all || lastEnd < 0) && matcher.find(at)) {
      if (matcher.end() > run.length()) {
        matcher = pattern.matcher(run);
      } else if (matcher.end() != lastEnd) {
        out.writeBytes(run.substring(copied, matcher.start()).getBytes(UTF_8));
        expand(rewrite, matcher, out);
        at = matcher.end();
        copied = at;
        lastEnd = at;
      } else if (at < run.length()) {
        // An empty match may not touch the match before it.
        at = run.offsetByCodePoints(at, 1);
      } else {
        break;
      }
    }
    out.writeBytes(run.substring(copied).getBytes(UTF_8));
    return lastEnd >= 0;
  }

  /** RE2 changes nothing for a missing group, nor for a bad escape unless it replaces all. */
  private boolean canApply(byte[] rewrite, boolean all) {
    for (int i = 0; i < rewrite.length; i++) {
      if (rewrite[i] == '\\') {
        int escaped = ++i < rewrite.length ? rewrite[i] : 0;
        if (isDigit(escaped) ? escaped - '0' > pattern.groupCount() : escaped != '\\' && !all) {
          return false;
        }
      }
    }
    return true;
  }

  private static void expand(byte[] rewrite, Matcher match, ByteArrayOutputStream out) {
    for (int i = 0; i < rewrite.length; i++) {
      if (rewrite[i] != '\\') {
        out.write(rewrite[i]);
        continue;
      }
      int escaped = ++i < rewrite.length ? rewrite[i] : 0;
      if (escaped == '\\') {
        out.write(escaped);
      } else if (!isDigit(escaped)) {
        return;
      } else {
        out.writeBytes(Objects.requireNonNullElse(match.group(escaped - '0'), "").getBytes(UTF_8));
      }
    }
  }

  private static boolean isDigit(int c) {
    return c >= '0' && c <= '9';
  }
}
