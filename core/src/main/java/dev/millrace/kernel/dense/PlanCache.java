package dev.millrace.kernel.dense;

import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

/** The plans that one kernel has made for the few pairs of shapes that it saw last. */
final class PlanCache<T> {
  private static final int CAPACITY = 8;

  private record Entry<T>(Shape first, Shape second, T plan) {}

  private final BiFunction<Shape, Shape, T> planner;
  private volatile List<Entry<T>> entries = List.of();

  PlanCache(BiFunction<Shape, Shape, T> planner) {
    this.planner = planner;
  }

  /** Racing callers may each make a plan, and one of them is kept. */
  T get(Shape first, Shape second) {
    List<Entry<T>> known = entries;
    for (int i = 0; i < known.size(); i++) {
      Entry<T> entry = known.get(i);
      if (entry.first.equals(first) && entry.second.equals(second)) {
        return entry.plan;
      }
    }
    T plan = planner.apply(first, second);
    List<Entry<T>> next = new ArrayList<>(known.subList(0, Math.min(known.size(), CAPACITY - 1)));
    next.addFirst(new Entry<>(first, second, plan));
    entries = next;
    return plan;
  }
}
