package dev.millrace.runtime;

import dev.millrace.compiler.Pipeline;
import dev.millrace.graph.Computation;
import dev.millrace.host.HostTensor;
import dev.millrace.host.HostVariable;
import dev.millrace.runtime.events.Span;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The plans of one program, by argument shapes. The first few sets of shapes get a plan of their
 * own at once. Later ones share a plan for their common pattern until they have come often enough.
 */
final class PlanCache {
  private static final int IMMEDIATE_PLANS = 4;
  private static final int MAX_PLANS = 16;
  private static final int MAX_COUNTED_SHAPES = 256;

  /** A plan, and what must hold for it to be used. */
  private static final class Entry {
    final Shape[] shapes;
    final HostVariable[] shaped;
    final Plan plan;

    Entry(List<Shape> shapes, List<HostVariable> shaped, Plan plan) {
      this.shapes = shapes.toArray(Shape[]::new);
      this.shaped = shaped.toArray(HostVariable[]::new);
      this.plan = plan;
    }

    boolean fits(HostTensor[] arguments) {
      for (int i = 0; i < shapes.length; i++) {
        if (!shapes[i].isCompatibleWith(arguments[i].shape())) {
          return false;
        }
      }
      return isCurrent();
    }

    boolean isCurrent() {
      for (HostVariable variable : shaped) {
        if (!variable.hasFirstShape()) {
          return false;
        }
      }
      return true;
    }
  }

  private final Scope scope;
  private final Pipeline pipeline;
  private final Computation general;
  private final HostVariable[] folded;
  private final Map<List<Shape>, AtomicInteger> visits = new ConcurrentHashMap<>();
  private volatile List<Entry> exact = List.of();
  private volatile @Nullable Entry shared;
  private volatile int visitsNeeded = 16;

  PlanCache(Scope scope, Pipeline pipeline, Pipeline.Result general) {
    this.scope = scope;
    this.pipeline = pipeline;
    this.general = general.computation();
    this.folded = general.assumed().toArray(HostVariable[]::new);
  }

  Computation general() {
    return general;
  }

  /** Tells whether every variable that was folded into these plans still has that value. */
  boolean isCurrent() {
    for (HostVariable variable : folded) {
      if (!variable.isUnchanged()) {
        return false;
      }
    }
    return true;
  }

  Plan planFor(HostTensor[] arguments) {
    Plan plan = findExact(arguments);
    if (plan != null) {
      return plan;
    }
    List<Shape> shapes = Arrays.stream(arguments).map(HostTensor::shape).toList();
    if (exact.size() < IMMEDIATE_PLANS || isFrequent(shapes)) {
      return addExact(arguments, shapes);
    }
    Entry entry = shared;
    return entry != null && entry.fits(arguments) ? entry.plan : widenShared(arguments, shapes);
  }

  private @Nullable Plan findExact(HostTensor[] arguments) {
    List<Entry> entries = exact;
    for (int i = 0; i < entries.size(); i++) {
      if (entries.get(i).fits(arguments)) {
        return entries.get(i).plan;
      }
    }
    return null;
  }

  private boolean isFrequent(List<Shape> shapes) {
    if (visits.size() > MAX_COUNTED_SHAPES) {
      visits.clear();
    }
    return visits.computeIfAbsent(shapes, _ -> new AtomicInteger()).incrementAndGet()
        >= visitsNeeded;
  }

  private synchronized Plan addExact(HostTensor[] arguments, List<Shape> shapes) {
    Plan existing = findExact(arguments);
    if (existing != null) {
      return existing;
    }
    List<Entry> entries = new ArrayList<>(exact);
    entries.removeIf(entry -> !entry.isCurrent());
    if (entries.size() == MAX_PLANS) {
      entries.removeFirst();
      // More shapes are in use than fit, so demand more calls before replacing another plan.
      visitsNeeded = Math.min(2 * visitsNeeded, 1 << 20);
    }
    entries.add(compile(shapes));
    visits.remove(shapes);
    exact = List.copyOf(entries);
    return entries.getLast().plan;
  }

  private synchronized Plan widenShared(HostTensor[] arguments, List<Shape> shapes) {
    Entry entry = shared;
    if (entry == null || !entry.fits(arguments)) {
      Shape[] pattern = shapes.toArray(Shape[]::new);
      for (Entry other : entry == null ? exact : List.of(entry)) {
        Arrays.setAll(pattern, i -> pattern[i].generalize(other.shapes[i]));
      }
      entry = compile(List.of(pattern));
      shared = entry;
    }
    return entry.plan;
  }

  private Entry compile(List<Shape> shapes) {
    try (Span span = Span.specializedCompilation(shapes)) {
      Pipeline.Result result = pipeline.specialized(general, shapes);
      Plan plan = PlanBuilder.build(scope, result.computation());
      span.succeed(result.computation().graph().nodes().size());
      return new Entry(shapes, result.assumed(), plan);
    }
  }
}
