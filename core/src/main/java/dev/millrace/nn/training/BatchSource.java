package dev.millrace.nn.training;

import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.bridge.Bridge;
import dev.millrace.data.Dataset;
import dev.millrace.data.Element;
import dev.millrace.data.bridge.DatasetBridge;
import dev.millrace.kernel.data.HostDataset;
import dev.millrace.kernel.data.PipelineSeeds;
import dev.millrace.types.DType;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The batches of one epoch, with all that is known to decide them.
 *
 * @param seeds those of a dataset's shuffles, in a copy that no other pass over it moves on
 * @param rngs the states of the {@code Rng}s that a pass draws on
 * @param drawsAtStart whether the pass has drawn all that it will once it gives its first batch
 * @param pass reads the batches
 */
public record BatchSource(
    PipelineSeeds seeds, List<Variable> rngs, boolean drawsAtStart, Consumer<Consumer<Item>> pass) {
  private static final TensorSpec RNG_STATE = TensorSpec.of("rng_state", DType.INT64, 3);

  /**
   * How to read a pass's elements.
   *
   * @param plain gives the columns of an element that is a batch as it stands, or else the element
   */
  private record Reader(Function<Object, Columns> toBatch, UnaryOperator<Object> plain) {}

  /** An element whose batch is made only when it is asked for. */
  static final class Item {
    private final Object element;
    private final Reader reader;
    private @Nullable Columns batch;

    private Item(Object element, Reader reader) {
      this.element = element;
      this.reader = reader;
    }

    Columns batch() {
      if (batch == null) {
        batch = reader.toBatch.apply(element);
      }
      return batch;
    }

    /** Prefers the element to its batch, since the user's function may add noise. */
    long fingerprint() {
      if (element instanceof Element parts) {
        return Fingerprints.of(DatasetBridge.components(parts));
      }
      Columns known = reader.plain.apply(element) instanceof Columns given ? given : batch();
      return Fingerprints.of(known.tensors());
    }
  }

  public static BatchSource of(Iterable<Columns> batches, UnaryOperator<Object> plain) {
    return of(batches, new Reader(Columns.class::cast, plain));
  }

  private static BatchSource of(Iterable<?> elements, Reader reader) {
    return switch (elements) {
      case Dataset dataset -> of(dataset, reader);
      case Adapted<?, ?> inner ->
          of(inner.elements(), new Reader(reader.toBatch.compose(inner::adapt), reader.plain));
      case Shuffled shuffled ->
          new BatchSource(
              PipelineSeeds.NONE, List.of(shuffled.rng().state()), true, pass(elements, reader));
      default -> new BatchSource(PipelineSeeds.NONE, List.of(), true, pass(elements, reader));
    };
  }

  private static BatchSource of(Dataset dataset, Reader reader) {
    HostDataset host = DatasetBridge.host(dataset);
    PipelineSeeds seeds = PipelineSeeds.copyOf(host);
    Dataset own = DatasetBridge.dataset(seeds.applyTo(host), DatasetBridge.form(dataset));
    List<Variable> rngs =
        PipelineSeeds.rngStates(host).stream()
            .map(handle -> Bridge.variable(handle, RNG_STATE, false))
            .toList();
    return new BatchSource(seeds, rngs, false, pass(own, reader));
  }

  /** Unlike an iterator, {@code forEach} ends a dataset's pass at once if a step fails. */
  private static Consumer<Consumer<Item>> pass(Iterable<?> elements, Reader reader) {
    return action -> elements.forEach(element -> action.accept(new Item(element, reader)));
  }

  /** Returns the states of the {@link #rngs}, one after another. */
  long[] rngStates() {
    return rngs.stream().flatMapToLong(rng -> Arrays.stream(rng.value().toLongArray())).toArray();
  }

  void setRngStates(long[] states) {
    int size = RNG_STATE.shape().dim(0);
    for (int i = 0; i < rngs.size(); i++) {
      rngs.get(i).assign(Tf.tensor(Arrays.copyOfRange(states, i * size, (i + 1) * size)));
    }
  }
}
