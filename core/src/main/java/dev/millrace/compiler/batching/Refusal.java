package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Layout.Count;
import dev.millrace.compiler.batching.Layout.Extreme;
import dev.millrace.compiler.batching.Layout.Found;
import dev.millrace.compiler.batching.Layout.Mixed;
import dev.millrace.compiler.batching.Layout.Padded;
import dev.millrace.compiler.batching.Layout.Picks;
import dev.millrace.compiler.batching.Layout.Positions;
import dev.millrace.compiler.batching.Layout.Unproven;
import dev.millrace.graph.Node;
import org.jspecify.annotations.Nullable;

/** Ends a proof. Its message is the reason, as a sentence for the user. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String reason;

  Refusal(String reason) {
    super(reason, null, false, false);
    this.reason = reason;
  }

  Refusal(Node node, String problem) {
    this(sentence(node, problem));
  }

  String reason() {
    return reason;
  }

  static String sentence(Node node, String problem) {
    return node + " " + problem + ".";
  }

  /** Returns what is wrong with a tensor of this layout wherever it is used, or null. */
  static @Nullable String carriedBy(Layout layout) {
    return switch (layout) {
      case Extreme extreme -> extreme.reason();
      case Mixed mixed -> mixed.reason();
      case Unproven unproven -> unproven.reason();
      case Extents extents -> extents.reason();
      case Picks picks -> picks.reason();
      case Padded padded -> padded.reason();
      case Positions positions -> positions.reason();
      case Found found -> found.reason();
      case Count count -> count.reason();
      default -> null;
    };
  }
}
