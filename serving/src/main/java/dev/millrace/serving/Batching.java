package dev.millrace.serving;

import static dev.millrace.host.Arguments.require;

import java.util.HashSet;
import java.util.Set;

/**
 * Says which waiting calls are merged along their first dimension. Calls are never held back to
 * fill a batch, and only those whose other dimensions are equal are merged.
 *
 * @param maxRows the most rows in a batch; a call with more runs alone
 * @param forced the signatures that are merged even where Millrace cannot prove that their rows are
 *     independent
 */
public record Batching(int maxRows, Set<String> forced) {
  /** Checks the limit, and copies the names. */
  public Batching {
    require(maxRows >= 1, "A batch needs at least 1 row, not %d.", maxRows);
    forced = Set.copyOf(forced);
  }

  /** Merges up to 256 rows, for the signatures whose rows are provably independent. */
  public static Batching automatic() {
    return upTo(256);
  }

  /** Like {@link #automatic}, with another limit. */
  public static Batching upTo(int maxRows) {
    return new Batching(maxRows, Set.of());
  }

  /** Runs each call alone. */
  public static Batching off() {
    return upTo(1);
  }

  /**
   * Merges the calls of a signature on your word that its rows are independent. The calls of a
   * batch that fails are run again, so it should not change the model's state.
   */
  public Batching forcing(String signature) {
    var names = new HashSet<>(forced);
    names.add(signature);
    return new Batching(maxRows, names);
  }
}
