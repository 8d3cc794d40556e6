package dev.millrace.nn.training;

import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.ConcreteFunction;
import dev.millrace.Index;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.data.Dataset;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Any kind of batch: named tensors that have the same examples along their first axes. */
public record Columns(List<String> names, List<Tensor> tensors) {
  public Columns {
    require(!tensors.isEmpty(), "A batch needs at least one tensor.");
    Tensor first = tensors.getFirst();
    for (int i = 0; i < tensors.size(); i++) {
      Tensor tensor = tensors.get(i);
      require(tensor.rank() > 0, "'%s' is a scalar, but needs an axis of examples.", names.get(i));
      require(
          tensor.shape().size(0) == first.shape().size(0),
          "'%s' and '%s' need the same number of examples along their first axes, but have shapes %s and %s.",
          names.getFirst(),
          names.get(i),
          first.shape(),
          tensor.shape());
    }
  }

  public static Columns of(Map<String, Tensor> named) {
    var sorted = new TreeMap<>(named);
    return new Columns(List.copyOf(sorted.keySet()), List.copyOf(sorted.values()));
  }

  /** Returns a view of a dataset of batches. */
  public static Iterable<Columns> from(Dataset dataset) {
    List<TensorSpec> specs = dataset.elementSpec();
    require(
        specs.stream().noneMatch(spec -> spec.shape().rank() == 0),
        "The elements are %s, but must be batches. Call batch(size) on the dataset.",
        specs);
    return new Adapted<>(
        dataset,
        element ->
            new Columns(
                element.names(),
                IntStream.range(0, element.size()).mapToObj(element::get).toList()));
  }

  /** Traces a function of named tensors. */
  @CanIgnoreReturnValue
  public static <R> ConcreteFunction<R> trace(
      List<TensorSpec> specs, Function<Map<String, Tensor>, R> function) {
    List<String> names = specs.stream().map(TensorSpec::name).toList();
    require(
        names.stream().distinct().count() == names.size(),
        "Each input needs a name of its own, but they are %s.",
        names);
    return Tf.functionOfList(tensors -> function.apply(named(names, tensors)))
        .trace(specs.toArray(TensorSpec[]::new));
  }

  static Map<String, Tensor> named(List<String> names, List<Tensor> tensors) {
    Map<String, Tensor> named = LinkedHashMap.newLinkedHashMap(names.size());
    for (int i = 0; i < names.size(); i++) {
      named.put(names.get(i), tensors.get(i));
    }
    return Collections.unmodifiableMap(named);
  }

  public Map<String, Tensor> toMap() {
    return named(names, tensors);
  }

  public int size() {
    return tensors.getFirst().shape().dim(0);
  }

  public Iterable<Columns> split(int size) {
    return () -> pieces(size, Tf.range(size()));
  }

  /** Returns the examples whose numbers {@code order} lists, in batches of {@code size}. */
  Iterator<Columns> pieces(int size, Tensor order) {
    return LongStream.iterate(0, start -> start < size(), start -> start + size)
        .mapToObj(start -> order.slice(Index.range(start, Math.min(start + size, size()))))
        .map(this::gather)
        .iterator();
  }

  private Columns gather(Tensor rows) {
    var picked = new Tensor[tensors.size()];
    Arrays.setAll(picked, i -> tensors.get(i).gather(rows));
    return new Columns(names, List.of(picked));
  }
}
