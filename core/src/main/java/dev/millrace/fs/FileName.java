package dev.millrace.fs;

import java.util.ArrayList;
import java.util.List;

/**
 * The parts of {@code scheme://host/path}. A name without a scheme is all path.
 *
 * @param path empty, or with its leading slash if there is a scheme
 */
record FileName(String scheme, String host, String path) {
  private static final String MARK = "://";

  static FileName parse(String name) {
    int mark = name.indexOf(MARK);
    if (mark < 0 || !isScheme(name.substring(0, mark))) {
      return new FileName("", "", name);
    }
    int host = mark + MARK.length();
    int slash = name.indexOf('/', host);
    int path = slash < 0 ? name.length() : slash;
    return new FileName(name.substring(0, mark), name.substring(host, path), name.substring(path));
  }

  static boolean isScheme(String text) {
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      boolean letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
      if (!letter && (i == 0 || "0123456789.+-".indexOf(c) < 0)) {
        return false;
      }
    }
    return !text.isEmpty();
  }

  /** Returns {@code scheme://}, or nothing. */
  String prefix() {
    return scheme.isEmpty() ? "" : scheme + MARK;
  }

  /** Collapses the slashes of an absolute path, and resolves {@code .} and {@code ..}. */
  static String clean(String path) {
    return "/" + String.join("/", withoutDots(split(path), true));
  }

  static List<String> split(String path) {
    var names = new ArrayList<>(List.of(path.split("/", -1)));
    names.removeIf(String::isEmpty);
    return names;
  }

  static List<String> withoutDots(List<String> names, boolean absolute) {
    var kept = new ArrayList<String>();
    for (String name : names) {
      if (!name.equals("..")) {
        if (!name.equals(".")) {
          kept.add(name);
        }
      } else if (!kept.isEmpty() && !kept.getLast().equals("..")) {
        kept.removeLast();
      } else if (!absolute) {
        kept.add(name);
      }
    }
    return kept;
  }
}
