package dev.millrace.kernel.data;

import dev.millrace.host.HostTensor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** How an op groups elements into batches. */
record BatchSize(long size, boolean dropsRemainder) {
  private static final int MOST_RESERVED = 1 << 16;

  static BatchSize of(DatasetNode node) {
    return new BatchSize(
        node.positive("batch_size"),
        node.has("drop_remainder") && node.scalar("drop_remainder").asBoolean());
  }

  /** Returns the cardinality of the batches, given that of the elements. */
  long countFor(long elements) {
    return elements < 0
        ? elements
        : dropsRemainder ? elements / size : Math.ceilDiv(elements, size);
  }

  /** Returns an iterator over what {@code combine} makes of each group of elements. */
  ElementIterator of(ElementIterator elements, Function<List<HostTensor[]>, HostTensor[]> combine) {
    return new Stage(elements) {
      @Override
      public HostTensor @Nullable [] next() {
        List<HostTensor[]> group = new ArrayList<>((int) Math.min(size, MOST_RESERVED));
        for (HostTensor[] element; group.size() < size && (element = source.next()) != null; ) {
          group.add(element);
        }
        return group.isEmpty() || (dropsRemainder && group.size() < size)
            ? null
            : combine.apply(group);
      }
    };
  }
}
