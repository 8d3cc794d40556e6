package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Layout.EmptyList;
import dev.millrace.compiler.batching.Layout.ListOf;
import dev.millrace.compiler.batching.Layout.Mark;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.types.Shape;
import org.jspecify.annotations.Nullable;

/** All that is known of a tensor, as it crosses into or out of a branch, a loop or a call. */
record Fact(Layout layout, Shape shape, Shape content, @Nullable HostTensor value) {
  static Fact of(Output tensor, Layout layout) {
    HostTensor value = tensor.constant() != null ? tensor.constant() : tensor.inferredValue();
    return new Fact(layout, tensor.shape(), tensor.contentShape(), value);
  }

  Fact with(Layout other) {
    return new Fact(other, shape, content, null);
  }

  void describe(Output tensor) {
    tensor.setShape(shape);
    tensor.setContentShape(content);
    tensor.setInferredValue(value);
  }

  /** Returns what holds for either of two tensors, if the choice is the same for all rows. */
  Fact join(Node node, Fact other) {
    return new Fact(
        join(node, layout, other.layout),
        shape.generalize(other.shape),
        content.generalize(other.content),
        hasValueOf(other) ? value : null);
  }

  /** Tells whether joining with this fact lost nothing of another. */
  boolean saysAsMuchAs(Fact other) {
    return layout.equals(other.layout)
        && shape.equals(other.shape)
        && content.equals(other.content)
        && (value == null) == (other.value == null);
  }

  private boolean hasValueOf(Fact other) {
    return value != null
        && other.value != null
        && (value.equals(other.value)
            || (value.dtype().isInteger() && value.contentEquals(other.value)));
  }

  static Layout join(Node node, Layout a, Layout b) {
    if (a.equals(b)) {
      return a;
    } else if (a.isSame() && b.isSame()) {
      return Mark.SAME;
    } else if (a instanceof Rows x && b instanceof Rows y && x.axis() == y.axis()) {
      if (x.outer() == y.outer() && x.group() == null && y.group() == null) {
        return new Rows(x.axis(), x.outer(), Shape.UNKNOWN);
      }
    } else if (a instanceof ListOf x && b instanceof ListOf y && x.rows().equals(y.rows())) {
      return new ListOf(x.rows(), x.element().generalize(y.element()));
    } else if (a instanceof EmptyList x && b instanceof ListOf y) {
      if (ListRules.admits(x, y.rows()) && y.rows().size() >= 0) {
        return y;
      }
    } else if (a instanceof ListOf && b instanceof EmptyList) {
      return join(node, b, a);
    }
    String reason = Refusal.carriedBy(a) != null ? Refusal.carriedBy(a) : Refusal.carriedBy(b);
    throw reason != null
        ? new Refusal(reason)
        : new Refusal(node, "has a value that is not always divided into rows in the same way");
  }
}
