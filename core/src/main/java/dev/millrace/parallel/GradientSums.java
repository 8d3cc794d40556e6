package dev.millrace.parallel;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Operand;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.autodiff.DenseGradient;
import dev.millrace.autodiff.Gradient;
import dev.millrace.autodiff.Gradients;
import dev.millrace.autodiff.SparseGradient;
import dev.millrace.types.Shape;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Sums a loss and its gradients over the replicas, with one all-reduce for each dtype. */
final class GradientSums {
  /** A value to be summed, whose shape is the same on every replica. */
  private record Term(Tensor value, Shape shape) {}

  private final Map<Term, Tensor> sums = new HashMap<>();
  private final Map<Operand, List<Term>> termsBySource = new LinkedHashMap<>();
  private final Term loss;

  GradientSums(ParallelDevice device, Tensor ownLoss, Gradients own) {
    loss = new Term(ownLoss, Shape.scalar());
    own.asMap()
        .forEach((source, gradient) -> termsBySource.put(source, terms(source.shape(), gradient)));
    Stream.concat(Stream.of(loss), termsBySource.values().stream().flatMap(List::stream))
        .collect(
            Collectors.groupingBy(term -> term.value.dtype(), TreeMap::new, Collectors.toList()))
        .values()
        .forEach(terms -> sum(device, terms));
  }

  /** A sparse gradient travels dense, with a mark on each row that it names. */
  private static List<Term> terms(Shape shape, Gradient gradient) {
    require(shape.isKnown(), "A mirrored variable must have a known shape, not %s.", shape);
    var values = new Term(gradient.dense(), shape);
    if (!(gradient instanceof SparseGradient sparse)) {
      return List.of(values);
    }
    Tensor ones = Tf.onesLike(sparse.indices()).cast(sparse.values().dtype());
    Tensor marks = Raw.unsortedSegmentSum(ones, sparse.indices(), Tf.tensor(shape.dim(0)));
    return List.of(values, new Term(marks, shape.slice(0, 1)));
  }

  private void sum(ParallelDevice device, List<Term> terms) {
    Tensor flat = Tf.concat(terms.stream().map(term -> term.value.reshape(-1)).toList(), 0);
    int[] sizes =
        terms.stream().mapToInt(term -> Math.toIntExact(term.shape.elementCount())).toArray();
    List<Tensor> parts = device.allReduceSum(flat).split(sizes, 0);
    for (int i = 0; i < sizes.length; i++) {
      sums.put(terms.get(i), parts.get(i).reshape(terms.get(i).shape));
    }
  }

  Tensor loss() {
    return sumOf(loss);
  }

  Gradients gradients() {
    Map<Operand, Gradient> all = new LinkedHashMap<>();
    termsBySource.forEach((source, terms) -> {
      Tensor values = sumOf(terms.getFirst());
      all.put(
          source,
          terms.size() == 1
              ? new DenseGradient(values)
              : markedRows(values, sumOf(terms.getLast())));
    });
    return Gradients.of(all);
  }

  /** An optimizer leaves the other rows alone, as it would on one device. */
  private static Gradient markedRows(Tensor values, Tensor marks) {
    Tensor rows = Tf.where(marks.greater(0)).reshape(-1);
    return new SparseGradient(rows, values.gather(rows), Tf.shape(values));
  }

  private Tensor sumOf(Term term) {
    return Objects.requireNonNull(sums.get(term));
  }
}
