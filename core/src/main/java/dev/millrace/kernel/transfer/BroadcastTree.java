package dev.millrace.kernel.transfer;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.DeviceName;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A broadcast down binary trees: one over the tasks, if there are several, and then one over the
 * devices of each task. Shapes and keys are TensorFlow's, so that its workers can take part.
 */
final class BroadcastTree {
  private BroadcastTree() {}

  /** Returns the broadcast tensor, after passing it on. Only the source has a {@code value}. */
  static HostTensor pass(Round round, int source, Shape shape, @Nullable HostTensor value) {
    require(
        source >= 0 && source < round.size(),
        "The source has rank %d in a group of %d.",
        source,
        round.size());
    Map<DeviceName, List<Integer>> ranksByTask = new LinkedHashMap<>();
    for (int rank = 0; rank < round.size(); rank++) {
      ranksByTask
          .computeIfAbsent(
              DeviceName.parse(round.devices().get(rank)).taskName(), _ -> new ArrayList<>())
          .add(rank);
    }
    List<List<Integer>> trees = new ArrayList<>(ranksByTask.values());
    if (trees.size() > 1) {
      trees.addFirst(trees.stream().map(ranks -> ranks.get(root(ranks, source))).toList());
    }
    HostTensor held = value;
    for (int tree = 0; tree < trees.size(); tree++) {
      List<Integer> ranks = trees.get(tree);
      int self = ranks.indexOf(round.rank());
      if (self < 0) {
        continue;
      }
      int root = root(ranks, source);
      if (held == null) {
        int parent = parent(self, root);
        held =
            round
                .fetch(tree + ":" + parent + ":" + self, ranks.get(parent), Storage.sizeOf(shape))
                .reshape(shape);
      }
      for (int child = 0; child < ranks.size(); child++) {
        if (child != root && parent(child, root) == self) {
          round.offer(tree + ":" + self + ":" + child, held);
        }
      }
    }
    return Objects.requireNonNull(held);
  }

  private static int root(List<Integer> ranks, int source) {
    return Math.max(ranks.indexOf(source), 0);
  }

  /** A root other than the first position feeds the first two, and the rest is shifted by one. */
  private static int parent(int position, int root) {
    return root == 0 ? (position - 1) / 2 : position < 2 ? root : position / 2 - 1;
  }
}
