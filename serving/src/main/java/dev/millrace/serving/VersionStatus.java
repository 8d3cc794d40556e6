package dev.millrace.serving;

import dev.millrace.types.MillraceException;
import java.util.Optional;

/**
 * What has become of one version of a model.
 *
 * @param number the name of its folder
 * @param state whether it takes calls
 * @param failure why it could not be loaded, if its state is {@link State#FAILED}
 */
public record VersionStatus(long number, State state, Optional<MillraceException> failure) {
  /** The stages of a version's life. */
  public enum State {
    /** It is being read and warmed up. */
    LOADING,
    /** It takes calls. */
    AVAILABLE,
    /** It could not be loaded, and is tried again for as long as it is wanted. */
    FAILED,
    /** It has been replaced, and only finishes the calls that it had. */
    RETIRED
  }
}
