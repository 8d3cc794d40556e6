package dev.millrace.fs;

/** What a writer does with a file that exists already. Each mode creates one that does not. */
public enum WriteMode {
  /** Empties it. */
  REPLACE,
  /** Keeps its content, and adds to that. */
  APPEND,
  /** Fails with ALREADY_EXISTS. On an object store that can be as late as the close. */
  CREATE_NEW
}
