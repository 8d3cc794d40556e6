package dev.millrace.nn;

import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.nn.checks.Arguments;
import dev.millrace.nn.training.Adapted;
import dev.millrace.nn.training.Columns;
import dev.millrace.nn.training.Shuffled;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Batches whose inputs, labels and weights are tensors under names, with the examples along the
 * first axis of each. A {@code Dataset} of named components serves a {@link Trainer} as well.
 *
 * {@snippet :
 * var table = Map.of("usage", usage, "city", city, "churned", churned);
 * trainer.fit(NamedBatches.shuffled(table, 64, Rng.seeded(1)), 10);
 * }
 */
public final class NamedBatches implements Iterable<Map<String, Tensor>> {
  private final Iterable<Map<String, Tensor>> batches;

  private NamedBatches(Iterable<Map<String, Tensor>> batches) {
    this.batches = batches;
  }

  /** Returns a view of batches that are cut already. Each pass over it is a pass over them. */
  public static NamedBatches of(Iterable<Map<String, Tensor>> batches) {
    return batches instanceof NamedBatches named ? named : new NamedBatches(batches);
  }

  /** Cuts all examples, in order, into batches of {@code size}. The last may be smaller. */
  public static NamedBatches split(Map<String, Tensor> examples, int size) {
    Arguments.positive("batch size", size);
    return new NamedBatches(new Adapted<>(Columns.of(examples).split(size), Columns::toMap));
  }

  /** Like {@link #split}, in a new random order for each pass, as {@link Batch#shuffled} is. */
  public static NamedBatches shuffled(Map<String, Tensor> examples, int size, Rng rng) {
    Arguments.positive("batch size", size);
    return new NamedBatches(
        new Adapted<>(new Shuffled(Columns.of(examples), size, rng), Columns::toMap));
  }

  /** Returns what this is a view of, where a trainer finds the random state of a shuffle. */
  Iterable<Map<String, Tensor>> source() {
    return batches;
  }

  @Override
  public Iterator<Map<String, Tensor>> iterator() {
    return batches.iterator();
  }

  @Override
  public void forEach(Consumer<? super Map<String, Tensor>> action) {
    batches.forEach(action);
  }
}
