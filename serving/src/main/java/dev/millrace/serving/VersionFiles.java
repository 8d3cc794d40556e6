package dev.millrace.serving;

import dev.millrace.fs.FileOps;
import dev.millrace.fs.errors.FileErrors;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The files of one version at one moment. Two of these differ if a copy was under way between. */
record VersionFiles(Path folder, Set<Entry> entries) {
  private static final Pattern NUMBER = Pattern.compile("0*[0-9]{1,18}");
  private static final List<String> GRAPHS = List.of("saved_model.pb", "saved_model.pbtxt");
  private static final List<String> FOLDERS = List.of("variables", "assets", "assets.extra");
  private static final int MAX_DEPTH = 8;

  record Entry(Path file, long size, FileTime modified) {}

  /** Returns the path of each version, highest first. */
  static NavigableMap<Long, Path> versionsIn(Path base) {
    NavigableMap<Long, Path> versions = new TreeMap<>(Comparator.reverseOrder());
    List<String> names = FileOps.list(base);
    for (String name : names) {
      if (NUMBER.matcher(name).matches()) {
        versions.putIfAbsent(Long.parseLong(name), base.resolve(name));
      }
    }
    if (versions.isEmpty() && GRAPHS.stream().anyMatch(names::contains)) {
      versions.put(1L, base);
    }
    return versions;
  }

  /** Lists only what is part of a SavedModel, since logs beside it may never stop changing. */
  static VersionFiles of(Path folder) {
    Set<Entry> entries = new HashSet<>();
    for (String name : FileOps.list(folder)) {
      if (GRAPHS.contains(name) || FOLDERS.contains(name)) {
        addFiles(folder.resolve(name), entries);
      }
    }
    return new VersionFiles(folder, entries);
  }

  private static void addFiles(Path root, Set<Entry> entries) {
    try (Stream<Path> tree = Files.walk(root, MAX_DEPTH, FileVisitOption.FOLLOW_LINKS)) {
      for (Path file : tree.toList()) {
        var attributes = Files.readAttributes(file, BasicFileAttributes.class);
        if (attributes.isRegularFile()) {
          entries.add(new Entry(file, attributes.size(), attributes.lastModifiedTime()));
        }
      }
    } catch (IOException e) {
      throw FileErrors.reading(root, e);
    } catch (UncheckedIOException e) {
      throw FileErrors.reading(root, Objects.requireNonNull(e.getCause()));
    }
  }
}
