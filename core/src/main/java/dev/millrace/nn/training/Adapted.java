package dev.millrace.nn.training;

import java.util.Iterator;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.StreamSupport;

/** Any elements as batches. A trainer looks behind it, to resume a pass over the elements. */
public record Adapted<T, B>(Iterable<T> elements, Function<? super T, B> function)
    implements Iterable<B> {
  @Override
  public Iterator<B> iterator() {
    return StreamSupport.stream(elements.spliterator(), false).<B>map(function).iterator();
  }

  /** Unlike an iterator, this ends a dataset's pass at once if the action fails. */
  @Override
  public void forEach(Consumer<? super B> action) {
    elements.forEach(element -> action.accept(function.apply(element)));
  }

  @SuppressWarnings("unchecked") // Only given the elements of a pass over ours.
  B adapt(Object element) {
    return function.apply((T) element);
  }
}
