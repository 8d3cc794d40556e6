package dev.millrace.features;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.data.Dataset;
import dev.millrace.data.Element;
import dev.millrace.nn.Layer;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Supplier;

/** One pass over a dataset, from which any number of layers learn. */
final class Adaptation {
  private record Source(String column, Statistic statistic) {}

  private final IdentityHashMap<Layer, Statistic> statistics = new IdentityHashMap<>();
  private final List<Source> sources = new ArrayList<>();

  /** Adapts one layer to a dataset of one component. */
  static void run(Layer layer, Supplier<Statistic> start, Dataset values) {
    List<TensorSpec> specs = values.elementSpec();
    require(
        specs.size() == 1,
        "A layer adapts to one column, but the dataset has %s. Choose one with map(row -> row.get(name)), or use Features.",
        specs);
    var adaptation = new Adaptation();
    adaptation.add(specs.getFirst().name(), layer, start);
    adaptation.run(values);
  }

  /** Adapts one layer to the values of a tensor. */
  static void run(Statistic statistic, Tensor values) {
    require(!values.isSymbolic(), "A layer cannot adapt while a function is traced.");
    require(values.shape().elementCount() > 0, "There are no values to adapt to.");
    statistic.add(values);
    statistic.finish();
  }

  /** Has a layer learn from a column. A layer that is added twice learns from both columns. */
  void add(String column, Layer layer, Supplier<Statistic> start) {
    sources.add(new Source(column, statistics.computeIfAbsent(layer, _ -> start.get())));
  }

  boolean isEmpty() {
    return sources.isEmpty();
  }

  void run(Dataset data) {
    require(!Tf.isTracing(), "A layer cannot adapt while a function is traced.");
    require(
        data.cardinality() != Dataset.INFINITE,
        "The dataset never ends. Adapt before repeat(), or to take(count).");
    boolean isRows = data.elementSpec().stream().allMatch(spec -> spec.shape().rank() == 0);
    boolean hasValues = false;
    // Rows are batched only for speed: no statistic depends on where the batches end.
    try (var elements = (isRows ? data.batch(1024) : data).iterator()) {
      while (elements.hasNext()) {
        hasValues |= add(elements.next());
      }
    }
    require(hasValues, "There are no values to adapt to: the dataset is empty.");
    statistics.values().forEach(Statistic::finish);
  }

  private boolean add(Element element) {
    boolean hasValues = false;
    for (Source source : sources) {
      Tensor values = element.get(source.column);
      try {
        source.statistic.add(values);
      } catch (MillraceException e) {
        throw element.size() > 1 ? e.at("Column '" + source.column + "'") : e;
      }
      hasValues |= values.shape().elementCount() > 0;
    }
    return hasValues;
  }

  static void requireDone(boolean isAdapted, String layer) {
    if (!isAdapted) {
      throw StatusCode.FAILED_PRECONDITION.error(
          "The %s layer has not been adapted. Call adapt with the training data, or restore a checkpoint that lists it, before using it.",
          layer);
    }
  }

  /**
   * Later layers have weights for the present indices and scales, which would silently be wrong.
   */
  static void requireNotDone(boolean isAdapted, String layer) {
    if (isAdapted) {
      throw StatusCode.FAILED_PRECONDITION.error(
          "The %s layer is adapted already. To learn from other data, make a new one.", layer);
    }
  }
}
