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
    for (int i = 0; i < parts.length; i++) {
      var part = new NamePattern(parts[i]);
      String separator = i < parts.length - 1 ? "/" : "";
      String plain = part.plainName();
      listed = plain == null;
      var deeper = new ArrayList<String>();
      for (String folder : found) {
        for (String name : plain == null ? children(folder, resolver) : List.of(plain)) {
          if (part.matches(name)) {
            deeper.add(folder + name + separator);
          }
        }
      }
      found = deeper;
    }
    boolean known = listed;
    return found.stream().filter(name -> known || exists(name, resolver)).sorted(ORDER).toList();
  }

  private static boolean exists(String name, Function<String, Path> resolver) {
    Path path = resolver.apply(name);
    return FileOps.exists(path) && (!name.endsWith("/") || FileOps.stat(path).isDirectory());
  }

  private static List<String> children(String folder, Function<String, Path> resolver) {
    Path path = resolver.apply(folder.isEmpty() ? "." : folder);
    try {
      return FileOps.list(path);
    } catch (MillraceException e) {
      if (e.code() == StatusCode.NOT_FOUND
          || (e.code() == StatusCode.FAILED_PRECONDITION
              && Place.of(path).kind() != Place.Kind.DIRECTORY)) {
        return List.of();
      }
      throw e;
    }
  }
}
