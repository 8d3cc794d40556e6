package dev.millrace.kernel.dense;

import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** The plans that one kernel has made for the few sets of shapes that it saw last. */
final class PlanCache<T> {
  private static final int CAPACITY = 8;

  private record Entry<T>(List<Shape> shapes, T plan) {}

  private final Function<List<Shape>, T> planner;
  private volatile List<Entry<T>> entries = List.of();

  /** Creates a cache for pairs of shapes. */
  PlanCache(BiFunction<Shape, Shape, T> planner) {
    this((List<Shape> shapes) -> planner.apply(shapes.get(0), shapes.get(1)));
  }

  private PlanCache(Function<List<Shape>, T> planner) {
    this.planner = planner;
  }

  static <T> PlanCache<T> ofLists(Function<List<Shape>, T> planner) {
    return new PlanCache<>(planner);
  }

  /** Like {@link #get(List)}, but allocates nothing for a pair that has a plan. */
  T get(Shape first, Shape second) {
    List<Entry<T>> known = entries;
    for (int i = 0; i < known.size(); i++) {
      Entry<T> entry = known.get(i);
      if (entry.shapes.get(0).equals(first) && entry.shapes.get(1).equals(second)) {
        return entry.plan;
      }
    }
    return get(List.of(first, second));
  }

  /** Racing callers may each make a plan, and one of them is kept. */
  T get(List<Shape> shapes) {
    List<Entry<T>> known = entries;
    for (Entry<T> entry : known) {
      if (entry.shapes.equals(shapes)) {
        return entry.plan;
      }
    }
    T plan = planner.apply(shapes);
    List<Entry<T>> next = new ArrayList<>(known.subList(0, Math.min(known.size(), CAPACITY - 1)));
    next.addFirst(new Entry<>(shapes, plan));
    entries = next;
    return plan;
  }
}
