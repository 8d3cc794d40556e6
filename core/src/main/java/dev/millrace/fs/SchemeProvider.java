package dev.millrace.fs;

/**
 * A service that brings a scheme along with its jar. Providers are looked for when a scheme is
 * first used that nothing has registered, so creating one should cost nothing.
 */
public interface SchemeProvider {
  /** Returns the scheme, such as {@code s3}. */
  String scheme();

  /** Creates the scheme's driver, when the first name with that scheme is used. */
  FileDriver createDriver();
}
