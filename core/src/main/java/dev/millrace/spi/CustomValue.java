package dev.millrace.spi;

import dev.millrace.types.Shape;
import java.util.Optional;

/** What a tensor on a {@link CustomDevice} holds. It must not refer to that tensor. */
@FunctionalInterface
public interface CustomValue {
  /** Returns the shape, which may be partly unknown. It is not asked for until it is needed. */
  Shape shape();

  /** Returns the tensor's printed form, or nothing for its dtype, shape and device. */
  default Optional<String> describe() {
    return Optional.empty();
  }

  /** Called exactly once, on any thread, when the tensor has been released or collected. */
  default void free() {}
}
