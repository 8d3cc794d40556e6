package dev.millrace.kernel.signal;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps the plan that a kernel made last, since its next run nearly always needs the same one. */
final class LastPlan<K, P> {
  private record Entry<K, P>(K key, P plan) {}

  private final Function<K, P> planner;
  private volatile @Nullable Entry<K, P> last;

  LastPlan(Function<K, P> planner) {
    this.planner = planner;
  }

  P get(K key) {
    Entry<K, P> entry = last;
    if (entry == null || !entry.key().equals(key)) {
      entry = new Entry<>(key, planner.apply(key));
      last = entry;
    }
    return entry.plan();
  }
}
