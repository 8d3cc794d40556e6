package dev.millrace.cli.serve.rest;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.types.MillraceException;
import java.net.URLDecoder;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a path under /v1/ asks for, and of which model. At most one of version and label is set. */
public record Route(Action action, String model, @Nullable Long version, @Nullable String label) {
  /** The calls of the REST API. */
  public enum Action {
    PREDICT,
    CLASSIFY,
    REGRESS,
    STATUS,
    METADATA;

    private final String label = name().toLowerCase(Locale.ROOT);

    /** Returns its name in the metrics. */
    String label() {
      return label;
    }
  }

  private static final Pattern PATH =
      Pattern.compile(
          "/v1/models(?:/([^/:]++))?(?:/versions/(\\d++)|/labels/([^/:]++))?"
              + "(?::(predict|classify|regress)|/(metadata))?",
          Pattern.CASE_INSENSITIVE);

  static boolean isApi(String path) {
    return path.regionMatches(true, 0, "/v1/", 0, 4);
  }

  /** Reads a request's method, and its path as it was sent. */
  public static Route parse(String method, String path) {
    Matcher parts = PATH.matcher(path);
    if (!parts.matches()) {
      throw malformed(method, path);
    }
    String verb = parts.group(4);
    if (!method.equals(verb == null ? "GET" : "POST")) {
      throw malformed(method, path);
    }
    if (parts.group(1) == null) {
      require(verb != null, "Missing model name in request: ask for /v1/models/NAME.");
      throw malformed(method, path);
    }
    Action action;
    if (verb != null) {
      action = Action.valueOf(verb.toUpperCase(Locale.ROOT));
    } else {
      action = parts.group(5) == null ? Action.STATUS : Action.METADATA;
    }
    return new Route(
        action,
        decoded(parts.group(1)),
        parts.group(2) == null ? null : number(parts.group(2)),
        parts.group(3) == null ? null : decoded(parts.group(3)));
  }

  private static MillraceException malformed(String method, String path) {
    return invalid(
        "Malformed request: %s %s. GET /v1/models/NAME or /v1/models/NAME/metadata, or POST to /v1/models/NAME:predict, :classify or :regress.",
        method, path);
  }

  private static long number(String digits) {
    try {
      return Long.parseLong(digits);
    } catch (NumberFormatException _) {
      throw invalid("Failed to convert version: %s is too large.", digits);
    }
  }

  private static String decoded(String segment) {
    try {
      // In a path, unlike in a form, a plus stands for itself.
      return URLDecoder.decode(segment.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException _) {
      throw invalid("Failed to decode '%s': each %% must have two hex digits after it.", segment);
    }
  }
}
