package dev.millrace.kernel.training;

/** One run of an {@link Update}. Threads may apply it to disjoint elements at once. */
@FunctionalInterface
interface Evaluation {
  /** Updates {@code count} elements of the variables with as many of the gradient. */
  void apply(int variableAt, int gradientAt, int count);
}
