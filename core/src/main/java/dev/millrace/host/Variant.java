package dev.millrace.host;

import java.util.function.BinaryOperator;

/** An element of a variant tensor: an immutable structured value, such as a tensor list. */
public interface Variant {
  /** Returns the value of the same structure that holds zeros, for ZerosLike. */
  default Variant zerosLike() {
    throw Arguments.invalid("A %s has no zero.", getClass().getSimpleName());
  }

  /** Returns the sum of two values of one kind, for AddN; {@code add} sums their tensors. */
  default Variant add(Variant other, BinaryOperator<HostTensor> add) {
    throw Arguments.invalid("A %s cannot be added.", getClass().getSimpleName());
  }
}
