package dev.millrace.nn.training;

import dev.millrace.Rng;
import dev.millrace.Tf;
import java.util.Iterator;

/** Examples in batches of a size, in an order that each pass draws as it starts. */
public record Shuffled(Columns examples, int size, Rng rng) implements Iterable<Columns> {
  @Override
  public Iterator<Columns> iterator() {
    return examples.pieces(size, rng.shuffle(Tf.range(examples.size())));
  }
}
