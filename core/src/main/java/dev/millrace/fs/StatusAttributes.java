package dev.millrace.fs;

import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A file's status, as {@code java.nio} wants it. */
record StatusAttributes(FileStatus status) implements BasicFileAttributes {
  record View(Path path) implements BasicFileAttributeView {
    @Override
    public String name() {
      return "basic";
    }

    @Override
    public BasicFileAttributes readAttributes() throws IOException {
      return new StatusAttributes(DriverProvider.status(path));
    }

    /** A driver keeps its own times. Refusing would fail every move from another file system. */
    @Override
    public void setTimes(
        @Nullable FileTime modified, @Nullable FileTime accessed, @Nullable FileTime created) {}
  }

  static <A extends BasicFileAttributes> A as(Class<A> type, FileStatus status) {
    if (type != BasicFileAttributes.class) {
      throw new UnsupportedOperationException("There are only basic attributes, not " + type);
    }
    return type.cast(new StatusAttributes(status));
  }

  /** Returns the attributes that a list such as {@code basic:size,isDirectory} names. */
  Map<String, Object> select(String list) {
    int colon = list.indexOf(':');
    if (colon >= 0 && !list.startsWith("basic:")) {
      throw new UnsupportedOperationException("There are only basic attributes, not " + list);
    }
    var all =
        new HashMap<String, Object>(
            Map.of(
                "size", size(),
                "lastModifiedTime", lastModifiedTime(),
                "lastAccessTime", lastAccessTime(),
                "creationTime", creationTime(),
                "isDirectory", isDirectory(),
                "isRegularFile", isRegularFile(),
                "isSymbolicLink", false,
                "isOther", false));
    List<String> names = List.of(list.substring(colon + 1).split(",", -1));
    if (!names.contains("*")) {
      all.keySet().retainAll(names);
    }
    return all;
  }

  @Override
  public FileTime lastModifiedTime() {
    return FileTime.from(status.modifiedNanos(), TimeUnit.NANOSECONDS);
  }

  @Override
  public FileTime lastAccessTime() {
    return lastModifiedTime();
  }

  @Override
  public FileTime creationTime() {
    return lastModifiedTime();
  }

  @Override
  public boolean isRegularFile() {
    return !status.isDirectory();
  }

  @Override
  public boolean isDirectory() {
    return status.isDirectory();
  }

  @Override
  public boolean isSymbolicLink() {
    return false;
  }

  @Override
  public boolean isOther() {
    return false;
  }

  @Override
  public long size() {
    return status.length();
  }

  @Override
  public @Nullable Object fileKey() {
    return null;
  }
}
