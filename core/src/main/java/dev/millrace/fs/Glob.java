package dev.millrace.fs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/** Finds the names that match a pattern, by listing only where a part of it has wildcards. */
final class Glob {
  /** The order of the bytes, in which ops give strings. */
  static final Comparator<String> ORDER =
      (a, b) -> Arrays.compareUnsigned(a.getBytes(UTF_8), b.getBytes(UTF_8));

  private Glob() {}

  static String escape(String name) {
    var pattern = new StringBuilder();
    String text = withSlashes(name);
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      // A class works also where the backslash is a separator.
      switch (c) {
        case '*', '?', '[' -> pattern.append('[').append(c).append(']');
        case '\\' -> pattern.append("\\\\");
        default -> pattern.append(c);
      }
    }
    return pattern.toString();
  }

  private static String withSlashes(String name) {
    return FileName.parse(name).scheme().isEmpty() ? name.replace(File.separatorChar, '/') : name;
  }

  static List<String> matching(String pattern) {
    FileName parts = FileName.parse(pattern);
    if (Schemes.isRegistered(parts.scheme())) {
      Place place = Place.of(Schemes.path(pattern));
      List<String> found = place.askIfOffered("match", () -> place.driver().matching(place.key()));
      if (found != null) {
        String start = parts.prefix() + parts.host();
        return found.stream()
            .map(path -> path.startsWith(parts.prefix()) ? path : start + path)
            .sorted(ORDER)
            .toList();
      }
    }
    return byListing(pattern, Schemes::path);
  }

  static List<String> byListing(String pattern, Function<String, Path> resolver) {
    if (pattern.isEmpty()) {
      return List.of();
    }
    String prefix = FileName.parse(pattern).prefix();
    String[] parts = withSlashes(pattern).substring(prefix.length()).split("/", -1);
    List<String> found = List.of(prefix);
    boolean listed = false;
    boolean guessed = false;
    for (int i = 0; i < parts.length; i++) {
      var part = new NamePattern(parts[i]);
      String separator = i < parts.length - 1 ? "/" : "";
      String plain = part.plainName();
      var deeper = new ArrayList<String>();
      for (String folder : found) {
        List<String> names =
            plain != null
                ? List.of(plain)
                : children(resolver.apply(folder.isEmpty() ? "." : folder), guessed);
        for (String name : names) {
          if (part.matches(name)) {
            deeper.add(folder + name + separator);
          }
        }
      }
      found = deeper;
      listed = plain == null;
      guessed |= listed;
    }
    var matches = new ArrayList<String>();
    for (String name : found) {
      if (listed || exists(resolver.apply(name), name.endsWith("/"), guessed)) {
        matches.add(name);
      }
    }
    return matches.stream().sorted(ORDER).toList();
  }

  private static boolean exists(Path path, boolean asDirectory, boolean guessed) {
    try {
      return FileOps.exists(path) && (!asDirectory || FileOps.stat(path).isDirectory());
    } catch (MillraceException e) {
      if (isPassedOver(e, guessed)) {
        return false;
      }
      throw e;
    }
  }

  private static List<String> children(Path folder, boolean guessed) {
    try {
      return FileOps.list(folder);
    } catch (MillraceException e) {
      if (isPassedOver(e, guessed)
          || (e.code() == StatusCode.FAILED_PRECONDITION
              && Place.of(folder).kind() != Place.Kind.DIRECTORY)) {
        return List.of();
      }
      throw e;
    }
  }

  /**
   * A wildcard may lead into a closed folder such as lost+found, but one that is named must open.
   */
  private static boolean isPassedOver(MillraceException failure, boolean guessed) {
    return failure.code() == StatusCode.NOT_FOUND
        || (guessed && failure.code() == StatusCode.PERMISSION_DENIED);
  }
}
