package dev.millrace.autodiff;

/**
 * Says how gradients pass backwards through an op. A rule is written with ordinary ops, so it works
 * eagerly, in graphs, and again for higher derivatives.
 *
 * {@snippet :
 * GradientRule cube = op -> op.give(0, () -> op.upstream(0).mul(op.input(0).square()).mul(3));
 * }
 */
@FunctionalInterface
public interface GradientRule {
  /** Gives a gradient to each input that has one. */
  void apply(Backward op);
}
