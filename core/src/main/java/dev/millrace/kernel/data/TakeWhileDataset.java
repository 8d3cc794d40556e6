package dev.millrace.kernel.data;

import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import org.jspecify.annotations.Nullable;

/** The elements before the first that a function refuses. */
final class TakeWhileDataset extends Transformation {
  private final DatasetFunction predicate;

  TakeWhileDataset(DatasetNode node) {
    super(node);
    predicate = node.function("predicate", "other_arguments");
  }

  @Override
  public ElementIterator iterator(IterationContext context) {
    return new EndingEarly(input, context) {
      @Override
      HostTensor @Nullable [] nextFrom(ElementIterator source) {
        HostTensor[] element = source.next();
        return element != null && predicate.callForScalar(DType.BOOL, context, element).asBoolean()
            ? element
            : null;
      }
    };
  }
}
