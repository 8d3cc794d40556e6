package dev.millrace.fs;

import dev.millrace.types.MillraceException;
import org.jspecify.annotations.Nullable;

/**
 * How the deletion of a tree went.
 *
 * @param failure the first reason why something is left, or null if nothing is
 */
public record Deletion(
    long undeletedFiles, long undeletedDirectories, @Nullable MillraceException failure) {
  /** Nothing is left. */
  public static final Deletion COMPLETE = new Deletion(0, 0, null);

  /** Throws the failure, if there was one, with both counts in its message. */
  public void orThrow() {
    if (failure != null) {
      throw failure
          .code()
          .error(
              failure,
              "%s Not deleted: %d files and %d folders.",
              failure.getMessage(),
              undeletedFiles,
              undeletedDirectories);
    }
  }

  Deletion plus(Deletion other) {
    return new Deletion(
        undeletedFiles + other.undeletedFiles,
        undeletedDirectories + other.undeletedDirectories,
        failure != null ? failure : other.failure);
  }
}
