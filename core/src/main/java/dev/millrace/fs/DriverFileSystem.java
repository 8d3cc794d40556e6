package dev.millrace.fs;

import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.WatchService;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.nio.file.spi.FileSystemProvider;
import java.util.List;
import java.util.Set;

/** A scheme's driver as a {@code java.nio} file system, which is open as long as the process. */
final class DriverFileSystem extends FileSystem {
  private final String scheme;
  private final FileDriver driver;
  private final DriverProvider provider;

  DriverFileSystem(String scheme, FileDriver driver) {
    this.scheme = scheme;
    this.driver = driver;
    this.provider = new DriverProvider(this);
  }

  String scheme() {
    return scheme;
  }

  FileDriver driver() {
    return driver;
  }

  DriverPath root() {
    return new DriverPath(this, scheme + "://", List.of());
  }

  @Override
  public Path getPath(String first, String... more) {
    String text = first;
    for (String part : more) {
      text += text.isEmpty() || text.endsWith("/") ? part : "/" + part;
    }
    if (text.indexOf(0) >= 0) {
      throw new InvalidPathException(text, "Nul character not allowed");
    }
    String prefix = scheme + "://";
    boolean named = text.startsWith(prefix);
    String rest = named ? text.substring(prefix.length()) : text;
    String root = rest.startsWith("/") ? prefix + "/" : named ? prefix : "";
    return new DriverPath(this, root, FileName.split(rest));
  }

  @Override
  public FileSystemProvider provider() {
    return provider;
  }

  @Override
  public void close() {
    throw new UnsupportedOperationException("The file system of a scheme cannot be closed.");
  }

  @Override
  public boolean isOpen() {
    return true;
  }

  @Override
  public boolean isReadOnly() {
    return false;
  }

  @Override
  public String getSeparator() {
    return "/";
  }

  @Override
  public Iterable<Path> getRootDirectories() {
    return List.of(root());
  }

  @Override
  public Iterable<FileStore> getFileStores() {
    return List.of();
  }

  @Override
  public Set<String> supportedFileAttributeViews() {
    return Set.of("basic");
  }

  /** Java's patterns are matched against the path without its scheme. */
  @Override
  public PathMatcher getPathMatcher(String syntaxAndPattern) {
    PathMatcher local = FileSystems.getDefault().getPathMatcher(syntaxAndPattern);
    return path -> {
      FileName parts = FileName.parse(path.toString());
      return local.matches(Path.of(parts.host() + parts.path()));
    };
  }

  @Override
  public UserPrincipalLookupService getUserPrincipalLookupService() {
    throw new UnsupportedOperationException(root() + " has no users.");
  }

  @Override
  public WatchService newWatchService() {
    throw new UnsupportedOperationException(root() + " cannot be watched.");
  }

  @Override
  public String toString() {
    return root().toString();
  }
}
