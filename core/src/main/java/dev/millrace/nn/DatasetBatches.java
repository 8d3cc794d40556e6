package dev.millrace.nn;

import static dev.millrace.host.Arguments.require;

import dev.millrace.TensorSpec;
import dev.millrace.data.Dataset;
import dev.millrace.data.Element;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** A dataset of inputs and labels, as batches. */
final class DatasetBatches implements Iterable<Batch> {
  private static final Set<String> LABEL_NAMES =
      Set.of("1", "y", "label", "labels", "target", "targets");

  private final Dataset dataset;
  private final int labels;

  DatasetBatches(Dataset dataset) {
    List<TensorSpec> specs = dataset.elementSpec();
    List<TensorSpec> found =
        specs.stream().filter(spec -> LABEL_NAMES.contains(spec.name())).toList();
    require(
        specs.size() == 2 && found.size() == 1,
        "Cannot tell the inputs and the labels among %s. Map each element to Element.of(inputs, labels).",
        specs);
    require(
        specs.stream().noneMatch(spec -> spec.shape().rank() == 0),
        "The elements are %s, but must be batches. Call batch(size) on the dataset.",
        specs);
    this.dataset = dataset;
    this.labels = specs.indexOf(found.getFirst());
  }

  @Override
  public Iterator<Batch> iterator() {
    return Batch.from(dataset, this::toBatch).iterator();
  }

  /** Unlike an iterator, this ends the pass at once if a step fails. */
  @Override
  public void forEach(Consumer<? super Batch> action) {
    dataset.forEach(element -> action.accept(toBatch(element)));
  }

  private Batch toBatch(Element element) {
    return new Batch(element.get(1 - labels), element.get(labels));
  }
}
