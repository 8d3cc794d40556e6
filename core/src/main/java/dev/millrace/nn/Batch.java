package dev.millrace.nn;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.nn.checks.Arguments;
import dev.millrace.nn.training.Adapted;
import dev.millrace.nn.training.Columns;
import dev.millrace.nn.training.Shuffled;
import java.util.List;
import java.util.function.Function;

/**
 * Some examples to train on or to evaluate, along the first axis of both tensors. For more than
 * these two, see {@link NamedBatches}.
 *
 * @param inputs what the model is called with
 * @param labels what its output is compared with
 */
public record Batch(Tensor inputs, Tensor labels) {
  private static final List<String> BY_POSITION = List.of("0", "1");

  /** Creates a batch, after checking that there are as many labels as inputs. */
  public Batch {
    require(
        inputs.rank() > 0 && labels.rank() > 0 && inputs.shape().size(0) == labels.shape().size(0),
        "Inputs and labels need the same number of examples along their first axes, but have shapes %s and %s.",
        inputs.shape(),
        labels.shape());
  }

  /** Returns the number of examples. */
  public int size() {
    return inputs.shape().dim(0);
  }

  /** Cuts the examples, in order, into batches of {@code size}. The last may be smaller. */
  public Iterable<Batch> split(int size) {
    Arguments.positive("batch size", size);
    return new Adapted<>(columns().split(size), Batch::of);
  }

  /**
   * Like {@link #split}, in a new random order for each pass. A checkpoint of the {@link Trainer},
   * or one that holds {@link Rng#state} between passes, brings back the orders that follow.
   */
  public Iterable<Batch> shuffled(int size, Rng rng) {
    Arguments.positive("batch size", size);
    return new Adapted<>(new Shuffled(columns(), size, rng), Batch::of);
  }

  private static Batch of(Columns columns) {
    return new Batch(columns.tensors().get(0), columns.tensors().get(1));
  }

  Columns columns() {
    return new Columns(BY_POSITION, List.of(inputs, labels));
  }

  /** Returns a view of any elements as batches. Each pass over it is a pass over them. */
  public static <T> Iterable<Batch> from(Iterable<T> elements, Function<? super T, Batch> toBatch) {
    @SuppressWarnings("unchecked") // A view has the elements of its source.
    Iterable<T> source =
        elements instanceof NamedBatches named ? (Iterable<T>) named.source() : elements;
    return new Adapted<>(source, toBatch);
  }
}
